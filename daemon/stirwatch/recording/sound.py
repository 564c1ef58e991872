"""A clip's sound track: whatever the camera sent, as AAC, kept in step with the timeline."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, cast

import av
import numpy as np

from stirwatch.model.video import Sound, SoundFormat
from stirwatch.pictures.decoding import padded_packet

_RATES_HZ = 8000, 16000, 22050, 24000, 32000, 44100, 48000
_BITS_A_SAMPLE = 2
_MAY_STRAY_S = 0.05  # any more is put right, with silence or by leaving some out
_LONGEST_SILENCE_S = 60.0


class SoundTrack:
    """Raises av.FFmpegError or ValueError, before it adds a stream, if it can't be decoded."""

    def __init__(self, container: Any, sound: SoundFormat, start_s: float) -> None:
        self._decoder = cast(Any, av.CodecContext.create(sound.codec, "r"))
        self._decoder.sample_rate = sound.rate_hz
        self._decoder.layout = {1: "mono", 2: "stereo"}.get(sound.channels, f"{sound.channels}c")
        if sound.extradata:
            self._decoder.extradata = sound.extradata
        self._decoder.open()
        self._rate_hz = next((each for each in _RATES_HZ if each >= sound.rate_hz), _RATES_HZ[-1])
        self._channels, self._layout = (1, "mono") if sound.channels == 1 else (2, "stereo")
        self._resampler = av.AudioResampler("fltp", self._layout, self._rate_hz)
        self._stream = container.add_stream(
            "aac", rate=self._rate_hz, options={"aac_coder": "fast"}
        )
        self._stream.codec_context.layout = self._layout
        self._stream.codec_context.bit_rate = (
            _BITS_A_SAMPLE * max(self._rate_hz, 16000) * self._channels
        )
        self._start_s, self._samples = start_s, 0

    def add(self, sound: Sound) -> Iterator[Any]:
        packet = padded_packet(sound.data)
        try:
            frames = [
                each
                for frame in self._decoder.decode(packet)
                for each in self._resampler.resample(frame)
            ]
        except (av.FFmpegError, ValueError):  # a damaged packet leaves a moment's silence
            return
        late_s = sound.offset_s - self._start_s - self._samples / self._rate_hz
        if late_s < -_MAY_STRAY_S * bool(self._samples) or late_s > _LONGEST_SILENCE_S:
            return
        if late_s > _MAY_STRAY_S * bool(self._samples) and (count := round(late_s * self._rate_hz)):
            yield from self._encode(self._silence(count))
        for frame in frames:
            yield from self._encode(frame)

    def finish(self) -> Iterator[Any]:
        if not self._samples:  # some players refuse a track with nothing in it
            yield from self._encode(self._silence(self._rate_hz // 4))
        yield from self._encode(None)

    def _silence(self, samples: int) -> av.AudioFrame:
        zeros = np.zeros((self._channels, samples), np.float32)
        frame = av.AudioFrame.from_ndarray(zeros, "fltp", self._layout)
        frame.sample_rate = self._rate_hz
        return frame

    def _encode(self, frame: av.AudioFrame | None) -> Iterator[Any]:
        if frame:
            frame.pts, frame.time_base = self._samples, Fraction(1, self._rate_hz)
            self._samples += frame.samples
        # The encoder's first packet only primes it, and would put all the rest that much late.
        return (packet for packet in self._stream.encode(frame) if packet.pts >= 0)
