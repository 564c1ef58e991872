"""The daemon's source: one or two streams that come and go, as packets and as frames.

Packets go to recording on the camera's own threads, before anything is decoded. Analysis gets the
sub stream while there is one, and otherwise the main stream.
"""

import itertools
import math
import threading
import time
from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import Protocol

from stirwatch.camera.backlog import Backlog
from stirwatch.camera.frames import FrameMaker
from stirwatch.camera.link import CLOSE_AT_EXIT_S, CameraAwayError, Device, Link
from stirwatch.camera.rates import Rate
from stirwatch.camera.stills import Stills
from stirwatch.model.clock import Clock
from stirwatch.model.errors import SourceError
from stirwatch.model.problems import Problems
from stirwatch.model.stats import Stats
from stirwatch.model.status import Video
from stirwatch.model.video import Frame, Gap, Packet, Sound, Stream
from stirwatch.settings.root import Settings

_TICK_S = 1.0
_LONGEST_REST_S = 0.3  # well within what the timeline takes for jitter
_SUB_TRUSTED_AFTER_S = 10.0  # going back to it means learning the scene again
_LOST = {
    "main_stream_lost": "clips come from the smaller stream meanwhile",
    "analysis_stream_lost": "the main stream is analysed meanwhile, for more CPU",
}


class Recording(Protocol):
    def add(self, item: Packet | Sound) -> None: ...

    def end_stream(self, is_sub: bool) -> None: ...


class Camera:
    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        problems: Problems,
        stats: Stats,
        recording: Recording,
        next_look_s: Callable[[], float],
    ) -> None:
        """Analysis is not woken for a frame that is earlier than `next_look_s`."""
        self._settings, self._clock, self._problems, self._stats = settings, clock, problems, stats
        self._recording, self._next_look_s = recording, next_look_s
        self._backlog = Backlog(problems, stats)
        source = settings.source
        self._stills = Stills(keep_s=1.5 if source.type == "picamera" else 3.0)
        self._maker = FrameMaker(settings)
        self._links: list[Link] = []
        self._lock = threading.Lock()  # guards the four below
        self._troubles: dict[bool, SourceError | None] = {}  # by is_sub, once the link has reported
        self._has_sub = self._analyses_sub = source.type == "picamera" or bool(source.analysis_url)
        self._sub_up_at_s = 0.0
        self._is_lost = self._is_quiet = False
        self._stopping = threading.Event()
        self._failure: Exception | None = None
        self._main: Packet | None = None
        self._main_frames, self._keyframes_s = 0, (0.0, 0.0)
        self._rate, self._analysis_rate = Rate(), Rate()

    def video(self, must_encode: Callable[[Stream], bool]) -> Video | None:
        if not self._main:
            return None
        stream, (before_s, last_s) = self._main.stream, self._keyframes_s
        device = self._links[0].device if self._links else None
        return Video(
            device=f"{device.name} ({device.granted})"
            if device
            else f"the {self._settings.source.type}",
            codec=stream.codec,
            size=stream.shown_size(self._settings.source.orientation()),
            analysis_size=self._maker.size,
            fps=round(self._rate.per_s, 1),
            analysis_fps=round(self._analysis_rate.per_s, 1),
            keyframe_every_s=round(max(last_s - before_s, self._main.offset_s - last_s), 1),
            analyses_sub=self._analyses_sub,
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

    def frames(
        self, is_quiet: Callable[[], bool] = lambda: True
    ) -> Generator[Frame | Gap, None, None]:
        """Until `stop` or a file's end, with something about once a second at least.

        Raises SourceError only where waiting is no cure: for a first attempt that is refused
        outright, and for a camera that can't be closed.
        """
        threads = self._start()
        turn = None
        try:
            while True:
                is_over = self._stopping.is_set()
                if turn != (turn := self._settings.source.orientation()):
                    if self._maker.size:
                        yield Gap(self._maker.offset_s)
                    self._maker = FrameMaker(
                        self._settings, self._stills if self._has_sub else None
                    )
                taken = self._backlog.take(0 if is_over else _TICK_S)
                yield from self._made(taken)
                if is_over:
                    break
                if self._is_lost and not taken:
                    yield Gap(self._maker.offset_s)
                self._is_quiet = is_quiet()
            yield from self._maker.finish()
            if self._failure:
                raise self._failure
        finally:
            self._stopping.set()
            for link in self._links:
                link.stop()
            for thread in threads:
                thread.join(0 if self._is_lost else CLOSE_AT_EXIT_S)

    def _made(self, taken: list[Packet | Gap]) -> Iterable[Frame | Gap]:
        for item in taken:
            if isinstance(item, Packet):
                yield from self._maker.frames(item)
            else:
                yield from self._maker.finish()
                yield Gap(self._maker.offset_s)
        if taken:
            self._rate.note(taken[-1].offset_s, self._main_frames)
            self._analysis_rate.note(taken[-1].offset_s, self._stats.frames_analysed)
        if self._is_lost:
            self._rate.restart()
            self._analysis_rate.restart()

    def _start(self) -> list[threading.Thread]:
        source = self._settings.source
        if source.type in ("demo", "file"):
            works = [self._play]
        else:
            for index, device in enumerate(self._devices()):
                self._links.append(
                    Link(
                        device,
                        source.timeout_s,
                        self._clock,
                        self._receive,
                        partial(self._on_report, index == 1),
                    )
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
        """Only the one that is needed is imported."""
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

    def _play(self) -> None:
        """In real time, as a camera would. It waits for analysis, so that no frame is skipped."""
        started_s = None
        for item in _played(self._settings):
            now_s = time.monotonic()
            started_s = now_s if started_s is None else started_s
            if isinstance(item, Packet):
                _pause(started_s + item.offset_s - now_s, self._stopping)
                while self._backlog.is_full(item) and not self._stopping.wait(0.02):
                    self._backlog.wake()
                self._clock.advance(item.offset_s)
            if self._stopping.is_set():
                return
            self._receive(item)

    def _receive(self, item: Packet | Sound) -> None:
        began_s, is_sub = time.monotonic(), item.stream.is_sub
        self._recording.add(item)
        if isinstance(item, Sound):
            return
        with self._lock:
            if not is_sub:
                self._main, self._main_frames = item, self._main_frames + 1
                if item.keyframe:
                    self._keyframes_s = self._keyframes_s[1] or item.offset_s, item.offset_s
                if self._has_sub:
                    self._stills.add(item)
            elif not self._analyses_sub and item.keyframe and self._may_return_to_sub():
                self._analyse(sub=True)
            if is_sub == self._analyses_sub:
                self._backlog.put(item)
                if item.offset_s >= self._next_look_s():
                    self._backlog.wake()
            self._stats.stages_s.buffer += time.monotonic() - began_s

    def _spare_s(self, is_sub: bool) -> float:
        if is_sub != self._analyses_sub:
            return _LONGEST_REST_S
        return min(_LONGEST_REST_S, self._next_look_s() - self._clock.now_s())

    def _on_report(self, is_sub: bool, trouble: SourceError | None) -> None:
        is_alone = len(self._links) == 1
        with self._lock:
            is_first, was_up = is_sub not in self._troubles, not self._troubles.get(is_sub, True)
            if trouble and is_first and is_alone and not isinstance(trouble, CameraAwayError):
                raise trouble
            self._troubles[is_sub] = trouble
            main_trouble, sub_trouble = (self._troubles.get(each) for each in (False, not is_alone))
            self._is_lost = bool(main_trouble and sub_trouble)
            if trouble and not is_sub:
                self._stills.forget()
            if is_sub:
                self._sub_up_at_s = math.inf if trouble else time.monotonic()
            if not is_alone and bool(main_trouble) != bool(sub_trouble):
                if self._analyses_sub == bool(sub_trouble):
                    self._analyse(not sub_trouble)
            elif trouble and was_up:
                self._backlog.put(Gap(self._clock.now_s()))
        if trouble and was_up:
            for each in (False, True) if is_alone else (is_sub,):
                self._recording.end_stream(each)
        elif not (trouble or is_first):
            self._stats.count("reconnections")
        self._show_troubles(main_trouble, sub_trouble)
        self._backlog.wake()

    def _show_troubles(self, main: SourceError | None, sub: SourceError | None) -> None:
        details = {"camera_lost": main and sub and str(main)}
        for (problem, meanwhile), own, other in zip(
            _LOST.items(), (main, sub), (sub, main), strict=True
        ):
            details[problem] = f"{own}; {meanwhile}" if own and not other else None
        for problem, detail in sorted(details.items(), key=lambda each: not each[1]):
            if detail:
                self._problems.report(problem, detail)
            else:
                self._problems.clear(problem)

    def _may_return_to_sub(self) -> bool:
        return self._is_quiet and time.monotonic() - self._sub_up_at_s > _SUB_TRUSTED_AFTER_S

    def _analyse(self, sub: bool) -> None:
        self._analyses_sub = sub
        since_keyframe = [] if sub else self._stills.since_keyframe()
        self._backlog.put(Gap(self._clock.now_s()))
        for packet in since_keyframe:
            self._backlog.put(packet, may_drop=False)


def _read_on_opening(settings: Settings) -> object:
    source, recording = settings.source, settings.recording
    by_type = {"picamera": (source.hflip, source.vflip, recording.enabled), "url": recording.audio}
    return by_type.get(source.type)


def _played(settings: Settings) -> Iterable[Packet | Sound]:
    if settings.source.path is None:
        from stirwatch.camera.demo import Demo

        return Demo().packets()
    from stirwatch.camera.file import FileSource

    file = FileSource(settings.source.path, settings, with_sound=settings.recording.audio)
    rounds = itertools.count() if settings.source.loop else range(1)
    return (item for _ in rounds for item in file.packets())


def _pause(for_s: float, stopping: threading.Event) -> None:
    if for_s > 0.5:
        stopping.wait(for_s)
    elif for_s > 0:
        time.sleep(for_s)  # cheaper than a wait that can be ended
