"""A video file or a folder of images, at full speed."""

import logging
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from stirwatch.camera.demuxing import Demuxer, demux, video_stream
from stirwatch.camera.describing import Describer
from stirwatch.camera.frames import FrameMaker
from stirwatch.camera.timeline import Timeline
from stirwatch.model.errors import SourceError
from stirwatch.model.video import Frame, Packet, Receive, Sound, Stream
from stirwatch.settings.root import Settings

MIN_FPS, _USUAL_FPS = 0.01, 25.0
IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_SHORTFALL_S = 0.5  # stated lengths are a little loose

log = logging.getLogger(__name__)


class FileSource:
    """Delivers all that is readable, and only then raises SourceError for what wasn't."""

    def __init__(
        self,
        path: Path,
        settings: Settings,
        *,
        images_fps: float | None = None,
        all_cores: bool = False,
        with_sound: bool = False,
    ) -> None:
        """Images follow each other at `images_fps`: by default, so that each is analysed."""
        self.duration_s: float | None = None  # known from the first frame on, if the file says
        self._path, self._settings = path, settings
        self._images_fps = images_fps or settings.analysis.fps
        self._all_cores, self._with_sound = all_cores, with_sound
        self._demuxer: Demuxer | None = None
        self._image_describer, self._images_read = Describer(Stream("raw", 0, 0)), 0

    def frames(self, receive: Receive = lambda _: None) -> Generator[Frame, None, None]:
        maker = FrameMaker(self._settings, all_cores=self._all_cores)
        try:
            for item in self.packets():
                receive(item)
                if isinstance(item, Packet):
                    yield from maker.frames(item)
        except SourceError:
            yield from maker.finish()
            raise
        yield from maker.finish()
        if damaged := maker.failures + (self._demuxer.failures if self._demuxer else 0):
            log.warning("%s: %d damaged frames", self._path, damaged)

    def packets(self) -> Iterator[Packet | Sound]:
        """Each call reads the file again, and goes on along the timeline."""
        try:
            yield from self._images() if self._path.is_dir() else self._video()
        except (av.FFmpegError, OSError, SourceError) as error:
            raise SourceError(f"{self._path}: {_cause(error)}") from None

    def _video(self) -> Iterator[Packet | Sound]:
        if self._path.is_file() and self._path.stat().st_size == 0:
            raise SourceError("the file is empty")
        end_ticks, ends_damaged, item = 0, False, None

        def noting_the_end() -> Iterator[Any]:
            nonlocal end_ticks, ends_damaged
            for packet in demux(container, self._with_sound):
                if packet.stream is video and packet.size:
                    ticks = packet.dts if packet.pts is None else packet.pts
                    end_ticks = max(end_ticks, (ticks or 0) + (packet.duration or 0))
                    ends_damaged = packet.is_corrupt
                yield packet

        with _opened(self._path) as container:
            video = video_stream(container)
            if self._all_cores:
                video.codec_context.thread_type = "AUTO"
            step_s, tick_s = 1 / _stated_fps(container, video), float(video.time_base or 0)
            self.duration_s = stated_s = _stated_duration_s(container, video)
            # MPEG streams state no length: FFmpeg works one out from whatever is there.
            is_stated = container.format.name not in ("mpegts", "mpeg")
            self._demuxer = self._demuxer or Demuxer(Timeline(step_s), with_sound=self._with_sound)
            for item in self._demuxer.read(container, noting_the_end()):
                yield item
        if item is None:
            raise SourceError("no picture in it could be decoded")
        if is_stated and stated_s and end_ticks * tick_s < stated_s - max(_SHORTFALL_S, 2 * step_s):
            raise SourceError(f"truncated: it ends at {item.offset_s:.1f} s of {stated_s:.1f} s")
        if ends_damaged:
            raise SourceError(f"truncated: it breaks off at {item.offset_s:.1f} s")

    def _images(self) -> Iterator[Packet]:
        paths = sorted(filter(_is_image, self._path.iterdir()), key=in_counting_order)
        if not paths:
            raise SourceError(
                f"no videos, and no images in this folder ({' '.join(sorted(IMAGE_SUFFIXES))})"
            )
        self.duration_s = len(paths) / self._images_fps
        first, unreadable = self._images_read, []
        self._images_read += len(paths)
        for number, path in enumerate(paths, first):
            try:
                with _opened(path) as container:
                    decoded = next(container.decode(video_stream(container)))
            except (av.FFmpegError, OSError, SourceError, StopIteration):
                unreadable.append(path.name)
                continue
            stream = self._image_describer.take_raw(decoded)
            yield Packet(stream, number, number / self._images_fps, True, decoded)
        if unreadable:
            count = f"{len(unreadable)} of {len(paths)}"
            raise SourceError(f"{count} images could not be read, first {unreadable[0]}")


def holds_video(path: Path) -> bool:
    """Judged by its contents. A single image is not a video."""
    try:
        with _opened(path) as container:
            return bool(video_stream(container)) and not re.search(
                "image2|_pipe", container.format.name
            )
    except (av.FFmpegError, OSError, SourceError):
        return False


def _opened(path: Path) -> InputContainer:
    # To FFmpeg a name could be a protocol (`rtsp:x`) or a numbering pattern (`100%d.png`).
    return av.open(f"file:{path}", "r", container_options={"pattern_type": "none"})


def _stated_fps(container: InputContainer, video: VideoStream) -> float:
    """Only a first guess, for frames that have no time of their own."""
    is_bare = container.format.name in ("h264", "hevc")  # whose average_rate is always 25
    fps = float((not is_bare and video.average_rate) or video.guessed_rate or _USUAL_FPS)
    return max(fps, MIN_FPS) if fps <= 1000 else _USUAL_FPS


def _stated_duration_s(container: InputContainer, video: VideoStream) -> float | None:
    if container.format.name == "avi" and video.frames and video.time_base:
        return float(video.frames * video.time_base)  # FFmpeg shrinks `duration` to fit the file
    if video.duration and video.time_base:
        return float(video.duration * video.time_base)
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", video.metadata.get("DURATION", "")):
        return int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3])
    # The container's own length may be that of a longer sound track.
    is_alone = len(container.streams) == 1
    return container.duration / av.time_base if container.duration and is_alone else None


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def in_counting_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), str(path))


def _cause(error: Exception) -> str:
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return "not a readable video: it is damaged, unfinished or of an unknown format"
    return getattr(error, "strerror", None) or str(error)
