"""One client's two directions, with their limits. Nothing here waits for the client."""

import asyncio
import select
import time

from stirwatch.model.stats import Stats
from stirwatch.outputs.socket.protocol import MAX_REQUEST_BYTES, RefusedError

MAX_UNREAD_BYTES = 1_000_000
REQUESTS_PER_S = 20
REQUEST_BURST = 100
_DRAIN_TIMEOUT_S = 10.0


class Connection:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, stats: Stats
    ) -> None:
        self.is_live = False  # records are sent as they happen; not so during a replay
        self.next_seq = 0  # the first record that it hasn't been sent
        self._reader = reader
        self._writer = writer
        self._stats = stats
        self._allowance = float(REQUEST_BURST)
        self._allowance_at_s = time.monotonic()

    def send(self, line: bytes) -> None:
        if self._writer.is_closing():
            return
        if self._writer.transport.get_write_buffer_size() > MAX_UNREAD_BYTES:
            self._drop()
        else:
            self._writer.write(line)

    def send_record(self, seq: int, line: bytes) -> None:
        if seq >= self.next_seq:
            self.next_seq = seq + 1
            self.send(line)

    async def drain(self) -> None:
        """Lets a replay go at the reader's pace. Raises ConnectionError if it has gone."""
        try:
            # Not wait_for, which on Python 3.11 can swallow the cancellation that ends a client.
            async with asyncio.timeout(_DRAIN_TIMEOUT_S):
                await self._writer.drain()
        except TimeoutError:
            self._drop()
            raise ConnectionError from None

    async def read_line(self) -> bytes:
        """Empty at the end. Raises RefusedError past a limit."""
        try:
            line = await self._reader.readline()
        except ValueError:
            raise RefusedError(f"a request may be {MAX_REQUEST_BYTES} bytes at most") from None
        now_s = time.monotonic()
        earned = (now_s - self._allowance_at_s) * REQUESTS_PER_S
        self._allowance = min(self._allowance + earned, REQUEST_BURST) - 1
        self._allowance_at_s = now_s
        if line and self._allowance < 0:
            raise RefusedError(f"over the limit of {REQUESTS_PER_S} requests a second")
        return line

    async def wait_for_hang_up(self) -> None:
        """`echo ... | nc -U` has stopped sending, but still listens."""
        poller = select.poll()
        if not self._writer.is_closing():
            poller.register(self._writer.get_extra_info("socket").fileno(), select.POLLHUP)
        while not self._writer.is_closing() and not poller.poll(0):
            await asyncio.sleep(0.5)

    async def close(self) -> None:
        """Gives the client a moment to read what is left."""
        self._writer.close()
        try:
            async with asyncio.timeout(1.0):
                await self._writer.wait_closed()
        except OSError:
            pass
        finally:
            self._writer.transport.abort()

    def _drop(self) -> None:
        self._stats.drop("socket_clients")
        self._writer.transport.abort()
