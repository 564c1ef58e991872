"""Whatever a camera's clock does, time stays sound."""

import math
import random
from collections import namedtuple
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pytest

from stirwatch.camera.timeline import LiveTimeline, Timeline
from stirwatch.model.spans import Span
from stirwatch.model.video import Packet, Stream
from stirwatch.recording.encoder import Encoder
from stirwatch.recording.recorder import Recorder
from stirwatch.storage.clip_folder import ClipFolder
from tests.support.parts import Parts

WRAP_S = 2**32 / 90_000


class Sent(NamedTuple):
    taken_s: float
    stamp_s: float | None
    keyframe: bool
    arrived_s: float


Placed = namedtuple("Placed", "item time_s number")


def camera(from_s, until_s, fps, b_frames, clock, delay=lambda taken_s: 0.0, lost=()):
    """Frames in decoding order. `clock` gives the camera's stamp for a real time."""
    count, arrived_s = round((until_s - from_s) * fps), -math.inf
    leaders = range(0, count, b_frames + 1)
    for index, leader in enumerate(leaders):
        for frame in [leader, *range(leader - b_frames, leader)] if index else [leader]:
            taken_s = from_s + frame / fps
            arrived_s = max(arrived_s + 1e-4, (ready_s := from_s + leader / fps) + delay(ready_s))
            if not any(start_s <= ready_s < end_s for start_s, end_s in lost):
                yield Sent(taken_s, clock(taken_s), frame == leader and index % 6 == 0, arrived_s)


def place(frames, earliest_s=-math.inf):
    now = [0.0]
    timeline, placed = LiveTimeline(lambda: now[0], lambda: earliest_s), []
    for frame in frames:
        now[0] = frame.arrived_s
        placed += timeline.add(frame, frame.stamp_s, frame.keyframe)
    return [Placed(*each) for each in placed + timeline.finish()]


def troubled(seed):
    """Three connections, each with its own troubles, which come at least 6 s apart."""
    chance, placed = random.Random(seed), []
    fps, b_frames = chance.choice([(2, 0), (5, 0), (10, 0), (15, 0), (15, 2), (30, 0), (30, 3)])
    for from_s in 0, 65, 130:
        speed = chance.choice([1, 1, 1.0002, 0.997, 1.02, 0.4, 2])
        is_timed, origin_s = chance.random() < 0.85 or b_frames, chance.uniform(0, WRAP_S)
        moments_s = [from_s + 8 * n + chance.uniform(0, 2) for n in range(1, 7)]
        troubles = [
            (at_s, chance.choice(["jump", "wrap", "stop", "stall", "loss"])) for at_s in moments_s
        ]
        jumps = [
            (at_s, chance.choice([3600, -3600, 3, -3, 0.5]) if kind == "jump" else -WRAP_S)
            for at_s, kind in troubles
            if kind in ("jump", "wrap")
        ]
        stops, stalls, losses = (
            [(at_s, at_s + chance.uniform(0.5, 3)) for at_s, kind in troubles if kind == wanted]
            for wanted in ("stop", "stall", "loss")
        )
        stalls.append((from_s, from_s + chance.choice([0, 1.5])))  # what the camera had kept

        def clock(taken_s, jumps=jumps, stops=stops, speed=speed, origin_s=origin_s):
            taken_s = next(
                (start_s for start_s, end_s in stops if start_s <= taken_s < end_s), taken_s
            )
            return origin_s + speed * taken_s + sum(by_s for at_s, by_s in jumps if at_s <= taken_s)

        def delay(ready_s, stalls=stalls):
            held_s = max(
                (end_s - ready_s for start_s, end_s in stalls if start_s <= ready_s < end_s),
                default=0,
            )
            return held_s + chance.expovariate(50)

        if not is_timed or speed in (
            0.4,
            2,
        ):  # nothing can say when pictures from before the connection were taken
            stalls.pop()
        frames = camera(
            from_s, from_s + 60, fps, b_frames, clock if is_timed else lambda _: None, delay, losses
        )
        placed.append(place(frames, earliest_s=from_s - 0.5))
    return placed


@pytest.mark.parametrize("seeds", np.split(np.arange(200), 4), ids=lambda seeds: f"from {seeds[0]}")
def test_time_never_falls_and_stays_within_a_second_of_real_time(seeds):
    for seed in map(int, seeds):
        placed = [each for connection in troubled(seed) for each in connection]
        newest_s = leader_s = -math.inf
        for frame, time_s, _ in placed:
            assert abs(time_s - frame.taken_s) < 1, seed
            if frame.taken_s > newest_s:  # no B-frame
                assert time_s > leader_s, seed
                newest_s, leader_s = frame.taken_s, time_s
        assert len(placed) > 300


@pytest.mark.parametrize("seed", range(12))
def test_every_clip_ends_and_is_as_long_as_real_time(seed, tmp_path):
    parts, clips = Parts("recording: {pre_roll: 1s, post_roll: 1s}"), []
    recorder = Recorder(
        parts.settings,
        ClipFolder(tmp_path, clips.append, str),
        parts.clock,
        parts.arming,
        parts.stats,
    )
    keyframe = Encoder(Stream("raw", 32, 32), 10, 30).encode(0)
    for connection in troubled(seed):
        stream, first_s = Stream("h264", 32, 32, is_playable=True), connection[0].time_s
        for frame, time_s, number in connection:
            recorder.add(Packet(stream, number, time_s, frame.keyframe, keyframe.data))
        for event in range(round(first_s) + 4, round(first_s) + 50, 12):
            recorder.keep(Span(event, event, event + 5, owner=event, is_open=False))
            recorder.work()
            assert clips[-1].event == event
            assert (
                clips[-1].start_s <= event - 1
                and 0 <= clips[-1].start_s + clips[-1].duration_s - (event + 6) < 4.5
            )
        recorder.end_stream(is_sub=False)
    assert len(clips) == 12


@pytest.mark.parametrize("b_frames", [0, 2])
def test_a_good_clock_is_followed_exactly_through_jitter_and_a_stall(b_frames):
    chance = random.Random(0)

    def delay(ready_s):
        return chance.uniform(0, 0.03) + (12 - ready_s if 10 < ready_s < 12 else 0)

    placed = place(camera(0, 30, 15, b_frames, lambda taken_s: 500 + taken_s, delay))
    assert np.ptp([time_s - frame.taken_s for frame, time_s, _ in placed]) < 1e-6
    assert [each.number for each in placed] == list(range(len(placed)))


@pytest.mark.parametrize(
    "clock", [lambda taken_s: taken_s, lambda _: None], ids=["timed", "untimed"]
)
def test_frames_that_never_came_are_counted(clock):
    placed = place(camera(0, 20, 15, 0, clock, lost=[(10, 12)]))
    assert placed[-1].number + 1 - len(placed) == 30


def test_a_slow_clock_gives_even_steps_once_it_is_known():
    placed = place(camera(0, 60, 10, 0, lambda taken_s: 0.4 * taken_s))
    steps_s = [after.time_s - before.time_s for before, after in pairwise(placed[100:])]
    assert steps_s == pytest.approx([0.1] * len(steps_s), abs=0.01)


def test_sound_keeps_step_with_video_through_a_jump_of_both():
    now = [0.0]
    timeline, placed = LiveTimeline(lambda: now[0], lambda: -math.inf), []
    for tick in range(200):
        now[0], stamp_s = tick / 10, tick / 10 + 3600 * (tick >= 100)
        placed += timeline.add(("video", tick), stamp_s, True)
        placed += timeline.add_beside(("sound", tick), stamp_s + 0.05)
    times_s = {item: time_s for item, time_s, _ in placed}
    assert [times_s["sound", n] - times_s["video", n] for n in range(200)] == pytest.approx(
        [0.05] * 200
    )


def test_a_file_keeps_its_uneven_steps_but_not_a_long_pause_or_a_fall():
    timeline = Timeline(0.1)
    stamps_s = [5, 5.1, 5.2, 5.3, 8.3, 14408.3, 14408.4, 0, 0.1, 0.1]
    times_s = [timeline.add(None, stamp_s, True)[0][1] for stamp_s in stamps_s]
    assert np.diff(times_s) == pytest.approx([0.1, 0.1, 0.1, 3, 0.1, 0.1, 0.1, 0.1, 0.1])
