"""Joins storage, snapshots and the recorder to the hub."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from stirwatch.clips import ClipStore
from stirwatch.hub import Hub
from stirwatch.recording.recorder import Recorder
from stirwatch.recording.salvage import salvage
from stirwatch.storage.clip_folder import ClipFolder
from stirwatch.storage.snapshots import Snapshots
from stirwatch.storage.store import Store


@contextmanager
def storing(hub: Hub) -> Iterator[None]:
    store = Store(hub, salvage)
    store.open()
    hub.archive = store
    store.start()
    with ExitStack() as stack:
        stack.callback(store.close)
        snapshots = Snapshots(hub, store)
        stack.callback(hub.highlights.subscribe(snapshots.on_highlight))
        stack.callback(hub.bus.subscribe(snapshots.on_record))
        with _recording(hub, store, live=True):
            yield


@contextmanager
def cutting_clips(hub: Hub, folder: Path) -> Iterator[None]:
    with _recording(hub, ClipFolder(folder, hub.bus.publish), live=False):
        yield


@contextmanager
def _recording(hub: Hub, store: ClipStore, *, live: bool) -> Iterator[None]:
    recorder = Recorder(hub, store, live=live)
    with ExitStack() as stack:
        stack.callback(recorder.close)
        stack.callback(hub.frames.subscribe(recorder.on_frame))
        stack.callback(hub.analysed.subscribe(recorder.on_analysis))
        stack.callback(hub.bus.subscribe(recorder.on_record))
        yield
