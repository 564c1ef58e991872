"""The daemon's source: starts the streams that the settings name, and gives analysis its frames."""

import threading
from collections.abc import Callable, Generator, Iterator
from functools import partial

from stirwatch.camera.backlog import Backlog
from stirwatch.camera.frames import FrameMaker
from stirwatch.camera.link import CLOSE_AT_EXIT_S, Device, Link
from stirwatch.camera.playback import play
from stirwatch.camera.routing import Recording, Router
from stirwatch.model.clock import Clock
from stirwatch.model.problems import Problems
from stirwatch.model.stats import Stats
from stirwatch.model.status import Video
from stirwatch.model.video import Frame, Gap, Packet, Stream
from stirwatch.settings.root import Settings

_TICK_S = 1.0
_LONGEST_REST_S = 0.3  # well within what the timeline takes for jitter
_RATE_WINDOW_S = 3.0


class Camera:
    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        problems: Problems,
        stats: Stats,
        recording: Recording,
        next_look_s: Callable[[], float],
        is_quiet: Callable[[], bool],
    ) -> None:
        """Analysis is not woken before `next_look_s`, nor moved needlessly unless it `is_quiet`."""
        self._settings, self._clock, self._stats = settings, clock, stats
        self._next_look_s = next_look_s
        self._backlog = Backlog(problems, stats)
        self._router = Router(
            settings.source, recording, self._backlog, problems, stats, next_look_s, is_quiet
        )
        self._maker = FrameMaker(settings, self._router.stills)
        self._links: list[Link] = []
        self._stopping = threading.Event()
        self._failure: Exception | None = None
        self._counted: tuple[float, int, int] | None = None  # an offset, frames and looks
        self._fps = self._analysis_fps = 0.0

    def video(self, must_encode: Callable[[Stream], bool]) -> Video | None:
        router, source = self._router, self._settings.source
        if not router.latest:
            return None
        stream, device = router.latest.stream, self._links[0].device if self._links else None
        return Video(
            device=f"{device.name} ({device.granted})" if device else f"the {source.type}",
            codec=stream.codec,
            size=stream.shown_size(source.orientation()),
            analysis_size=self._maker.size,
            fps=round(self._fps, 1),
            analysis_fps=round(self._analysis_fps, 1),
            keyframe_every_s=round(router.keyframe_every_s, 1),
            analyses_sub=router.analyses_sub,
            is_encoded=must_encode(stream),
        )

    def reconfigure(self, settings: Settings) -> None:
        before, self._settings = self._settings, settings
        if _read_on_opening(before) != _read_on_opening(settings):
            for link in self._links:
                link.reopen()

    def stop(self) -> None:
        """From any thread."""
        self._stopping.set()
        self._backlog.wake()

    def frames(self) -> Generator[Frame | Gap, None, None]:
        """Until `stop` or a file's end. While the camera is away, there is a gap each second.

        Raises SourceError only where waiting is no cure: for a first attempt that is refused
        outright, and for a camera that can't be closed.
        """
        threads, is_over = self._start(), False
        try:
            while not is_over:
                is_over = self._stopping.is_set()
                taken = self._backlog.take(0 if is_over else _TICK_S)
                if self._maker.change_turn(self._settings.source.orientation()):
                    yield Gap()
                yield from self._made(taken)
                if self._router.is_lost and not taken:
                    yield Gap()
            yield from self._maker.finish()
            if self._failure:
                raise self._failure
        finally:
            self._stopping.set()
            for link in self._links:
                link.stop()
            for thread in threads:
                thread.join(0 if self._router.is_lost else CLOSE_AT_EXIT_S)

    def _made(self, taken: list[Packet | Gap]) -> Iterator[Frame | Gap]:
        for item in taken:
            if isinstance(item, Packet):
                yield from self._maker.frames(item)
            else:
                yield from self._maker.finish()
                yield item
                self._counted, self._fps, self._analysis_fps = None, 0.0, 0.0
        if taken and isinstance(taken[-1], Packet):
            self._measure_rates(taken[-1].offset_s)

    def _measure_rates(self, now_s: float) -> None:
        counted = now_s, self._router.main_frames, self._stats.frames_analysed
        from_s, frames, looks = self._counted = self._counted or counted
        if (elapsed_s := now_s - from_s) >= _RATE_WINDOW_S:
            self._fps = (counted[1] - frames) / elapsed_s
            self._analysis_fps = (counted[2] - looks) / elapsed_s
            self._counted = counted

    def _start(self) -> list[threading.Thread]:
        settings, clock, router = self._settings, self._clock, self._router
        works: list[Callable[[], None]]
        if settings.source.type in ("demo", "file"):
            works = [partial(play, settings, clock, self._backlog, router.receive, self._stopping)]
        else:
            for device, is_sub in zip(self._devices(), (False, True), strict=False):
                report = partial(router.report, is_sub)
                self._links.append(
                    Link(device, settings.source.timeout_s, clock, router.receive, report)
                )
            works = [link.run for link in self._links]
        threads = [
            threading.Thread(target=self._run, args=[work], name="link", daemon=True)
            for work in works
        ]
        for thread in threads:
            thread.start()
        return threads

    def _run(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            self._failure = self._failure or error
        self.stop()

    def _devices(self) -> list[Device]:
        """The main stream's first. Only the kind that is needed is imported."""
        source = self._settings.source
        if source.type == "usb":
            from stirwatch.camera.usb import UsbCamera

            return [UsbCamera(source)]
        if source.type == "url":
            from stirwatch.camera.network import NetworkCamera

            keys = ["url", "analysis_url"] if source.analysis_url else ["url"]
            return [
                NetworkCamera(lambda: self._settings, key, partial(self._spare_s, key != "url"))
                for key in keys
            ]
        from stirwatch.camera.picamera.camera import PiCamera

        return [PiCamera(lambda: self._settings)]

    def _spare_s(self, is_sub: bool) -> float:
        if is_sub != self._router.analyses_sub:
            return _LONGEST_REST_S
        return min(_LONGEST_REST_S, self._next_look_s() - self._clock.now_s())


def _read_on_opening(settings: Settings) -> object:
    source, recording = settings.source, settings.recording
    by_type = {"picamera": (source.hflip, source.vflip, recording.enabled), "url": recording.audio}
    return by_type.get(source.type)
