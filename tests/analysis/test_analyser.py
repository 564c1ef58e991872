"""The Analyser on scripted frames."""

from types import SimpleNamespace

import pytest

from stirwatch.analysis.analyser import Analyser
from stirwatch.cli.scan_outputs import Scan
from stirwatch.model.errors import SourceError
from stirwatch.model.video import Frame, Gap, Picture
from stirwatch.settings.root import Settings
from tests.support.parts import Parts
from tests.support.videos import walker_frames


def filmed(duration_s, walks=(), start_s=0.0, size=(160, 120), seed=0):
    for index, rgb in enumerate(walker_frames(duration_s, walks, size, seed=seed)):
        picture = Picture("grey", (rgb[..., 1].copy(),))
        yield Frame(start_s + index / 10, lambda p=picture: p, lambda p=picture: p)


class Run(Parts):
    def __init__(self, config=""):
        super().__init__(config)
        self.analyser, self.records = Analyser(self.settings, self.bus, self.arming, self.stats), []
        self.bus.subscribe(self.records.append)

    def __call__(self, script):
        for item in script():
            if isinstance(item, Frame):
                self.clock.advance(item.offset_s)
            self.analyser.add(item)
        self.analyser.finish()
        return self.told()

    def told(self):
        return [getattr(r, "reason", None) or getattr(r, "cause", r.type) for r in self.records]


def test_an_outage_ends_the_event_and_a_changed_scene_afterwards_is_no_motion():
    run = Run()

    def script():
        yield from filmed(5, [(3, 6)])
        yield Gap()
        assert (run.analyser.progress.state, run.told()) == ("no_camera", ["motion", "camera_lost"])
        run.arming.trigger("too late")
        yield Gap()
        yield from filmed(10, start_s=20, seed=1)

    assert run(script) == ["motion", "camera_lost"]
    assert run.analyser.progress.state == "watching"


def test_a_camera_that_comes_back_at_another_size():
    def script():
        yield from filmed(5, [(3, 6)])
        yield from filmed(7, [(3, 6)], start_s=5, size=(128, 96))

    assert Run()(script) == ["motion", "camera_lost", "motion", "stopped"]


def test_a_failing_source_leaves_no_event_open():
    def script():
        yield from filmed(5, [(3, 6)])
        raise SourceError("torn")

    scan, records = Scan(Settings()), []
    scan.bus.subscribe(records.append)
    with pytest.raises(SourceError):
        scan.run(SimpleNamespace(frames=lambda _: script()))
    assert (records[0].cause, records[1].reason) == ("motion", "stopped")


def test_a_long_event_goes_on_under_a_new_id_with_its_own_highlights():
    run, highlights = Run("events: {max_length: 4s}"), []
    run.analyser.highlights.subscribe(lambda each: highlights.append((each.moment, each.event)))
    assert run(lambda: filmed(9, [(3, 9)])) == ["motion", "max_length", "continued", "stopped"]
    assert run.records[1].offset_s == run.records[2].offset_s
    assert [event for moment, event in highlights if moment == "start"] == [1, 3]


def test_reaching_another_zone_is_announced_and_a_private_area_is_not_watched():
    zones = (
        "detection:\n  zones:\n"
        "    a: {points: [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}\n"
        "    b: {points: [[0.6, 0], [1, 0], [1, 1], [0.6, 1]]}\n"
    )
    run = Run(zones)
    run(lambda: filmed(7, [(3, 6)]))
    assert [(r.type, r.zones) for r in run.records[:2]] == [
        ("motion_start", ("a",)),
        ("motion_update", ("a", "b")),
    ]
    hidden = Run(zones + "privacy: {p: {points: [[0, 0.3], [1, 0.3], [1, 1], [0, 1]]}}")
    assert hidden(lambda: filmed(7, [(3, 6)])) == []


def test_a_zone_falls_still_while_the_event_goes_on_in_another():
    run = Run(
        "events: {quiet_gap: 1s}\ndetection:\n  zones:\n"
        "    a: {points: [[0, 0], [0.3, 0], [0.3, 1], [0, 1]]}\n"
        "    b: {points: [[0.3, 0], [1, 0], [1, 1], [0.3, 1]]}\n"
    )
    run(lambda: filmed(15, [(3, 8), (8, 13)]))
    updates = [record for record in run.records if record.type == "motion_update"]
    assert [update.active for update in updates[:3]] == [("a", "b"), ("b",), ("a", "b")]
    assert {update.zones for update in updates} == {("a", "b")}


def test_only_analysed_frames_are_converted():
    converted = []

    def script():
        for frame in filmed(3):

            def analysis(frame=frame):
                converted.append(frame.offset_s)
                return frame.analysis()

            yield Frame(frame.offset_s, None, analysis)

    Run("analysis: {fps: 1}")(script)
    assert converted == pytest.approx([0, 1, 2, 3], abs=0.25)


def test_a_span_follows_its_event_and_ends_when_the_view_was_last_occupied():
    run, spans, undecided = Run(), [], []
    run.analyser.spans.subscribe(spans.append)
    run.analyser.analysed.subscribe(lambda each: undecided.append((len(spans), each)))
    run(lambda: filmed(14, [(3, 6)]))
    start, end = run.records
    assert {span.number for span in spans} == {1}
    assert [span.is_open for span in spans] == [True] * (len(spans) - 1) + [False]
    assert spans[-1].owner == start.event
    assert spans[-1].from_s == pytest.approx(start.offset_s, abs=0.001)
    assert spans[-1].until_s == pytest.approx(end.offset_s, abs=0.5)
    assert all(each.undecided_from_s <= spans[0].from_s for sent, each in undecided if not sent)
    assert undecided[-1][1].undecided_from_s == undecided[-1][1].frame.offset_s


def test_an_event_ends_with_the_kinds_of_its_movers():
    run = Run()

    def name(analysis):
        for mover in analysis.observation.movers:
            if not mover.kind:
                run.analyser.note_kind(mover.track, "person")
                run.analyser.note_kind(10_000, "animal")

    run.analyser.analysed.subscribe(name)
    run(lambda: filmed(7, [(3, 6)]))
    assert run.records[-1].objects == ("person",)
