"""A video file or a folder of images, at full speed."""

import logging
import re
from collections.abc import Generator, Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from stirwatch.camera.conversion import Converter
from stirwatch.camera.decoding import Tally, decode, open_input, tick_s, video_stream
from stirwatch.model.errors import SourceError
from stirwatch.model.video import Frame, shifted
from stirwatch.settings.analysis import AnalysisSettings

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_SHORTFALL_S = 0.5  # stated lengths are a little loose

log = logging.getLogger(__name__)


class FileSource:
    """Delivers all that is readable, and only then raises SourceError for what wasn't."""

    def __init__(
        self,
        path: Path,
        analysis: AnalysisSettings,
        *,
        images_fps: float | None = None,
        all_cores: bool = False,
    ) -> None:
        """Images follow each other at `images_fps`: by default, so that each is analysed."""
        self.duration_s: float | None = None  # known from the first frame on, if the file says
        self._path = path
        self._analysis = analysis
        self._images_fps = images_fps or analysis.fps
        self._all_cores = all_cores

    def frames(self) -> Generator[Frame, None, None]:
        try:
            yield from self._images() if self._path.is_dir() else self._video()
        except (av.FFmpegError, OSError, SourceError) as error:
            raise SourceError(f"{self._path}: {_cause(error)}") from None

    def looped(self) -> Iterator[Frame]:
        start_s = next_s = 0.0
        while True:
            for frame in self.frames():
                next_s = start_s + frame.offset_s + 1 / frame.stream.fps
                yield shifted(frame, start_s)
            start_s = next_s

    def _video(self) -> Iterator[Frame]:
        if self._path.is_file() and self._path.stat().st_size == 0:
            raise SourceError("the file is empty")
        tally, frame = Tally(), None
        with _opened(self._path) as container:
            video = video_stream(container)
            if self._all_cores:
                video.codec_context.thread_type = "AUTO"
            tick = tick_s(video)
            self.duration_s = stated_s = _stated_duration_s(container, video)
            for frame in decode(container, self._analysis, tally=tally):
                yield frame
        if frame is None:
            raise SourceError("no picture in it could be decoded")
        slack_s = max(_SHORTFALL_S, 2 / frame.stream.fps)
        if stated_s and tally.end_ticks * tick < stated_s - slack_s:
            raise SourceError(f"truncated: it ends at {frame.offset_s:.1f} s of {stated_s:.1f} s")
        if tally.ends_damaged:
            raise SourceError(f"truncated: it breaks off at {frame.offset_s:.1f} s")
        if tally.damaged_packets:
            log.warning("%s: %d damaged frames", self._path, tally.damaged_packets)

    def _images(self) -> Iterator[Frame]:
        paths = sorted(filter(_is_image, self._path.iterdir()), key=_in_counting_order)
        if not paths:
            raise SourceError(f"no images in this folder ({' '.join(sorted(IMAGE_SUFFIXES))})")
        self.duration_s = len(paths) / self._images_fps
        converter, unreadable = None, []
        for index, path in enumerate(paths):
            try:
                with _opened(path) as container:
                    decoded = next(container.decode(video_stream(container)))
            except (av.FFmpegError, OSError, SourceError, StopIteration):
                unreadable.append(path.name)
                continue
            if converter is None or not converter.fits(decoded):
                converter = Converter(decoded, self._images_fps, self._analysis)
            yield converter.frame(decoded, index / self._images_fps)
        if unreadable:
            count = f"{len(unreadable)} of {len(paths)}"
            raise SourceError(f"{count} images could not be read, first {unreadable[0]}")


def _opened(path: Path) -> InputContainer:
    # To FFmpeg a name could be a protocol (`rtsp:x`) or a numbering pattern (`100%d.png`).
    return open_input(f"file:{path}", container_options={"pattern_type": "none"})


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


def _in_counting_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), path.name)


def _cause(error: Exception) -> str:
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return "not a readable video: it is damaged, unfinished or of an unknown format"
    return getattr(error, "strerror", None) or str(error)
