import asyncio
import threading
from pathlib import Path

import pytest

from stirwatch.model.archive import Removal, StoredFile
from stirwatch.model.signals import Signal
from stirwatch.outputs.web.playable import MAX_COPIES, CopyFailed, PlayableCopies


async def made(copies, name):
    while not (copy := await copies.copy_of(Path("/clips", name))):
        pass
    return copy.read(range(99)).decode()


def test_copies_are_made_once_and_one_at_a_time_and_the_oldest_go():
    calls, alone = [], threading.Lock()

    def make(source, target):
        assert alone.acquire(blocking=False)
        calls.append(source.name)
        target.write_text(source.name)
        alone.release()

    async def scenario():
        copies = PlayableCopies(make, Signal())
        assert await asyncio.gather(*(made(copies, name) for name in "aab")) == [*"aab"]
        for name in [*map(str, range(MAX_COPIES - 1)), "b", "a"]:
            await made(copies, name)

    asyncio.run(scenario())
    assert (calls.count("a"), calls.count("b")) == (2, 1)


def test_a_copy_whose_clip_is_deleted_meanwhile_is_not_kept():
    deleted, calls, removing = threading.Event(), [], Signal()

    def make(source, target):
        calls.append(source)
        if deleted.is_set():
            raise FileNotFoundError(2, "No such file")
        deleted.wait()
        target.write_text("footage")

    async def scenario():
        copies = PlayableCopies(make, removing)
        assert await copies.copy_of(Path("/clips/a")) is None
        removing.send(Removal("owner", (StoredFile(1, "clips/a"),)))
        await asyncio.sleep(0)
        deleted.set()
        with pytest.raises(CopyFailed, match="No such file"):
            await made(copies, "a")

    asyncio.run(scenario())
