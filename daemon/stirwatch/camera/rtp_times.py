"""Fills in what FFmpeg can't yet know of an RTSP camera's times.

It counts each track from its own first packet until the camera's first RTCP report, some seconds
in. Sound would be out by a packet or a frame meanwhile, so it is placed by the order of sending.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

# FFmpeg holds a frame until the next begins, and sound is sent, on average, halfway to the third.
_FRAMES_HELD_BACK = 1.5
# The first frames' times are odd. For a camera that never reports, the answer has long settled.
_MEASURED_FRAMES = range(6, 600)


def aligned(packets: Iterable[Any], video: Any) -> Iterator[Any]:
    frames = sounds = 0
    times_s: deque[float] = deque([0.0], maxlen=_MEASURED_FRAMES.start - 2)
    tick_s, lead_sum_s = float(video.time_base), 0.0
    for packet in packets:
        if packet.stream is video:
            if not frames and packet.pts is None:
                packet.pts = 0
            frames += 1
            if packet.pts is not None:
                times_s.append(packet.pts * tick_s)
        elif packet.pts is not None and not packet.has_sidedata("prft"):
            if frames in _MEASURED_FRAMES:
                period_s = (max(times_s) - min(times_s)) / max(1, len(times_s) - 1)
                sent_s = times_s[-1] + _FRAMES_HELD_BACK * period_s
                sounds, lead_sum_s = sounds + 1, lead_sum_s + sent_s - packet.pts * packet.time_base
            if sounds:
                packet.pts += round(lead_sum_s / sounds / packet.time_base)
        yield packet
