"""The pre-roll as H.264: whole groups of pictures, so that it always begins with a keyframe."""

from collections import deque
from dataclasses import dataclass, field

from stirwatch.model.video import Packet


@dataclass(slots=True)
class _Gop:
    start_s: float
    packets: list[tuple[Packet, int]] = field(default_factory=list)
    size_bytes: int = 0


class GopRing:
    """Each packet is kept with the number of frames that were dropped just before it."""

    def __init__(self, max_bytes: int) -> None:
        self.size_bytes = 0
        self._max_bytes = max_bytes
        self._gops: deque[_Gop] = deque()

    def add(self, packet: Packet, dropped_before: int) -> None:
        if packet.keyframe:
            self._gops.append(_Gop(packet.offset_s))
        if self._gops:
            gop = self._gops[-1]
            gop.packets.append((packet, dropped_before))
            gop.size_bytes += len(packet.data)
            self.size_bytes += len(packet.data)

    def trim(self, keep_from_s: float) -> bool:
        """False if the limit in bytes took something that was to be kept."""
        gops = self._gops
        while len(gops) > 1 and gops[1].start_s <= keep_from_s:
            self.size_bytes -= gops.popleft().size_bytes
        fitted = self.size_bytes <= self._max_bytes
        while self.size_bytes > self._max_bytes:
            self.size_bytes -= gops.popleft().size_bytes
        return fitted

    def drop_through(self, start_s: float) -> None:
        """Forget the groups that began at or before then."""
        while self._gops and self._gops[0].start_s <= start_s:
            self.size_bytes -= self._gops.popleft().size_bytes

    def since(self, from_s: float) -> list[tuple[Packet, int]]:
        """From the last keyframe at or before `from_s`, or else from the oldest."""
        first = max(0, sum(gop.start_s <= from_s for gop in self._gops) - 1)
        return [each for gop in list(self._gops)[first:] for each in gop.packets]
