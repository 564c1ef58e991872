"""Doubtful motion is kept as activity, within a budget, and can still become an event."""

import random
from types import SimpleNamespace

import pytest

from stirwatch.analysis.activity import BUDGET_S, BUDGET_S_PER_HOUR, LONGEST_S, ActivityKeeper
from stirwatch.analysis.judge import DOUBT_LEVEL
from stirwatch.analysis.spans import SpanSender
from stirwatch.model.observation import Reason, Sighting
from stirwatch.model.signals import Signal
from stirwatch.model.spans import Doubt
from stirwatch.settings.recording import RecordingSettings
from tests.analysis.test_analyser import Run, filmed

NEVER_SURE = "events: {confirm: 20s}\n"


class Spans(Run):
    def __init__(self, config=""):
        super().__init__(config)
        self.spans = []
        self.analyser.spans.subscribe(self.spans.append)

    @property
    def doubts(self):
        return [span.owner for span in self.spans if isinstance(span.owner, Doubt)]


def test_doubtful_motion_is_kept_with_its_reason_and_alerts_nobody():
    run = Spans(NEVER_SURE)
    assert run(lambda: filmed(12, [(3, 6)])) == []
    (doubt,) = run.doubts
    assert {span.number for span in run.spans} == {1}
    assert all(span.is_open and span.owner is None for span in run.spans[:-1])
    assert (doubt.record.reason, doubt.record.zones) == ("too_brief", ("picture",))
    assert doubt.record.offset_s == pytest.approx(3, abs=0.3)
    assert doubt.record.duration_s == pytest.approx(3, abs=0.5)
    assert 3 < doubt.frame.offset_s < 6


@pytest.mark.parametrize("setting", ["activity", "enabled"])
def test_no_span_is_opened_when_it_would_not_be_stored(setting):
    run = Spans(NEVER_SURE + f"recording: {{{setting}: false}}")
    run(lambda: filmed(8, [(3, 6)]))
    assert run.spans == []


def test_doubt_that_becomes_an_event_is_one_span_from_its_start():
    run = Spans("events: {confirm: 1500ms}")
    assert run(lambda: filmed(12, [(3, 6)])) == ["motion", "quiet"]
    assert {(span.number, span.from_s) for span in run.spans} == {(1, run.spans[0].from_s)}
    assert (run.spans[0].owner, run.spans[-1].owner) == (None, run.records[0].event)


@pytest.mark.parametrize("config", ["", NEVER_SURE])
@pytest.mark.parametrize("armed_again_s", [4.55, 5.5])  # the first is before the next look
def test_nothing_is_dated_into_disarmed_time(config, armed_again_s):
    run = Spans(config)

    def script():
        for frame in filmed(9, [(3, 8)]):
            for at_s, armed in ((4.52, False), (armed_again_s, True)):
                if frame.offset_s - 0.1 < at_s + 1e-6 < frame.offset_s:
                    run.clock.advance(at_s)
                    run.arming.set(armed, "web")
            yield frame

    run(script)
    before, after = (span for span in run.spans if not span.is_open)
    assert before.until_s <= 4.52 and after.from_s >= armed_again_s


@pytest.mark.parametrize("named_s", [4.5, 7.0])  # while it is in view, and after it has gone
def test_a_doubtful_track_that_is_a_person_becomes_an_event(named_s, monkeypatch):
    monkeypatch.setattr("stirwatch.analysis.judge.log_odds", lambda _: DOUBT_LEVEL / 2)
    run, tracks = Spans(), []
    run.analyser.analysed.subscribe(
        lambda each: tracks.extend(s.track for s in each.observation.sightings if s.is_candidate)
    )

    def script():
        for frame in filmed(13, [(3, 6)]):
            if frame.offset_s == named_s:
                assert run.records == []
                run.analyser.note_kind(max(tracks, key=tracks.count), "person")
            yield frame

    assert run(script) == ["motion", "quiet"]
    assert run.records[1].objects == ("person",)
    assert {span.number for span in run.spans} == {1} and run.doubts == []


def night_of(score_at, hours):
    """The closed spans of a night with a doubtful track in every second that has a score."""
    signal, spans = Signal(), []
    signal.subscribe(spans.append)
    keeper = ActivityKeeper(RecordingSettings(), SpanSender(signal))
    for now_s in range(hours * 3600):
        score, box = score_at(now_s), (0, 0, 1, 1)
        thing = Sighting(1, box, (0, 0), 0.01, ("a",), Reason.RESTLESS, now_s, (), score, True)
        seen = SimpleNamespace(offset_s=now_s, sightings=[thing] * (score is not None))
        keeper.update(SimpleNamespace(observation=seen, frame=None), now_s - 3)
    keeper.close()
    return [span for span in spans if not span.is_open]


def test_a_night_of_rain_stays_within_the_budget():
    rng = random.Random(0)
    spans = night_of(lambda _: rng.uniform(DOUBT_LEVEL, 0), hours=8)
    video_s = sum(span.until_s - span.from_s + 6 for span in spans)
    allowed_s = BUDGET_S + 8 * BUDGET_S_PER_HOUR
    assert 0.8 * allowed_s < video_s <= allowed_s + LONGEST_S + 6
    assert all(span.owner and span.until_s - span.from_s <= LONGEST_S for span in spans)


def test_the_likeliest_motion_is_kept_however_long_it_has_rained():
    likely_s = range(3600, 4 * 3600, 1700)
    spans = night_of(lambda now_s: DOUBT_LEVEL * (0.2 if now_s in likely_s else 0.7), hours=4)
    assert all(any(s.from_s <= at_s <= s.until_s for s in spans) for at_s in likely_s)
