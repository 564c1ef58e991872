"""The real recorder and storage on a real file system, fed by the test instead of by a camera."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np

from stirwatch.model.observation import Analysis, Highlight
from stirwatch.model.records import MotionEnd, MotionStart
from stirwatch.model.video import Frame, Gap, Picture, Stream
from stirwatch.recording.encoder import Encoder
from stirwatch.recording.recorder import Recorder
from stirwatch.recording.salvage import salvage
from stirwatch.storage.log_files import read_lines
from stirwatch.storage.snapshots import Snapshots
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
        self.stream = Stream(*size, fps, *size, has_packets=path == "packets")
        self._camera = Encoder(self.stream, 15 if noise else 25) if path == "packets" else None
        self._noise, self._random = noise, np.random.default_rng(0)
        self._drawn = self._recorder = None

    def __enter__(self):
        self.store = Store(
            self.settings, self.bus, self.problems, self.stats, self.lifetime, salvage
        )
        self.store.open()
        self.store.start()
        self.callback(self.store.close)
        self._snapshots = Snapshots(self.settings, self.store, self.clock)
        self._recorder = Recorder(self.settings, self.store, self.clock, self.stats, self.lifetime)
        self.callback(self._recorder.close)
        self.bus.subscribe(self._snapshots.on_record)
        self.bus.subscribe(self._recorder.on_record)
        return self

    @property
    def now_s(self):
        return (self.index - 1) / self.fps

    def feed(self, seconds, *, wait=True):
        """With `wait`, the encoder and the disk keep up, as they would with a real-time camera."""
        for _ in range(round(seconds * self.fps)):
            self.clock.advance(self.index / self.fps)
            self._drawn = self._draw()
            self._recorder.on_frame(self._drawn)
            self.index += 1
            if wait:
                self._let_encoder_catch_up()

    def lose_camera(self):
        self._recorder.on_frame(Gap(self.now_s))

    def start(self, ago_s=0.0, zones=("picture",)):
        event = self.bus.publish(MotionStart(offset_s=self.now_s - ago_s, zones=zones)).event
        self._started = self.now_s - ago_s, zones
        self.highlight("start", event)
        self._let_encoder_catch_up()
        return event

    def highlight(self, moment, event):
        mask = np.full((self.stream.height, self.stream.width), 255, np.uint8)
        seen = SimpleNamespace(result=SimpleNamespace(mask=mask))
        analysis = Analysis(self._drawn, self._drawn.full(), seen, event, None)
        self._snapshots.on_highlight(Highlight(moment, event, analysis))

    def end(self, event, ago_s=0.0):
        (start_s, zones), end_s = self._started, self.now_s - ago_s
        end = MotionEnd(event=event, offset_s=end_s, duration_s=end_s - start_s, zones=zones)
        self.bus.publish(end)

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

    def waiting_frames(self):
        path = self._recorder._path
        return len(path._ring.frames) if getattr(path, "_encoding_now", False) else 0

    def _let_encoder_catch_up(self):
        if self.waiting_frames() > 3:
            wait_until(lambda: self.waiting_frames() <= 1)

    def _draw(self):
        width, height, offset_s = self.stream.width, self.stream.height, self.index / self.fps
        luma = np.full((height, width), 120, np.uint8)
        if self._noise:
            luma += self._random.integers(0, self._noise, luma.shape, np.uint8)
        chroma = np.full((height // 2, width // 2), 100, np.uint8)
        picture = Picture("i420", (number(luma, self.index), chroma, chroma))
        packets = ()
        if self._camera:
            self._camera.load(picture)
            packets = (self._camera.encode(offset_s),)
        return Frame(self.stream, offset_s, lambda: picture, lambda: picture, packets)


def logged(root):
    return [json.loads(line) for _, line in read_lines(root / "events", 0)]


def stored_files(root):
    """Of events, relative to the root."""
    files = (path for kind in ("clips", "masks", "snapshots") for path in (root / kind).rglob("*"))
    return {str(path.relative_to(root)) for path in files if path.is_file()}


def named_files(records):
    return {record[key] for record in records for key in ("path", "mask") if key in record}
