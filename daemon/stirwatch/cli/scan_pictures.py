"""The masks and the annotated video that `scan` writes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from stirwatch.model.observation import Analysis, Reason
from stirwatch.model.problems import Problems
from stirwatch.model.signals import Signal
from stirwatch.model.video import Frame, Stream
from stirwatch.pictures.annotation import GREEN, YELLOW, draw_box, tint_mask
from stirwatch.pictures.export import Exporter
from stirwatch.settings.root import Settings


def write_masks(
    settings: Settings, frames: Signal[Frame], watched: Signal[Analysis], folder: Path
) -> None:
    """Each is named after its frame's number in the source, from 0."""
    folder.mkdir(parents=True, exist_ok=True)
    exporter, number = Exporter.of(settings), -1

    def count(_: object) -> None:
        nonlocal number
        number += 1

    def write(analysis: Analysis) -> None:
        (folder / f"{number:06d}.png").write_bytes(exporter.png(analysis.observation.result.mask))

    frames.subscribe(count)
    watched.subscribe(write)


@contextmanager
def annotating(
    settings: Settings, watched: Signal[Analysis], problems: Problems, path: Path
) -> Iterator[None]:
    from stirwatch.recording.encoder import Encoder
    from stirwatch.recording.video_file import VideoFile

    exporter, video, size = Exporter.of(settings), None, None

    def write(analysis: Analysis) -> None:
        nonlocal video, size
        seen, picture = analysis.observation, exporter.picture(analysis.picture)
        if video is None:
            size = picture.width, picture.height
            encoder = Encoder(
                Stream("raw", *size, is_rec709=picture.is_rec709), settings.analysis.fps, 23
            )
            video = VideoFile(stack.enter_context(path.open("wb")), encoder)
            stack.callback(video.finish)
        if (picture.width, picture.height) != size:
            problems.report("annotation", "pictures of another size than the first are left out")
            return
        tint_mask(picture, seen.result.mask)
        for sighting in seen.sightings:
            if sighting.reason is not Reason.TOO_SMALL:
                draw_box(
                    picture, sighting.box, GREEN if sighting.reason is Reason.MOTION else YELLOW
                )
        state = f"event {analysis.event}" if analysis.event else seen.reason.replace("_", " ")
        exporter.paint(picture, f"{seen.offset_s:.1f} s  {state}")
        video.write(picture, seen.offset_s)

    with ExitStack() as stack:
        watched.subscribe(write)
        yield
