"""A copy of a clip that every browser plays."""

from fractions import Fraction
from pathlib import Path

import av

from stirwatch.model.orientation import Orientation
from stirwatch.model.video import Sound, Stream
from stirwatch.pictures.conversion import Converter
from stirwatch.pictures.decoding import sound_format
from stirwatch.recording.encoder import Encoder
from stirwatch.recording.video_file import VideoFile


def playable_copy(source: Path, target: Path) -> None:
    """An H.264 copy of one of our clips, for a browser that lacks H.265. Raises OSError."""
    try:
        with av.open(str(source), "r", format="mp4") as container, target.open("wb") as file:
            video, copy, sounds = container.streams.video[0], None, list[Sound]()
            shape = Fraction(str(video.sample_aspect_ratio or 1))
            size = video.codec_context.width // 2 * 2, video.codec_context.height // 2 * 2
            stream = Stream(
                "raw",
                *size,
                pixel_shape=shape,
                is_rec709=size[1] >= 720,
                sound=sound_format(container),
            )
            for packet in container.demux(video, *container.streams.audio[:1]):
                if packet.stream is not video:
                    if packet.pts is not None:
                        sounds.append(
                            Sound(stream, float(packet.pts * packet.time_base), bytes(packet))
                        )
                    continue
                for frame in video.decode(packet):
                    if copy is None:
                        turn = Orientation.of(-frame.rotation)
                        convert = Converter(stream, turn, stream.turned_size(turn))
                        copy = VideoFile(
                            file, Encoder(stream, float(video.average_rate or 15), 23, turn)
                        )
                    copy.write(convert(frame), frame.time or 0.0, sounds)
                    sounds.clear()
            if copy:
                copy.finish()
    except (av.FFmpegError, LookupError, ValueError) as error:
        raise OSError(f"the clip can't be converted: {error}") from error
