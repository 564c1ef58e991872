"""Follows one span through the pre-roll, and codes its video for the clip."""

import math
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from stirwatch.model.arming import ArmedTime
from stirwatch.model.video import Packet, Picture, Stream
from stirwatch.recording.clip_writer import ClipWriter, Run
from stirwatch.recording.pre_roll import PreRoll, Ring
from stirwatch.recording.transcoder import Transcoder, must_encode
from stirwatch.settings.root import Settings

_TURN_S = 1.0  # of video, before another take has its turn
_RAW_FRAMES_A_TURN = 4
_ONE_FRAME_S = 0.1  # so that an encoded clip has the whole pre-roll too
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
        self._is_disarmed = self._begins_disarmed = False
        self._dropped = 0
        self._stored_as: Stream | None = None
        self._transcoder: Transcoder | None = None

    @property
    def is_starved(self) -> bool:
        """No stream has more for it, or will have soon."""
        return self._ring is None and not self._pre_roll.is_open

    def has_reached(self, offset_s: float) -> bool:
        return self._is_disarmed or self._shown_s >= offset_s - 1e-6

    def advance(self, settings: Settings, until_s: float, is_open: bool) -> bool:
        """Reads to that time, and while the span is open, whatever must. True if there is more."""
        ring = self._ring = self._ring or self._pre_roll.ring_from(self.position_s, self._spent)
        if ring is None:
            return False
        if is_open:
            until_s = max(until_s, self._pre_roll.crowded_before_s(ring))
        if self.has_reached(until_s) or (until_s < self.position_s and is_open):
            return False
        is_whole, turn_ends_s = not ring.is_open, self.position_s + _TURN_S
        packets = self._pre_roll.read(ring, self.position_s, self._after)
        self._listen(ring, settings)
        # Raw frames that are read stay in memory, even if the ring has to thin them meanwhile.
        has_more = ring.stream.codec == "raw" and len(packets) > _RAW_FRAMES_A_TURN
        if has_more:
            del packets[_RAW_FRAMES_A_TURN:]
        for run in _runs(packets, is_whole or ring.stream.has_only_keyframes):
            if self.has_reached(until_s):
                return False
            if self._shown_s > turn_ends_s or not self._code(ring, run, settings):
                return True
        if is_whole and not has_more:
            self._spent = {*(each for each in self._spent if each.newest_s > self.position_s), ring}
            self._leave_ring()
        return is_whole or has_more

    def finish(self) -> None:
        self._finish_transcoding()

    def frames_left(self, until_s: float) -> int:
        packets = (
            self._pre_roll.read(self._ring, self.position_s, self._after) if self._ring else []
        )
        return sum(
            self._shown_s < packet.offset_s <= min(until_s, self._armed.until_s)
            for packet in packets
        )

    def _listen(self, ring: Ring, settings: Settings) -> None:
        if (
            sounds := self._pre_roll.sounds_after(ring, self._heard_s)
            if settings.recording.audio
            else []
        ):
            self._heard_s, armed = sounds[-1].offset_s, self._armed
            self.writer.add_sounds(
                each
                for each in sounds
                if armed.from_s <= each.offset_s <= armed.until_s - _SOUND_PACKET_S
            )

    def _code(self, ring: Ring, run: list[Packet], settings: Settings) -> bool:
        """False if the packets have to be read afresh, from a keyframe."""
        leader, stream = run[0], ring.stream
        turn = settings.source.orientation()
        if stream.is_sub and self._pre_roll.ring_from(self.position_s, self._spent) not in (
            ring,
            None,
        ):
            self._leave_ring()  # the main stream is back
            return False
        if leader.keyframe:
            self._begins_disarmed = leader.offset_s < self._armed.from_s
        encodes = self._begins_disarmed or must_encode(stream, settings)
        transcoder = self._transcoder
        if transcoder and (
            transcoder.turn != turn or (leader.keyframe and len(run) == 1 and not encodes)
        ):
            self._finish_transcoding()
        if encodes and not self._transcoder:
            if not leader.keyframe:
                self._after = None
                return False
            has_begun = self._shown_s > -math.inf
            early_s = (
                leader.offset_s if stream.has_only_keyframes else self.position_s - _ONE_FRAME_S
            )
            from_s = max(self._armed.from_s, self._shown_s + 1e-4 if has_begun else early_s)
            source = stream if settings.recording.audio else replace(stream, sound=None)
            self._transcoder = Transcoder(
                source,
                turn,
                self._pre_roll.fps_of(ring),
                settings.recording.crf,
                from_s,
                self._paint,
            )
        if self._after is not None:
            self._dropped += run[-1].number - self._after - len(run)
        self._after, self._is_disarmed = run[-1].number, leader.offset_s >= self._armed.until_s
        if self._transcoder:
            is_behind = (
                not stream.has_only_keyframes
                and ring.size_bytes > 0.75 * ring.max_bytes
                and ring.newest_s - leader.offset_s > 5 * _TURN_S
            )
            for packet in run:
                self._pass_on(self._transcoder.add(packet, self._armed.until_s, is_behind))
        elif not self._is_disarmed:
            stored_as = (
                replace(
                    stream,
                    orientation=stream.orientation.then(turn),
                    sound=stream.sound if settings.recording.audio else None,
                )
                if leader.keyframe
                else self._stored_as
            )
            if stored_as != self._stored_as:
                self._stored_as = stored_as
            if self._stored_as:
                self.writer.add(Run(self._stored_as, run, self._dropped))
            self._dropped = 0
        self._shown_s = max(self._shown_s, leader.offset_s)
        self.position_s = max(self.position_s, leader.offset_s)
        return True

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
