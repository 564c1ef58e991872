"""The real recorder and storage on a real file system, fed by the test instead of by a camera."""

import itertools
import json
from contextlib import ExitStack
from types import SimpleNamespace

import av
import numpy as np
from msgspec.structs import replace

from stirwatch.model.observation import Analysis, Highlight
from stirwatch.model.records import Activity, MotionEnd, MotionStart
from stirwatch.model.spans import Doubt, Span
from stirwatch.model.video import Frame, Packet, Picture, Stream
from stirwatch.pictures.conversion import picture_of
from stirwatch.pictures.planar import copy_pixels
from stirwatch.recording.encoder import Encoder
from stirwatch.recording.recorder import Recorder
from stirwatch.recording.salvage import salvage
from stirwatch.recording.snapshots import Snapshots
from stirwatch.settings.loader import parse_settings
from stirwatch.storage.log_files import read_lines
from stirwatch.storage.store import Store
from tests.recording.numbered import number
from tests.support.parts import Parts
from tests.support.waiting import wait_until

PATHS = ("packets", "raw")


class Rig(Parts, ExitStack):
    """A context manager, which is one run of the daemon. `noise` makes the video large."""

    def __init__(self, root, path="packets", *, fps=10, size=(160, 128), noise=0, **config):
        config["storage"] = {"dir": str(root), **config.get("storage", {})}
        config.setdefault("socket", {"path": f"{root}.sock"})
        self.root, self.fps, self.index = root, fps, 0
        super().__init__(json.dumps({"camera": "test", **config}))
        self.records = []
        self.bus.subscribe(lambda record: self.records.append(json.loads(record.line())))
        self.stream = Stream("raw", *size)
        self._camera = Encoder(self.stream, fps, 15 if noise else 25) if path == "packets" else None
        self._noise, self._random = noise, np.random.default_rng(0)
        self._drawn = self._span = self._thread = None
        self._spans = itertools.count()

    def __enter__(self):
        self.store = Store(
            self.settings, self.bus, self.problems, self.stats, self.lifetime, salvage
        )
        self.store.open()
        self.store.start()
        self.callback(self.store.close)
        self._snapshots = Snapshots(self.settings, self.store.save_snapshot, self.clock, self.stats)
        self.callback(self._snapshots.close)
        self.recorder = Recorder(self.settings, self.store, self.clock, self.arming, self.stats)
        self.callback(self._finish_clips)
        self.bus.subscribe(self._snapshots.on_record)
        return self

    @property
    def now_s(self):
        return (self.index - 1) / self.fps

    def record_in_background(self):
        """As the daemon does. Otherwise the recorder works after each frame, and keeps up."""
        self._thread = self.lifetime.start_vital("recorder", self.recorder.run)

    def feed(self, seconds):
        for _ in range(round(seconds * self.fps)):
            self.clock.advance(self.index / self.fps)
            self.recorder.add(self._draw())
            self.index += 1
            if self._span and self._is_occupied:
                self._keep(until_s=self.now_s)
            self.recorder.hold(self.now_s)
            self._work()

    def lose_camera(self):
        self.recorder.end_stream(is_sub=False)
        self._work()

    def doubt(self):
        """Opens a span that has no owner yet."""
        self._span, self._is_occupied = Span(next(self._spans), self.now_s, self.now_s), True
        self._keep()

    def start(self, ago_s=0.0, zones=("picture",)):
        event = self.bus.publish(MotionStart(offset_s=self.now_s - ago_s, zones=zones)).event
        self._started = self.now_s - ago_s, zones
        self._span = self._span or Span(next(self._spans), self.now_s - ago_s, self.now_s)
        self._is_occupied = True
        self._keep(owner=event)
        self.highlight("start", event)
        self._work()
        return event

    def leave(self):
        """The view is empty from now on, though the event is still open."""
        self._is_occupied = False

    def come_back(self):
        self._is_occupied = True

    def close_span(self, **changes):
        self._keep(is_open=False, **changes)
        self._span = None

    def activity(self, seconds=2.0):
        """A whole stretch of activity, with its post-roll."""
        self.doubt()
        record = Activity(reason="test", offset_s=self.now_s, duration_s=seconds)
        self.feed(seconds)
        self.close_span(owner=Doubt(record, self._drawn))
        self.feed(self.settings.recording.post_roll_s + 0.5)

    def reconfigure(self, **config):
        self.settings = parse_settings(json.dumps({"camera": "test", **config}))
        self.recorder.reconfigure(self.settings)

    def highlight(self, moment, event):
        mask = np.full((self.stream.height, self.stream.width), 255, np.uint8)
        seen = SimpleNamespace(offset_s=self.now_s, sightings=(), result=SimpleNamespace(mask=mask))
        analysis = Analysis(self._drawn, self._drawn.full(), seen, event, None)
        self._snapshots.on_highlight(Highlight(moment, event, analysis))
        self._snapshots.wait()

    def end(self, event):
        (start_s, zones), end_s = self._started, self._span.until_s
        self.bus.publish(
            MotionEnd(event=event, offset_s=end_s, duration_s=end_s - start_s, zones=zones)
        )
        self._snapshots.wait()
        self.close_span()

    def event(self, seconds=2.0, *, wait=True):
        """A whole event, with its post-roll."""
        event = self.start()
        self.feed(seconds)
        self.end(event)
        self.feed(self.settings.recording.post_roll_s + 0.5)
        if wait:
            self.wait_for("clip", event=event, interrupted=False)
            self.settle()
        return event

    def settle(self):
        """Until everything so far is on disk and in the catalogue."""
        store = self.store
        wait_until(lambda: not store._jobs and store._disk.catalogue.seq == self.bus.next_seq - 1)

    def find(self, type, **fields):
        wanted = {"type": type, **fields}.items()
        return [record for record in self.records if wanted <= record.items()]

    def wait_for(self, type, **fields):
        wait_until(lambda: self.find(type, **fields) or self.lifetime.exit_status, 30, type)
        return self.find(type, **fields)[0]

    def _keep(self, **changes):
        self._span = replace(self._span, **changes)
        self.recorder.keep(self._span)

    def _work(self):
        if not self._thread:
            self.recorder.work()

    def _finish_clips(self):
        self.recorder.stop()
        self._thread.join() if self._thread else self.recorder.work()

    def _draw(self):
        width, height, offset_s = self.stream.width, self.stream.height, self.index / self.fps
        luma = np.full((height, width), 120, np.uint8)
        if self._noise:
            luma += self._random.integers(0, self._noise, luma.shape, np.uint8)
        chroma = np.full((height // 2, width // 2), 100, np.uint8)
        picture = Picture("i420", (number(luma, self.index), chroma, chroma))
        self._drawn = Frame(offset_s, lambda: picture, lambda: picture)
        if self._camera:
            self._camera.load(picture)
            return self._camera.encode(offset_s)
        raw = av.VideoFrame(width, height, "yuv420p")
        copy_pixels(picture, picture_of(raw))
        return Packet(self.stream, self.index, offset_s, True, raw)


def logged(root):
    return [json.loads(line) for _, line in read_lines(root / "events", 0)]


def stored_files(root):
    """Of events, relative to the root."""
    files = (path for kind in ("clips", "masks", "snapshots") for path in (root / kind).rglob("*"))
    return {str(path.relative_to(root)) for path in files if path.is_file()}


def named_files(records):
    return {record[key] for record in records for key in ("path", "mask") if key in record}
