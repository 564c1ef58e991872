"""Pictures that carry their own number as a bar code along the top, and reading them back."""

from typing import NamedTuple

import av
import numpy as np

BITS = 16


def number(picture, index):
    """In place, on a grey or RGB array. The code fills the top sixteenth."""
    height, width = picture.shape[:2]
    for bit in range(BITS):
        columns = slice(bit * width // BITS, (bit + 1) * width // BITS)
        picture[: height // 16, columns] = 220 if index >> bit & 1 else 30
    return picture


def number_in(luma):
    height, width = luma.shape
    centres = luma[height // 32, width // BITS // 2 :: width // BITS][:BITS]
    return sum(1 << bit for bit, level in enumerate(centres) if level > 128)


class Played(NamedTuple):
    numbers: list
    times_s: list
    duration_s: float
    starts_on_keyframe: bool
    last_luma: np.ndarray


def play(path, codec="h264"):
    """Decode the whole clip, failing at the first flaw."""
    with av.open(str(path)) as container:
        video = container.streams.video[0]
        assert (video.codec_context.name, video.codec_context.pix_fmt) == (codec, "yuv420p")
        video.codec_context.options = {"err_detect": "explode"}
        numbers, times_s, keys = [], [], []
        for frame in container.decode(video):
            assert not frame.is_corrupt
            luma = frame.to_ndarray()[: frame.height]
            numbers.append(number_in(luma))
            times_s.append(frame.time)
            keys.append(frame.key_frame)
        return Played(numbers, times_s, container.duration / 1e6, keys[0], luma)


def unbroken(numbers):
    return numbers == list(range(numbers[0], numbers[-1] + 1))


def beeps(duration_s):
    """An FFmpeg source of sound that beeps for the first tenth of each second."""
    return f"aevalsrc='0.5*sin(2*PI*880*t)*lt(mod(t,1),0.1)':s=8000:d={duration_s}"


def beeps_late_s(path, played, fps):
    """For each whole second of the frames' numbers, how long after that frame its beep begins."""
    with av.open(str(path)) as container:
        assert container.streams.audio[0].codec_context.name == "aac"
        frames = list(container.decode(audio=0))
    times_s = np.concatenate([each.time + np.arange(each.samples) / each.rate for each in frames])
    loud_s = times_s[np.abs(np.concatenate([each.to_ndarray()[0] for each in frames])) > 0.2]
    onsets_s = loud_s[np.diff(loud_s, prepend=-1) > 0.5]
    shown = list(zip(played.numbers, played.times_s, strict=True))[3:-3]
    return [min(onsets_s - time_s, key=abs) for number, time_s in shown if number % fps == 0]
