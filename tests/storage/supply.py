"""Storage by itself, given the bytes that the real recorder once wrote for a three-second clip."""

import io
import json
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest.mock import patch

from PIL import Image

from stirwatch.model.clips import ActivityDraft
from stirwatch.model.clock import rfc3339
from stirwatch.model.records import Activity, MotionEnd, MotionStart, Segment, Snapshot
from stirwatch.recording.salvage import salvage
from stirwatch.storage.jobs import ClipJob
from stirwatch.storage.store import Store
from tests.recording.rig import Rig
from tests.support.parts import Parts
from tests.support.waiting import wait_until

_SHORT = {"pre_roll": "1s", "post_roll": "0s"}


@cache
def video():
    """Its fragments, and its ending. It is about 100 kB."""
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(ClipJob, "append", autospec=True, side_effect=ClipJob.append) as append,
        patch.object(ClipJob, "finish", autospec=True, side_effect=ClipJob.finish) as finish,
        Rig(Path(folder, "s"), size=(128, 80), noise=6, recording=_SHORT) as rig,
    ):
        rig.feed(1)
        rig.event(2)
    return [call.args[1] for call in append.call_args_list], finish.call_args.args[1]


@cache
def picture(kind="JPEG"):
    Image.new("L", (32, 32), 128).save(file := io.BytesIO(), kind)
    return file.getvalue()


class Supplied(Parts, ExitStack):
    """A context manager, which is one run of storage. Keywords are the `storage` settings."""

    def __init__(self, root, **storage):
        config = {"storage": {"dir": str(root), **storage}, "socket": {"path": f"{root}.sock"}}
        super().__init__(json.dumps(config))
        self.root, self.records, self.removals = root, [], []
        self._fragments, self._ending = video()
        self.bus.subscribe(lambda record: self.records.append(json.loads(record.line())))
        self.store = Store(
            self.settings, self.bus, self.problems, self.stats, self.lifetime, salvage
        )
        self.store.removing.subscribe(self.removals.append)

    def __enter__(self):
        self.store.open()
        self.store.start()
        self.callback(self.store.close)
        self.settle()
        return self

    def settle(self):
        """Polls often, since it is called thousands of times."""
        deadline_s = time.monotonic() + 60
        while not self.store.is_settled:
            assert not self.lifetime.exit_status and time.monotonic() < deadline_s
            time.sleep(0.001)

    def find(self, type, **fields):
        wanted = {"type": type, **fields}.items()
        return [record for record in self.records if wanted <= record.items()]

    def wait_for(self, type, **fields):
        return wait_until(lambda: self.find(type, **fields), what=type)[0]

    def ids(self, **filters):
        return [event.event for event in self.store.events(limit=10**6, **filters)][::-1]

    def write(self, subject):
        """As the recorder does, with each fragment down before the next."""
        clip = self.store.open_clip(subject)
        for fragment in self._fragments:
            if not clip.append(fragment):
                break
            self.settle()
        else:
            clip.finish(self._ending)
        self.settle()

    def start(self, **fields):
        return self.bus.publish(MotionStart(**{"zones": ("door",), **fields})).event

    def snapshot(self, event, moment="start", **fields):
        draft = Snapshot(event=event, moment=moment, **fields)
        self.store.save_snapshot(draft, picture(), picture("PNG"))

    def event(self, parts=1, objects=(), **fields):
        event = self.start(**fields)
        self.snapshot(event)
        for _ in range(parts):
            self.write(event)
        self.bus.publish(MotionEnd(event=event, duration_s=2.0, objects=objects))
        self.settle()
        return event

    def draft(self):
        self.clock.advance(self.clock.now_s() + 0.001)
        record = Activity(reason="faint", score=1.5, duration_s=2.0, zones=("door",), **self._now())
        return ActivityDraft(record, picture())

    def activity(self):
        self.write(self.draft())
        return self.find("activity")[-1]

    def segment(self):
        self.write(Segment(**self._now()))

    def _now(self):
        return {"time": rfc3339(self.wall_clock()), "offset_s": self.clock.now_s()}
