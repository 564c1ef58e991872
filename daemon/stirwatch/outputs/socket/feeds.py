"""What flows to clients unasked. Both feeds hop from the sender's thread to the loop."""

import asyncio
import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import numpy as np

from stirwatch.model.archive import Archive
from stirwatch.model.bus import Bus
from stirwatch.model.observation import Analysis, Observation
from stirwatch.model.records import Record
from stirwatch.model.signals import Signal
from stirwatch.model.stats import Stats
from stirwatch.model.video import Plane
from stirwatch.outputs.disk_reads import on_disk
from stirwatch.outputs.socket.connection import Connection
from stirwatch.outputs.socket.protocol import message
from stirwatch.pictures.export import Exporter
from stirwatch.settings.root import Settings

_RECENT_RECORDS = 256  # covers those that the log hasn't taken yet
_REPLAY_BATCH = 50
_MAX_WAITING_MASKS = 8


class _Numbered(msgspec.Struct):
    seq: int


class RecordFeed:
    def __init__(self, bus: Bus, archive: Archive) -> None:
        self.clients: set[Connection] = set()
        self._archive = archive
        self._recent: deque[tuple[int, bytes]] = deque(maxlen=_RECENT_RECORDS)
        loop = asyncio.get_running_loop()
        self.close = bus.subscribe(lambda record: loop.call_soon_threadsafe(self._send, record))

    def go_live(self, client: Connection) -> None:
        if not client.is_live:
            for seq, line in self._recent:
                client.send_record(seq, line)
            client.is_live = True

    async def replay(self, client: Connection, from_seq: int) -> None:
        """The stored records, then the live ones, with none missed or repeated in between."""
        client.is_live, client.next_seq = False, min(from_seq, client.next_seq)
        reached_seq = None
        # The log grows while it is read: go round again until it has nothing newer.
        while self._needs_log(client) and reached_seq != client.next_seq:
            reached_seq = client.next_seq
            await self._send_stored(client, self._archive.lines_from(reached_seq))
        self.go_live(client)

    async def _send_stored(self, client: Connection, lines: Iterator[bytes]) -> None:
        while batch := await on_disk(list, itertools.islice(lines, _REPLAY_BATCH)):
            for line in batch:
                client.send_record(msgspec.json.decode(line, type=_Numbered).seq, line)
                await client.drain()

    def _needs_log(self, client: Connection) -> bool:
        return not self._recent or client.next_seq < self._recent[0][0]

    def _send(self, record: Record) -> None:
        line = record.line()
        self._recent.append((record.seq, line))
        for client in self.clients:
            if client.is_live:
                client.send_record(record.seq, line)


class MaskFeed:
    """Listens to the Analyser only while some client wants masks."""

    def __init__(self, settings: Settings, watched: Signal[Analysis], stats: Stats) -> None:
        self._settings, self._watched, self._stats = settings, watched, stats
        self._loop = asyncio.get_running_loop()
        self._clients: set[Connection] = set()
        self._room = threading.Semaphore(_MAX_WAITING_MASKS)
        self._unsubscribe: Callable[[], None] | None = None

    def reconfigure(self, settings: Settings) -> None:
        self._settings = settings

    def set(self, client: Connection, on: bool) -> None:
        (self._clients.add if on else self._clients.discard)(client)
        if self._clients and not self._unsubscribe:
            self._unsubscribe = self._watched.subscribe(self._enqueue)
        elif not self._clients and self._unsubscribe:
            self._unsubscribe()
            self._unsubscribe = None

    def _enqueue(self, analysis: Analysis) -> None:
        if self._room.acquire(blocking=False):
            self._loop.call_soon_threadsafe(self._send, analysis.observation, analysis.event)
        else:
            self._stats.drop("socket_masks")

    def _send(self, observation: Observation, event: int | None) -> None:
        self._room.release()
        line = message(
            "mask",
            camera=self._settings.camera,
            offset_s=round(observation.offset_s, 3),
            event=event,
            mask=coco_rle(Exporter.of(self._settings).mask(observation.result.mask)),
        )
        for client in self._clients:
            client.send(line)


def coco_rle(mask: Plane) -> dict[str, Any]:
    """COCO's uncompressed form: run lengths down the columns, starting with background."""
    pixels = mask.ravel(order="F")
    edges = np.flatnonzero(pixels[1:] != pixels[:-1]) + 1
    counts = np.diff(edges, prepend=0, append=pixels.size).tolist()
    return {"size": list(mask.shape), "counts": [0, *counts] if pixels[0] else counts}
