from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from stirwatch.analysis.events import MAX_EVENT_TRACKS, EventMachine
from stirwatch.model.observation import Observation, Reason, Sighting
from stirwatch.settings.detection import EventSettings

TIMING = EventSettings(quiet_gap_s=3, linger_s=6, max_length_s=20)
REASONS = {
    ".": Reason.QUIET,
    "b": Reason.TOO_BRIEF,
    "i": Reason.IN_PLACE,
    "s": Reason.STOPPED,
    "M": Reason.MOTION,
    "h": Reason.QUIET,
    "D": Reason.MOTION,
    "d": Reason.QUIET,
    "T": Reason.QUIET,
}


def seen(now_s, reason=Reason.MOTION, area=0.01, zone="lawn", track=1, hidden=()):
    """A frame with one thing in it, which set off a second ago."""
    path = ((now_s - 1, 0.1, 0.5), (now_s, 0.2, 0.5))
    box, is_candidate = (0.1, 0.1, area, 1), reason in (Reason.MOTION, Reason.STOPPED)
    thing = Sighting(
        track, box, (0.2, 0.5), area, (zone,), reason, now_s - 1, path, 0, is_candidate
    )
    things = () if reason is Reason.QUIET else (thing,)
    return Observation(now_s, None, things, (), reason, area, hidden=hidden)


def play(story):
    """A letter a second, as in REASONS. h is hidden, D and d are disarmed, T is a trigger."""
    machine, changes = EventMachine(TIMING), []
    for now_s, letter in enumerate(story):
        if letter == "T":
            machine.trigger(2)
        observation = seen(now_s, REASONS[letter], hidden=(1,) * (letter == "h"))
        changes += [(now_s, *change) for change in machine.update(observation, letter not in "Dd")]
    changes += [(len(story), *change) for change in machine.finish("stopped")]
    return changes


def ends(story):
    return [
        (event.start_s, event.last_seen_s, at_s, event.end_reason)
        for at_s, kind, event in play(story)
        if kind == "end"
    ]


def test_an_event_runs_from_when_motion_began_until_it_was_last_seen():
    assert ends("..bMMM.....") == [(2, 5, 8, "quiet")]


def test_a_pause_shorter_than_the_gap_is_bridged():
    assert ends(".MM..MM...") == [(0, 6, 9, "quiet")]
    assert ends(".MM...MM...") == [(0, 2, 5, "quiet"), (5, 7, 10, "quiet")]


def test_someone_standing_in_view_is_waited_for():
    assert ends(".MsssssM...") == [(0, 7, 10, "quiet")]
    assert ends(".MshhhhM...") == [(0, 7, 10, "quiet")]
    assert ends(".Mhhh....") == [(0, 1, 5, "quiet")]
    assert ends(".Msssssssss.") == [(0, 1, 11, "quiet")]  # the tracker has given it up


def test_somebody_who_stood_and_then_vanished_was_there_until_then():
    assert ends(".Mssshhh....") == [(0, 4, 8, "quiet")]


def test_endless_motion_is_cut_into_events_with_no_gap():
    story = "." + "M" * 45
    assert [end[:2] for end in ends(story)] == [(0, 20), (20, 40), (40, 45)]
    assert [e.continues for _, kind, e in play(story) if kind == "start"] == [False, True, True]


def test_disarming_ends_the_event_and_nothing_is_dated_back_into_it():
    assert ends(".MMDDM") == [(0, 2, 3, "disarmed"), (4, 5, 6, "stopped")]


def test_a_trigger_counts_as_motion_for_its_duration():
    assert ends(".T.......") == [(1, 3, 6, "quiet")]
    assert play(".T")[0][2].cause == "trigger"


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


def test_the_view_is_occupied_while_somebody_stands_in_it_and_not_while_it_is_empty():
    def occupied_s(story):
        return play(story)[-1][2].occupied_s

    assert [occupied_s(story) for story in (".MM...", ".MMss...", ".MMhhhhhh", ".T....")] == [
        2,
        4,
        2,
        3,
    ]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(list(REASONS)), st.integers(1, 25)), max_size=12))
def test_any_story_gives_orderly_events_that_hold_all_its_motion(spells):
    story = "".join(letter * length for letter, length in spells)
    changes = play(story)
    kinds = [kind for _, kind, _ in changes if kind != "peak"]
    assert kinds == ["start", "end"] * (len(kinds) // 2)
    spans = [end[:2] for end in ends(story)]
    assert all(0 <= end_s - start_s <= TIMING.max_length_s for start_s, end_s in spans)
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(spans))
    for now_s, letter in enumerate(story):
        if letter in "MT":
            assert any(start_s <= now_s <= end_s for start_s, end_s in spans)
        if letter in "Dd":
            assert not any(start_s < now_s <= end_s for start_s, end_s in spans)
