"""The pipeline on a file at full speed, with the outputs that only `scan` has."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from stirwatch.analysis import Analysis
from stirwatch.detection import Reason
from stirwatch.errors import StirwatchError
from stirwatch.frames import Source, Stream
from stirwatch.hub import Hub
from stirwatch.pictures.annotation import GREEN, YELLOW, draw_box, tint_mask
from stirwatch.pictures.export import Exporter
from stirwatch.pipeline import Pipeline


def scan(
    hub: Hub,
    source: Source,
    *,
    masks: Path | None = None,
    annotated: Path | None = None,
    clips: Path | None = None,
) -> None:
    """Outputs are finished even if the source fails part-way."""
    started_s = time.time()
    hub.bus.wall_clock = lambda: started_s + hub.bus.offset_s  # as if it were played from now
    try:
        with ExitStack() as outputs:
            if masks:
                _write_masks(hub, masks)
            if annotated:
                outputs.enter_context(_annotating(hub, annotated))
            if clips:
                from stirwatch.wiring.storage import cutting_clips

                outputs.enter_context(cutting_clips(hub, clips))
            Pipeline(hub, is_live=False).run(source)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StirwatchError(
            f"can't write {error.filename or 'output'}: {error.strerror}"
        ) from None


def _write_masks(hub: Hub, folder: Path) -> None:
    """Each is named after its frame's number in the source, from 0."""
    folder.mkdir(parents=True, exist_ok=True)
    exporter, number = Exporter.of(hub.settings), -1

    def count(_: object) -> None:
        nonlocal number
        number += 1

    def write(analysis: Analysis) -> None:
        (folder / f"{number:06d}.png").write_bytes(exporter.png(analysis.observation.result.mask))

    hub.frames.subscribe(count)
    hub.watched.subscribe(write)


@contextmanager
def _annotating(hub: Hub, path: Path) -> Iterator[None]:
    from stirwatch.recording.video_file import VideoFile

    exporter, video, size = Exporter.of(hub.settings), None, None

    def write(analysis: Analysis) -> None:
        nonlocal video, size
        seen, picture = analysis.observation, exporter.picture(analysis.picture)
        if video is None:
            size = picture.width, picture.height
            source = analysis.frame.stream
            fps = min(source.fps, hub.settings.analysis.fps)
            stream = Stream(*size, fps, *size, is_rec709=source.is_rec709)
            video = VideoFile(stack.enter_context(path.open("wb")), stream)
            stack.callback(video.finish)
        if (picture.width, picture.height) != size:
            hub.problems.report(
                "annotation", "pictures of another size than the first are left out"
            )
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
        hub.watched.subscribe(write)
        yield
