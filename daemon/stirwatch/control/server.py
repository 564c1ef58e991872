"""Accepts clients and answers their requests."""

import asyncio
from contextlib import suppress
from pathlib import Path

from stirwatch.control import protocol
from stirwatch.control.binding import bind
from stirwatch.control.connection import Connection
from stirwatch.control.feeds import MaskFeed, RecordFeed
from stirwatch.control.protocol import MAX_REQUEST_BYTES, RefusedError, message, parse_request
from stirwatch.hub import Hub

MAX_CLIENTS = 128
# Live records wait this long for a first request, so that they don't come ahead of a replay.
_GREETING_S = 0.1


class SocketServer:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._records = RecordFeed(hub)
        self._masks = MaskFeed(hub)
        self._tasks: set[asyncio.Task[None]] = set()
        self._listening: tuple[asyncio.Server, Path] | None = None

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
            self._hub.stats.drop("socket_clients")
            writer.write(message("reply", ok=False, error=f"over {MAX_CLIENTS} clients"))
            writer.close()
            return
        task = asyncio.create_task(self._serve(Connection(reader, writer, self._hub.stats)))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, client: Connection) -> None:
        client.next_seq = self._hub.bus.next_seq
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
            fields = self._obey(client, request)
        except RefusedError as error:
            client.send(message("reply", ok=False, error=str(error)))
            return
        client.send(message("reply", ok=True, cmd=request.cmd, **fields))
        if isinstance(request, protocol.Replay):
            await self._records.replay(client, request.from_seq)

    def _obey(self, client: Connection, request: protocol.Request) -> dict[str, object]:
        hub = self._hub
        match request:
            case protocol.Status():
                return {"status": hub.status()}
            case protocol.Arm() | protocol.Disarm():
                hub.arming.set(isinstance(request, protocol.Arm), "socket")
                return {"armed": hub.arming.armed}
            case protocol.Trigger(label, duration_s):
                if not hub.arming.armed:
                    raise RefusedError("the camera is disarmed")
                if hub.progress.state == "no_camera":
                    raise RefusedError("the camera is sending no pictures")
                hub.arming.trigger(label, duration_s)
            case protocol.Masks(on):
                self._masks.set(client, on)
        return {}
