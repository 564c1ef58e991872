from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from stirwatch.analysis.events import MAX_EVENT_TRACKS, EventMachine
from stirwatch.analysis.explain import Explainer
from stirwatch.model.observation import Observation, Reason, Sighting
from stirwatch.settings.detection import EventSettings

TIMING = EventSettings(quiet_gap_s=3, linger_s=6, max_length_s=20)
REASONS = {
    ".": Reason.QUIET,
    "b": Reason.TOO_BRIEF,
    "i": Reason.IN_PLACE,
    "s": Reason.STOPPED,
    "M": Reason.MOTION,
    "W": Reason.MOTION,
    "D": Reason.MOTION,
    "d": Reason.QUIET,
    "T": Reason.QUIET,
}


def seen(now_s, reason=Reason.MOTION, area=0.01, zone="lawn", track=1, x=0.2):
    """A frame with one thing in it, which set off a second ago."""
    path = ((now_s - 1, 0.1, 0.5), (now_s, 0.2, 0.5))
    thing = Sighting(track, (0.1, 0.1, area, 1), (x, 0.5), area, (zone,), reason, now_s - 1, path)
    return Observation(now_s, None, () if reason is Reason.QUIET else (thing,), (), reason, area)


def play(story):
    """A letter a second, as in REASONS. W is far from M, D and d are disarmed, T is a trigger."""
    machine, explainer, changes, stretches = EventMachine(TIMING), Explainer(), [], []
    for now_s, letter in enumerate(story):
        if letter == "T":
            machine.trigger(2)
        observation = seen(now_s, REASONS[letter], x=0.9 if letter == "W" else 0.2)
        changes += [(now_s, *change) for change in machine.update(observation, letter not in "Dd")]
        stretches.append(explainer.update(observation, machine.current is not None))
    changes += [(len(story), *change) for change in machine.finish("stopped")]
    return changes, list(filter(None, [*stretches, explainer.finish()]))


def ends(story):
    return [
        (event.start_s, event.last_seen_s, at_s, event.end_reason)
        for at_s, kind, event in play(story)[0]
        if kind == "end"
    ]


def test_an_event_runs_from_when_motion_began_until_it_was_last_seen():
    assert ends("..bMMM.....") == [(2, 5, 8, "quiet")]


def test_a_pause_shorter_than_the_gap_is_bridged():
    assert ends(".MM..MM...") == [(0, 6, 9, "quiet")]
    assert ends(".MM...MM...") == [(0, 2, 5, "quiet"), (5, 7, 10, "quiet")]


def test_someone_standing_in_view_is_waited_for_but_not_for_ever():
    assert ends(".MsssssW...") == [(0, 7, 10, "quiet")]
    assert ends(".MsssssM......") == [(0, 7, 13, "quiet")]
    assert ends(".Msssssssss") == [(0, 1, 7, "quiet")]


def test_endless_motion_is_cut_into_events_with_no_gap():
    story = "." + "M" * 45
    assert [end[:2] for end in ends(story)] == [(0, 20), (20, 40), (40, 45)]
    assert [e.continues for _, kind, e in play(story)[0] if kind == "start"] == [False, True, True]


def test_disarming_ends_the_event_and_nothing_is_dated_back_into_it():
    assert ends(".MMDDM") == [(0, 2, 3, "disarmed"), (4, 5, 6, "stopped")]


def test_a_trigger_counts_as_motion_for_its_duration():
    assert ends(".T.......") == [(1, 3, 6, "quiet")]
    assert play(".T")[0][0][2].cause == "trigger"


def test_the_peak_zones_and_tracks_are_kept():
    machine = EventMachine(TIMING)
    frames = [(0.01, "gate"), (0.05, "gate"), (0.051, "lawn"), (0.02, "lawn"), (0.02, "lawn")]
    kinds = [
        [kind for kind, _ in machine.update(seen(now_s, area=area, zone=zone))]
        for now_s, (area, zone) in enumerate(frames)
    ]
    assert kinds == [["start"], ["peak"], [], [], []]
    assert machine.current.active_zones == ("lawn",)
    for track in range(100):
        machine.update(seen(5, track=track))
    ((_, event),) = machine.finish("stopped")
    assert (event.peak_s, event.peak_area, event.zones) == (1, 0.05, ("gate", "lawn"))
    assert len(event.tracks) == MAX_EVENT_TRACKS


def test_a_seated_visitors_hand_is_not_the_visitor_leaving():
    def showing(now_s, reason, box, centre):
        thing = Sighting(1, box, centre, 0.05, ("room",), reason, 0, ())
        return Observation(now_s, None, (thing,), (), reason, 0.05)

    machine, body, head = EventMachine(TIMING), (0.3, 0.3, 0.4, 0.6), (0.4, 0.3, 0.1, 0.1)
    machine.update(showing(0, Reason.MOTION, body, (0.5, 0.6)))
    machine.update(showing(2, Reason.STOPPED, body, (0.5, 0.6)))
    machine.update(showing(3, Reason.STOPPED, head, (0.45, 0.35)))
    machine.update(showing(4, Reason.MOTION, (0.65, 0.7, 0.1, 0.1), (0.7, 0.75)))
    ended = [now_s for now_s in range(5, 12) if machine.update(seen(now_s, Reason.QUIET))]
    assert ended == [4 + TIMING.linger_s]


def test_each_stretch_is_explained_by_the_nearest_it_came_to_an_event():
    stretches = play("bib....bMMs.M......DD....b")[1]
    assert [(s.start_s, s.end_s, s.reason) for s in stretches] == [
        (0, 2, Reason.IN_PLACE),
        (7, 12, Reason.MOTION),
        (19, 20, Reason.DISARMED),
        (25, 25, Reason.TOO_BRIEF),
    ]
    assert stretches[0].text.startswith("no event: changed without going anywhere")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(list(REASONS)), st.integers(1, 25)), max_size=12))
def test_any_story_gives_orderly_events_that_hold_all_its_motion(spells):
    story = "".join(letter * length for letter, length in spells)
    changes, stretches = play(story)
    kinds = [kind for _, kind, _ in changes if kind != "peak"]
    assert kinds == ["start", "end"] * (len(kinds) // 2)
    spans = [end[:2] for end in ends(story)]
    assert all(0 <= end_s - start_s <= TIMING.max_length_s for start_s, end_s in spans)
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(spans))
    for now_s, letter in enumerate(story):
        if letter in "MWT":
            assert any(start_s <= now_s <= end_s for start_s, end_s in spans)
        if letter in "Dd":
            assert not any(start_s < now_s <= end_s for start_s, end_s in spans)
    assert all(stretch.start_s <= stretch.end_s for stretch in stretches)
    assert all(earlier.end_s <= later.start_s for earlier, later in pairwise(stretches))
