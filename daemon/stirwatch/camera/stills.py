"""Full pictures on demand, from a stream that is otherwise not decoded."""

import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial

import av

from stirwatch.model.orientation import Orientation
from stirwatch.model.video import Packet, Picture
from stirwatch.pictures.conversion import Converter
from stirwatch.pictures.decoding import Decoder

_MAX_GROUP_PACKETS = 1800  # two minutes at 15 frames a second
_NEAR_S = 0.02
_MAY_LAG_S = 1.0  # how far behind the analysed stream this one may be, and still be used


class _Reading:
    """A decoder part-way through a group, so that a later picture of it costs only the rest."""

    def __init__(self, group: list[Packet]) -> None:
        self.group, self.offset_s, self.is_spent = group, -1.0, False
        self._decoder, self._fed = Decoder(group[0].stream.codec), 0
        self._ready: deque[tuple[float, av.VideoFrame]] = deque()
        self._frame: av.VideoFrame | None = None

    def frame_at(self, offset_s: float) -> av.VideoFrame | None:
        """The first at or after that time, or else the last."""
        while self.offset_s < offset_s - _NEAR_S:
            if self._ready:
                self.offset_s, self._frame = self._ready.popleft()
            elif self.is_spent:
                break
            else:
                self.is_spent = self._fed == len(self.group)
                self._ready += self._decoder.decode(
                    None if self.is_spent else self.group[self._fed]
                )
                self._fed += 1
        return self._frame


class Stills:
    """One thread adds packets, and any may ask. A *group* is a keyframe and what depends on it."""

    def __init__(self, keep_s: float) -> None:
        self._keep_s = keep_s
        self._groups: tuple[list[Packet], ...] = ()
        self._reading: _Reading | None = None
        self._reading_lock = threading.Lock()

    def add(self, packet: Packet) -> None:
        groups = self._groups
        if packet.keyframe:
            while len(groups) > 1 and groups[1][0].offset_s < packet.offset_s - self._keep_s:
                groups = groups[1:]
            self._groups, self._reading = (*groups, [packet]), None
        elif groups and len(groups[-1]) < _MAX_GROUP_PACKETS:
            groups[-1].append(packet)

    def forget(self) -> None:
        self._groups, self._reading = (), None

    def since_keyframe(self) -> list[Packet]:
        return list(self._groups[-1]) if self._groups else []

    def promise(
        self, offset_s: float, turn: Orientation, otherwise: Callable[[], Picture]
    ) -> Callable[[], Picture]:
        """Holds on to the packets of that moment's picture, and decodes them if it is called."""
        group = self._group_at(offset_s)
        return partial(self._picture, group, offset_s, turn, otherwise) if group else otherwise

    def _group_at(self, offset_s: float) -> list[Packet] | None:
        for group in reversed(self._groups):
            if group[0].offset_s <= offset_s + _NEAR_S:
                return group
        return None

    def _picture(
        self,
        group: list[Packet],
        offset_s: float,
        turn: Orientation,
        otherwise: Callable[[], Picture],
    ) -> Picture:
        deadline_s = time.monotonic() + _MAY_LAG_S
        while self._is_before(offset_s) and time.monotonic() < deadline_s:
            time.sleep(0.05)
        group = self._group_at(offset_s) or group
        if group[-1].offset_s < offset_s - _MAY_LAG_S:
            return otherwise()
        with self._reading_lock:
            reading = self._reading
            if (
                not reading
                or reading.group is not group
                or reading.offset_s > offset_s + _NEAR_S
                or reading.is_spent
            ):
                reading = self._reading = _Reading(group)
            frame = reading.frame_at(offset_s)
        stream = group[0].stream
        return Converter(stream, turn, stream.shown_size(turn))(frame) if frame else otherwise()

    def _is_before(self, offset_s: float) -> bool:
        groups = self._groups
        return bool(groups) and groups[-1][-1].offset_s < offset_s - _NEAR_S
