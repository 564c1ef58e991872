"""Builds the daemon's parts, hands each what it needs, starts them, and stops them in reverse."""

import asyncio
import ctypes
import logging
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from stirwatch.analysis.analyser import Analyser
from stirwatch.analysis.kernels import ready_kernels
from stirwatch.analysis.objects.labeller import Labeller
from stirwatch.analysis.rate_check import RateCheck
from stirwatch.analysis.sampling import Sampler
from stirwatch.analysis.schedule import SavedSwitch
from stirwatch.camera.camera import Camera
from stirwatch.camera.health.monitor import PictureMonitor
from stirwatch.model.arming import Arming
from stirwatch.model.bus import Bus
from stirwatch.model.clock import Clock
from stirwatch.model.errors import ConfigError, StirwatchError
from stirwatch.model.lifetime import Lifetime
from stirwatch.model.observation import Analysis
from stirwatch.model.problems import Problems
from stirwatch.model.records import Record
from stirwatch.model.sampling import Sample
from stirwatch.model.signals import Signal
from stirwatch.model.stats import Stats
from stirwatch.model.status import Status
from stirwatch.outputs.hooks.dispatcher import HookDispatcher
from stirwatch.outputs.socket.server import SocketServer
from stirwatch.outputs.web.listener import WebListener
from stirwatch.outputs.web.settings_file import SettingsFile
from stirwatch.recording.playable import playable_copy
from stirwatch.recording.recorder import Recorder
from stirwatch.recording.salvage import salvage
from stirwatch.recording.snapshots import Snapshots
from stirwatch.recording.transcoder import must_encode
from stirwatch.settings.loader import load_settings
from stirwatch.settings.reloading import reloaded
from stirwatch.settings.root import Settings
from stirwatch.settings.socket import SocketSettings
from stirwatch.storage.store import Store

if TYPE_CHECKING:
    from stirwatch.outputs.backup.backup import Backup

log = logging.getLogger(__name__)

_ANALYSIS_STOP_S = _RECORDER_STOP_S = 10.0
# One heap for all threads (M_ARENA_MAX), with frames in it (M_MMAP_THRESHOLD), that doesn't shrink
# at each free (M_TRIM_THRESHOLD).
_GLIBC_OPTIONS = (-8, 1), (-3, 32 << 20), (-1, 32 << 20)
_SCHEDULE_EVERY_S = 5.0  # not a sleep until the next edge, because the clock may be stepped
_TRIM_EVERY_S = 10.0
_BACKUP_CHECK_EVERY_S = 5.0


class _Configurable(Protocol):
    def reconfigure(self, settings: Settings) -> None: ...


_Part = TypeVar("_Part", bound=_Configurable)


class App:
    """No part is given the App itself."""

    def __init__(
        self, settings: Settings, config_path: Path | None = None, clock: Clock | None = None
    ) -> None:
        self.settings = settings
        self.clock = clock or Clock()
        self.bus = Bus(settings.camera, self.clock)
        self.problems, self.arming = Problems(self.bus), Arming(self.bus)
        self.stats, self.lifetime = Stats(), Lifetime()
        self._config_path = config_path
        self._configurable: list[_Configurable] = []
        self._exits = AsyncExitStack()
        self._reloading: Signal[bool] = Signal()  # before the file is read, and after
        self._started_s = time.monotonic()
        self.analyser = self._part(Analyser(settings, self.bus, self.arming, self.stats))
        self.store = self._part(
            Store(settings, self.bus, self.problems, self.stats, self.lifetime, salvage)
        )
        self._recorder = self._part(
            Recorder(settings, self.store, self.clock, self.arming, self.stats)
        )
        self._camera = self._part(
            Camera(
                settings,
                self.clock,
                self.problems,
                self.stats,
                self._recorder,
                self.analyser.next_look_s,
                lambda: self.analyser.progress.state != "motion",
            )
        )
        self._web: WebListener | None = None
        self._backup: Backup | None = None

    async def run(self, on_started: Callable[[], object] = lambda: None) -> int:
        """Until a signal, the end of a file, or a vital failure. Returns the exit status."""
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()
        loop.add_signal_handler(signal.SIGTERM, self.lifetime.stop)
        loop.add_signal_handler(signal.SIGINT, self.lifetime.stop)
        loop.add_signal_handler(signal.SIGHUP, self.reload)
        async with self._exits:
            wake = self.lifetime.stop_requested.subscribe(
                lambda _: loop.call_soon_threadsafe(stopping.set)
            )
            self._exits.callback(wake)
            self._return_memory()
            # These outlast storage, whose first and last records they carry.
            socket = self._start_socket()
            self._start_hooks()
            connect_mqtt = self._start_mqtt()
            self._start_storage()
            self._start_schedule()
            self._start_objects_and_snapshots()
            connect_mqtt()
            await self._listen(socket)
            self._start_systemd()
            self._start_web()
            on_started()
            self._start_recording()
            self._start_analysis()
            await stopping.wait()
        return self.lifetime.exit_status

    def status(self) -> Status:
        progress = self.analyser.progress
        video = self._camera.video(lambda stream: must_encode(stream, self.settings))
        counts, drops, stages_s = self.stats.totals()
        return Status(
            camera=self.settings.camera,
            state=progress.state,
            armed=self.arming.armed,
            event=progress.event,
            problems=self.problems.standing(),
            uptime_s=round(time.monotonic() - self._started_s, 1),
            size=video.size if video else None,
            analysis_size=video.analysis_size if video else None,
            fps=video.fps if video else 0.0,
            analysis_fps=video.analysis_fps if video else 0.0,
            video=video,
            cpu_s=round(time.process_time(), 3),
            last_seq=self.bus.next_seq - 1,
            counts=counts,
            drops=drops,
            stages_s=stages_s,
            storage=self.store.usage(),
            web_url=self._web.url if self._web else None,
            backup=self._backup.status() if self._backup else None,
        )

    def reload(self) -> None:
        """Read the configuration again. If it is refused, the old settings stay in force."""
        self._reloading.send(True)
        try:
            if self._config_path:
                self._apply(load_settings(self._config_path))
                log.info("reloaded %s", self._config_path)
        except ConfigError as error:
            self.problems.clear("config_refused", "read again")  # so that each refusal is a record
            mistakes = "; ".join(str(error).splitlines())
            self.problems.report("config_refused", f"the old settings stay in force: {mistakes}")
        self._reloading.send(False)

    def _apply(self, wanted: Settings) -> None:
        self.settings, waiting = reloaded(self.settings, wanted)
        for part in self._configurable:
            part.reconfigure(self.settings)
        self.problems.clear("config_refused")
        self.stats.count("reloads")
        if waiting:
            self.problems.report(
                "restart_needed", f"restart to apply changes to {', '.join(waiting)}"
            )
        else:
            self.problems.clear("restart_needed")

    def _part(self, part: _Part) -> _Part:
        self._configurable.append(part)
        return part

    def _hear_on_loop(self, listener: Callable[[Record], object]) -> None:
        loop = asyncio.get_running_loop()
        self._exits.push_async_callback(asyncio.sleep, 0)  # for the records on their way
        self._exits.callback(
            self.bus.subscribe(lambda record: loop.call_soon_threadsafe(listener, record))
        )

    def _every(self, period_s: float, chore: Callable[[], object]) -> None:
        async def repeat() -> None:
            while True:
                await asyncio.sleep(period_s)
                asyncio.get_running_loop().call_soon(chore)  # one that fails is tried again

        self._exits.callback(asyncio.create_task(repeat()).cancel)

    def _start_socket(self) -> SocketServer:
        server = SocketServer(
            self.settings,
            self.bus,
            self.store,
            self.arming,
            self.stats,
            self.analyser.watched,
            self.status,
            self._sample,
        )
        self._exits.push_async_callback(server.close)
        return self._part(server)

    async def _sample(self, duration_s: float) -> Sample:
        sampler = Sampler(self.settings, lambda: self.analyser.segmenter.z_values())
        return await sampler.listen(self.analyser.analysed, duration_s)

    async def _listen(self, server: SocketServer) -> None:
        try:
            await server.listen(self.settings.socket.path)
        except StirwatchError as error:
            if self.settings.socket != SocketSettings():
                raise
            # Nobody asked for this path, so it is no reason to leave a second camera unwatched.
            self.problems.report("socket_unavailable", str(error))

    def _start_hooks(self) -> None:
        hooks = self._part(HookDispatcher(self.problems, self.stats, self._page_url))
        hooks.reconfigure(self.settings)
        self._exits.push_async_callback(hooks.close)
        self._hear_on_loop(hooks.on_record)

    def _page_url(self) -> str:
        return self.settings.web.public_url or (self._web and self._web.url) or ""

    def _start_mqtt(self) -> Callable[[], None]:
        """Returns the function that connects it."""
        if not self.settings.mqtt:
            return lambda: None
        from stirwatch.outputs.mqtt.publisher import MqttPublisher

        mqtt = self._part(MqttPublisher(self.settings, self.arming, self.problems, self.stats))
        mqtt.reconfigure(self.settings)
        self._exits.push_async_callback(mqtt.close)
        self._hear_on_loop(mqtt.on_record)
        return mqtt.connect

    def _start_storage(self) -> None:
        self.store.open()
        self._start_backup()  # before storage removes anything, and until after its last clip
        self.store.start()
        self._exits.callback(self.store.close)

    def _start_objects_and_snapshots(self) -> None:
        settings, analyser, bus, stats = self.settings, self.analyser, self.bus, self.stats
        labeller = self._part(Labeller(settings, analyser, bus, self.arming, stats, self.problems))
        self._exits.callback(labeller.close)
        snapshots = self._part(Snapshots(settings, self.store.save_snapshot, self.clock, stats))
        self._exits.callback(snapshots.close)
        analyser.highlights.subscribe(snapshots.on_highlight)
        analyser.analysed.subscribe(snapshots.on_analysis)
        bus.subscribe(snapshots.on_record)

    def _start_backup(self) -> None:
        if self.settings.backup.to:
            from stirwatch.outputs.backup.backup import Backup

            backup = Backup(self.settings, self.store, self.bus, self.problems, self.stats)
            self._backup = backup
            backup.start()
            self._exits.push_async_callback(asyncio.to_thread, backup.close)
            self._every(_BACKUP_CHECK_EVERY_S, backup.check_health)

    def _start_schedule(self) -> None:
        switch = self._part(SavedSwitch(self.settings, self.arming, self.clock, self.store))
        self._hear_on_loop(switch.on_record)
        self.store.announce_downtime(self.arming.armed)
        switch.follow_schedule()
        self._every(_SCHEDULE_EVERY_S, switch.follow_schedule)

    def _start_systemd(self) -> None:
        if logs_to_journal():
            from stirwatch.outputs.systemd import log_record

            self._hear_on_loop(log_record)  # a busy journal makes its sender wait
        if "NOTIFY_SOCKET" in os.environ:
            if find_spec("systemd") is None:
                raise ConfigError("running under systemd needs: sudo apt install python3-systemd")
            from stirwatch.outputs.systemd import Notifier

            notifier = Notifier(self.analyser.progress, self.status)
            self._reloading.subscribe(
                lambda begins: notifier.reloading() if begins else notifier.reloaded()
            )
            self.lifetime.stop_requested.subscribe(lambda _: notifier.stopping())
            self._exits.callback(asyncio.create_task(notifier.run()).cancel)

    def _start_web(self) -> None:
        if self.settings.web.enabled:
            self._web = self._part(
                WebListener(
                    self.settings,
                    SettingsFile(self._config_path, self.reload),
                    self.store,
                    self.store.removing,
                    playable_copy,
                    self.arming,
                    self.problems,
                    self.stats,
                    self.analyser.watched,
                    self.status,
                )
            )
            self._exits.push_async_callback(self._web.close)

    def _return_memory(self) -> None:
        """Freed frames' memory is reused, and only now and then given back, holes and all."""
        libc = ctypes.CDLL(None)
        if hasattr(libc, "malloc_trim"):
            for option, value in _GLIBC_OPTIONS:
                libc.mallopt(option, value)
            self._every(_TRIM_EVERY_S, lambda: libc.malloc_trim(0))

    def _start_recording(self) -> None:
        recorder = self._recorder
        self.analyser.spans.subscribe(recorder.keep)
        self.analyser.analysed.subscribe(lambda analysis: recorder.hold(analysis.undecided_from_s))
        thread = self.lifetime.start_vital("recorder", recorder.run)
        self._exits.callback(thread.join, _RECORDER_STOP_S)
        self._exits.callback(recorder.stop)

    def _start_analysis(self) -> None:
        analyser, camera, lifetime = self.analyser, self._camera, self.lifetime
        progress, monitor = analyser.progress, PictureMonitor(self.problems)

        def check_picture(analysis: Analysis) -> None:
            seen, health = analysis.observation, self.settings.health
            if monitor.observe(analysis.picture, seen.offset_s, health, is_quiet=seen.result.quiet):
                analyser.relearn()

        def analyse() -> None:
            ready_kernels()  # a first start compiles: not while a camera's frames queue up
            try:
                for item in camera.frames():
                    analyser.add(item)
                    progress.advanced_at_s = time.monotonic()
            finally:
                analyser.finish()
            lifetime.stop()

        async def stop() -> None:
            camera.stop()
            # Before the first frame there is nothing to finish, and compiling can't be hurried.
            has_begun = progress.state != "starting"
            await asyncio.to_thread(thread.join, _ANALYSIS_STOP_S if has_begun else 1.0)
            if thread.is_alive() and has_begun:
                log.error("analysis did not stop within %.0f s", _ANALYSIS_STOP_S)
                lifetime.stop(1)

        analyser.analysed.subscribe(check_picture)
        analyser.analysed.subscribe(RateCheck(self.problems).on_analysis)
        thread = lifetime.start_vital("analysis", analyse)
        self._exits.push_async_callback(stop)


def logs_to_journal() -> bool:
    # A terminal started by systemd inherits the variable, so it has to name our own stderr.
    stderr = os.fstat(sys.stderr.fileno())
    ours = os.environ.get("JOURNAL_STREAM") == f"{stderr.st_dev}:{stderr.st_ino}"
    return ours and find_spec("systemd") is not None
