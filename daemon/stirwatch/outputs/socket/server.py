"""Accepts clients and answers their requests."""

import asyncio
import errno
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from stirwatch.model.archive import Archive, ChangeRefusedError
from stirwatch.model.arming import Arming
from stirwatch.model.bus import Bus
from stirwatch.model.errors import StirwatchError
from stirwatch.model.observation import Analysis
from stirwatch.model.sampling import Sample
from stirwatch.model.signals import Signal
from stirwatch.model.stats import Stats
from stirwatch.model.status import Status
from stirwatch.outputs.disk_reads import on_disk
from stirwatch.outputs.socket import protocol
from stirwatch.outputs.socket.connection import Connection
from stirwatch.outputs.socket.feeds import MaskFeed, RecordFeed
from stirwatch.outputs.socket.protocol import (
    MAX_REQUEST_BYTES,
    RefusedError,
    message,
    parse_request,
)
from stirwatch.settings.root import Settings

MAX_CLIENTS = 128
_MODE = 0o660
# Live records wait this long for a first request, so that they don't come ahead of a replay.
_GREETING_S = 0.1


class SocketServer:
    def __init__(
        self,
        settings: Settings,
        bus: Bus,
        archive: Archive,
        arming: Arming,
        stats: Stats,
        watched: Signal[Analysis],
        status: Callable[[], Status],
        sample: Callable[[float], Awaitable[Sample]],
    ) -> None:
        self._archive, self._sample = archive, sample
        self._bus, self._arming, self._stats, self._status = bus, arming, stats, status
        self._records = RecordFeed(bus, archive)
        self._masks = MaskFeed(settings, watched, stats)
        self._tasks: set[asyncio.Task[None]] = set()
        self._listening: tuple[asyncio.Server, Path] | None = None

    def reconfigure(self, settings: Settings) -> None:
        self._masks.reconfigure(settings)

    async def listen(self, path: Path) -> None:
        server = await asyncio.start_unix_server(
            self._accept, sock=bind(path), limit=MAX_REQUEST_BYTES
        )
        self._listening = server, path

    async def close(self) -> None:
        self._records.close()
        if self._listening:
            server, path = self._listening
            server.close()
            path.unlink(missing_ok=True)
        await asyncio.sleep(0)  # the last records are still on their way to the loop
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._tasks) >= MAX_CLIENTS:
            self._stats.drop("socket_clients")
            writer.write(message("reply", ok=False, error=f"over {MAX_CLIENTS} clients"))
            writer.close()
            return
        task = asyncio.create_task(self._serve(Connection(reader, writer, self._stats)))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, client: Connection) -> None:
        client.next_seq = self._bus.next_seq
        self._records.clients.add(client)
        greeting = asyncio.get_running_loop().call_later(_GREETING_S, self._records.go_live, client)
        try:
            with suppress(OSError):
                while line := await client.read_line():
                    if line.strip():
                        greeting.cancel()
                        await self._answer(client, line)
                        self._records.go_live(client)
                await client.wait_for_hang_up()
        except RefusedError as error:
            client.send(message("reply", ok=False, error=str(error)))
        finally:
            if not greeting.cancelled():
                greeting.cancel()
                self._records.go_live(client)
            self._records.clients.discard(client)
            self._masks.set(client, False)
            await client.close()

    async def _answer(self, client: Connection, line: bytes) -> None:
        try:
            request = parse_request(line)
            fields = await self._obey(client, request)
        except RefusedError as error:
            client.send(message("reply", ok=False, error=str(error)))
            return
        client.send(message("reply", ok=True, cmd=request.cmd, **fields))
        if isinstance(request, protocol.Replay):
            await self._records.replay(client, request.from_seq)

    async def _obey(self, client: Connection, request: protocol.Request) -> dict[str, object]:
        match request:
            case protocol.Status():
                return {"status": self._status()}
            case protocol.Arm() | protocol.Disarm():
                self._arming.set(isinstance(request, protocol.Arm), "socket")
                return {"armed": self._arming.armed}
            case protocol.Trigger(label, duration_s):
                if not self._arming.armed:
                    raise RefusedError("the camera is disarmed")
                if self._status().state == "no_camera":
                    raise RefusedError("the camera is sending no pictures")
                self._arming.trigger(label, duration_s)
            case protocol.Sample(duration_s):
                return {"sample": await self._sample(duration_s)}
            case protocol.Masks(on):
                self._masks.set(client, on)
            case protocol.Keep(event, kept):
                await _change(lambda by: self._archive.keep(event, kept, by))
                return {"event": event, "kept": kept}
            case protocol.Delete(event):
                await _change(lambda by: self._archive.delete(event, by))
                return {"event": event}
        return {}


async def _change(change: Callable[[str], None]) -> None:
    try:
        await on_disk(change, "socket")
    except ChangeRefusedError as error:
        raise RefusedError(str(error)) from None
    except OSError as error:
        raise RefusedError(f"storage is failing: {error.strerror}") from None


def bind(path: Path) -> socket.socket:
    """Takes over a dead daemon's socket file, but never a live one's or any other file."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        path.parent.mkdir(mode=0o750, parents=True, exist_ok=True)
        if path.is_socket() and not _is_answered(path):
            path.unlink()
        listener.bind(str(path))
        path.chmod(_MODE)  # nobody can connect before listen()
    except OSError as error:
        listener.close()
        cause = error.strerror or "the path is over the system's limit of 107 bytes"
        if error.errno == errno.EADDRINUSE:
            cause = "another daemon is using it" if path.is_socket() else "it is not a socket"
        raise StirwatchError(f"can't listen on {path}: {cause}; change socket.path") from None
    return listener


def _is_answered(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(str(path)) != errno.ECONNREFUSED
