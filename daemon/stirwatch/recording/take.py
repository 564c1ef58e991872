"""Follows one span through the pre-roll, and codes its video for the clip."""

import math
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from stirwatch.model.arming import ArmedTime
from stirwatch.model.video import Packet, Picture, Stream
from stirwatch.recording.clip_writer import ClipWriter, Run
from stirwatch.recording.pre_roll import WORTH_A_PART_S, PreRoll, Ring
from stirwatch.recording.transcoder import Transcoder, must_encode
from stirwatch.settings.root import Settings

_TURN_S = 1.0  # of video, before another take has its turn
_RAW_FRAMES_A_TURN = 4
_FAR_BEHIND_S = 5.0
_ONE_FRAME_S = 0.1  # so that an encoded clip has the whole pre-roll too
_ONE_SLOW_FRAME_S = 0.3
_SOUND_PACKET_S = 0.13  # the longest that cameras send


class Take:
    """Video goes into the clip as it came wherever it can. Nothing from outside `armed` does."""

    def __init__(
        self,
        pre_roll: PreRoll,
        writer: ClipWriter,
        from_s: float,
        armed: ArmedTime,
        paint: Callable[[Picture, float], None],
    ) -> None:
        self.writer = writer
        self.position_s = max(from_s, armed.from_s)  # all that is shown before has been read
        self._pre_roll, self._armed, self._paint = pre_roll, armed, paint
        self._ring: Ring | None = None
        self._spent: set[Ring] = set()
        self._after: int | None = None  # the last packet read from the ring
        self._shown_s = self._heard_s = -math.inf
        self._is_disarmed = False
        self._dropped = 0
        self._stored_as: Stream | None = None  # while video goes in as it came
        self._transcoder: Transcoder | None = None

    @property
    def is_starved(self) -> bool:
        """No stream has more for it, or will have soon."""
        return self._ring is None and not self._pre_roll.is_open

    def has_reached(self, offset_s: float) -> bool:
        return self._is_disarmed or self._shown_s >= offset_s - 1e-6

    def advance(self, settings: Settings, until_s: float, is_open: bool) -> bool:
        """Reads to that time, and while the span is open, whatever must. True if there is more."""
        may_miss_s = _ONE_SLOW_FRAME_S if self._shown_s > -math.inf else WORTH_A_PART_S
        ring = self._ring or self._pre_roll.ring_from(self.position_s, self._spent, may_miss_s)
        self._ring = ring
        if ring is None:
            return False
        if is_open:
            until_s = max(until_s, self._pre_roll.crowded_before_s(ring))
        if self.has_reached(until_s) or (until_s < self.position_s and is_open):
            return False
        is_whole, turn_ends_s = not ring.is_open, self.position_s + _TURN_S
        packets = self._pre_roll.read(ring, self.position_s, self._after)
        if settings.recording.audio:
            self._listen(ring)
        # Raw frames that are read stay in memory, even if the ring has to thin them meanwhile.
        has_more = ring.stream.codec == "raw" and len(packets) > _RAW_FRAMES_A_TURN
        if has_more:
            del packets[_RAW_FRAMES_A_TURN:]
        for run in _runs(packets, is_whole or ring.stream.has_only_keyframes):
            if self.has_reached(until_s):
                return False
            if self._shown_s > turn_ends_s or self._returns_to_main(ring, run[0]):
                return True
            if not self._choose_coding(ring, run, settings):
                self._after = None
                return True
            self._code(ring, run)
        if is_whole and not has_more:
            self._spent = {*(each for each in self._spent if each.newest_s > self.position_s), ring}
            self._leave_ring()
        return is_whole or has_more

    def finish(self) -> None:
        self._finish_transcoding()

    def frames_left(self, until_s: float) -> int:
        if not self._ring:
            return 0
        packets = self._pre_roll.read(self._ring, self.position_s, self._after)
        until_s = min(until_s, self._armed.until_s)
        return sum(self._shown_s < packet.offset_s <= until_s for packet in packets)

    def _listen(self, ring: Ring) -> None:
        if sounds := self._pre_roll.sounds_after(ring, self._heard_s):
            self._heard_s = sounds[-1].offset_s
            from_s, until_s = self._armed.from_s, self._armed.until_s - _SOUND_PACKET_S
            self.writer.add_sounds(each for each in sounds if from_s <= each.offset_s <= until_s)

    def _returns_to_main(self, ring: Ring, leader: Packet) -> bool:
        if not ring.stream.is_sub:
            return False
        better = self._pre_roll.ring_from(leader.offset_s, self._spent, 1e-3)
        if better is None or better.stream.is_sub:
            return False
        self._leave_ring()
        self._ring = better
        return True

    def _choose_coding(self, ring: Ring, run: list[Packet], settings: Settings) -> bool:
        """False if encoding has to begin here, which means reading again from a keyframe."""
        leader, stream, turn = run[0], ring.stream, settings.source.orientation()
        if not (settings.recording.audio or stream.sound is None):
            stream = replace(stream, sound=None)
        can_stop_encoding = leader.keyframe and len(run) == 1
        encodes = (
            must_encode(stream, settings)
            or (leader.keyframe and leader.offset_s < self._armed.from_s)
            or (self._transcoder is not None and not can_stop_encoding)
        )
        if self._transcoder and (self._transcoder.turn != turn or not encodes):
            self._finish_transcoding()
        if not encodes:
            stored_as = replace(stream, orientation=stream.orientation.then(turn))
            if leader.keyframe and stored_as != self._stored_as:
                self._stored_as = stored_as
        elif not self._transcoder:
            if not leader.keyframe:
                return False
            fps, from_s = self._pre_roll.fps_of(ring), self._first_to_encode_s(leader)
            self._transcoder = Transcoder(
                stream, turn, fps, settings.recording.crf, from_s, self._paint
            )
        return True

    def _first_to_encode_s(self, keyframe: Packet) -> float:
        if self._shown_s > -math.inf:
            return max(self._armed.from_s, self._shown_s + 1e-4)
        is_alone = keyframe.stream.has_only_keyframes
        return max(
            self._armed.from_s, keyframe.offset_s if is_alone else self.position_s - _ONE_FRAME_S
        )

    def _code(self, ring: Ring, run: list[Packet]) -> None:
        offset_s, disarmed_s = run[0].offset_s, self._armed.until_s
        if self._after is not None:
            self._dropped += run[-1].number - self._after - len(run)
        self._after, self._is_disarmed = run[-1].number, offset_s >= disarmed_s
        if self._transcoder:
            is_behind = ring.is_nearly_full and ring.newest_s - offset_s > _FAR_BEHIND_S
            for packet in run:
                self._pass_on(self._transcoder.add(packet, disarmed_s, is_behind))
        elif self._stored_as and not self._is_disarmed:
            self.writer.add(Run(self._stored_as, run, self._dropped))
            self._dropped = 0
        self._shown_s = max(self._shown_s, offset_s)
        self.position_s = max(self.position_s, offset_s)

    def _pass_on(self, encoded: Iterator[tuple[Packet, int]]) -> None:
        for packet, dropped in encoded:
            self.writer.add(Run(packet.stream, [packet], self._dropped + dropped))
            self._dropped = 0

    def _finish_transcoding(self) -> None:
        if self._transcoder:
            self._pass_on(self._transcoder.add(None, self._armed.until_s))
        self._transcoder = self._stored_as = None

    def _leave_ring(self) -> None:
        self._finish_transcoding()
        self._ring, self._after, self._heard_s = None, None, -math.inf


def _runs(packets: list[Packet], is_whole: bool) -> Iterator[list[Packet]]:
    """Unless the packets are all that there will be, the last run may still grow, and waits."""
    run: list[Packet] = []
    for packet in packets:
        if run and (packet.keyframe or packet.offset_s >= run[0].offset_s):
            yield run
            run = []
        run.append(packet)
    if run and is_whole:
        yield run
