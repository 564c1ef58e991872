"""The Analyser on a file at full speed, with the outputs that only `scan` has."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from stirwatch.analysis.analyser import Analyser
from stirwatch.analysis.objects.labeller import Labeller
from stirwatch.model.arming import Arming
from stirwatch.model.bus import Bus
from stirwatch.model.clock import Clock
from stirwatch.model.errors import StirwatchError
from stirwatch.model.lifetime import Lifetime
from stirwatch.model.observation import Analysis, Reason
from stirwatch.model.problems import Problems
from stirwatch.model.signals import Signal
from stirwatch.model.stats import Stats
from stirwatch.model.video import Frame, Gap, Packet, Sound, Source, Stream
from stirwatch.pictures.annotation import GREEN, YELLOW, draw_box, tint_mask
from stirwatch.pictures.export import Exporter
from stirwatch.settings.base import DAY_S
from stirwatch.settings.root import Settings


class Scan:
    """The parts of the daemon that a file needs. Subscribe to them, and then `run`."""

    def __init__(self, settings: Settings) -> None:
        started_s = time.time()
        self.clock = Clock(lambda: started_s + self.clock.now_s())  # as if it were played from now
        self._failures: list[Exception] = []
        self.bus = Bus(settings.camera, self.clock, self._failures.append)
        self.stats, self.lifetime = Stats(), Lifetime()
        self._arming = Arming(self.bus)
        self.analyser = Analyser(settings, self.bus, self._arming, self.stats)
        self._labeller = Labeller(settings, self.analyser, self.bus, self._arming, self.stats)
        self._packets: Signal[Packet | Sound] = Signal()
        self.frames: Signal[Frame | Gap] = Signal()
        self._settings = settings

    def run(
        self,
        source: Source,
        *,
        masks: Path | None = None,
        annotated: Path | None = None,
        clips: Path | None = None,
    ) -> None:
        """Outputs are finished even if the source fails part-way."""
        settings, watched = self._settings, self.analyser.watched
        try:
            with ExitStack() as outputs:
                outputs.callback(self._labeller.close)
                if masks:
                    _write_masks(settings, self.frames, watched, masks)
                if annotated:
                    outputs.enter_context(
                        _annotating(settings, watched, Problems(self.bus), annotated)
                    )
                if clips:
                    outputs.callback(self._cut_clips(clips))
                outputs.callback(self.analyser.finish)
                for item in outputs.enter_context(closing(source.frames(self._packets.send))):
                    if self.lifetime.stopping.is_set() or self._failures:
                        break
                    self.clock.advance(item.offset_s)
                    self.frames.send(item)
                    self.analyser.add(item)
            if self._failures:
                raise self._failures[0]
        except BrokenPipeError:
            raise
        except OSError as error:
            raise StirwatchError(
                f"can't write {error.filename or 'output'}: {error.strerror}"
            ) from None

    def _cut_clips(self, folder: Path) -> Callable[[], None]:
        """Returns the function that finishes them. It waits for the encoder, and drops nothing."""
        from stirwatch.recording.recorder import Recorder
        from stirwatch.storage.clip_folder import ClipFolder

        recording = replace(self._settings.recording, audio=True, continuous=False)
        settings, store = (
            replace(self._settings, recording=recording),
            ClipFolder(folder, self.bus.publish),
        )
        recorder = Recorder(settings, store, self.clock, self._arming, self.stats, live=False)

        def hold(analysis: Analysis) -> None:
            recorder.work()
            recorder.hold(analysis.undecided_from_s)

        def finish() -> None:
            recorder.stop(patience_s=DAY_S)
            recorder.work()

        self._packets.subscribe(recorder.add)
        self.analyser.spans.subscribe(recorder.keep)
        self.analyser.analysed.subscribe(hold)
        return finish


def _write_masks(
    settings: Settings, frames: Signal[Frame | Gap], watched: Signal[Analysis], folder: Path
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
def _annotating(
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
