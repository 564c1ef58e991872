"""Fills a storage folder with events, as months of running would."""

import io
import os
import time

import numpy as np

from stirwatch.model.bus import Bus
from stirwatch.model.clock import Clock
from stirwatch.model.records import Clip, MotionEnd, MotionStart, Snapshot, TrackPath
from stirwatch.model.video import Picture, Stream
from stirwatch.pictures.export import Exporter
from stirwatch.recording.encoder import Encoder
from stirwatch.recording.video_file import VideoFile
from stirwatch.storage.catalogue import database
from stirwatch.storage.catalogue.catalogue import Catalogue
from stirwatch.storage.layout import CATALOGUE, FOLDERS, EventFiles
from stirwatch.storage.log_files import log_path

_EVENTS_A_LOG_FILE = 500
_LINKS_A_FILE = 30_000


def stock(root, count, zones=("drive", "door", "garden"), every_s=300.0, until_s=None):
    """Events take the zones in turn. Their files are real, and linked to save time. Returns ids."""
    for name in FOLDERS:
        (root / name).mkdir(parents=True, exist_ok=True)
    samples, originals, lines, ids = _samples(), {}, [], []
    first_s = (until_s or time.time()) - count * every_s
    clock = Clock(lambda: first_s + clock.now_s())
    bus = Bus("stock", clock)
    bus.subscribe(lambda record: lines.append(record.line()))

    def store(path):
        file, kind = f"{root}/{path}", path[-3:]
        os.makedirs(file.rpartition("/")[0], exist_ok=True)  # noqa: PTH103
        if kind in originals:
            os.link(originals[kind], file)
        else:
            (root / path).write_bytes(samples[kind])
            originals[kind] = file
        return path

    for index in range(count):
        if index % _LINKS_A_FILE == 0:
            originals.clear()
        clock.advance(index * every_s)
        where = (zones[index % len(zones)],)
        tracks = (TrackPath(1, tuple((clock.now_s() + n, n / 10, 0.5) for n in range(8))),)
        start = bus.publish(MotionStart(zones=where, boxes=((0.1, 0.2, 0.1, 0.4),), area=0.04))
        event, files = start.event, EventFiles(start.event, start.time)
        ids.append(event)
        clock.advance(clock.now_s() + 2)
        bus.publish(MotionEnd(event=event, duration_s=2.0, zones=where, tracks=tracks))
        for moment in ("start", "peak"):
            path, mask = store(files.snapshot(moment)), store(files.mask(moment))
            bus.publish(Snapshot(event=event, moment=moment, path=path, mask=mask))
        size_bytes = len(samples["mp4"])
        bus.publish(
            Clip(event=event, path=store(files.clip(1)), duration_s=2.0, size_bytes=size_bytes)
        )
        if (index + 1) % _EVENTS_A_LOG_FILE == 0 or index + 1 == count:
            log_path(root / "events", bus.next_seq - len(lines)).write_bytes(b"".join(lines))
            lines.clear()
    database.create(root / CATALOGUE)
    catalogue = Catalogue(root, lambda: None)
    catalogue.catch_up(bus.next_seq - 1)
    catalogue.adopt({})
    return ids


def _samples():
    luma = np.tile(np.linspace(60, 200, 160).astype(np.uint8), (120, 1))
    picture = Exporter().picture(Picture("grey", (luma,)))
    clip = io.BytesIO()
    video = VideoFile(clip, Encoder(Stream("raw", 160, 120), 10, 23))
    for index in range(20):
        video.write(picture, index / 10)
    video.finish()
    mask = (luma > 150).astype(np.uint8) * 255
    return {"jpg": Exporter().jpeg(picture), "png": Exporter().png(mask), "mp4": clip.getvalue()}
