import asyncio
import threading

import pytest

from stirwatch.outputs import disk_reads


def test_a_hung_disk_takes_few_threads_and_reads_resume_after_it(monkeypatch, tmp_path):
    disk, stuck = threading.Event(), []

    def hang(name):
        stuck.append(name)
        disk.wait()

    async def scenario():
        with monkeypatch.context() as patch:
            patch.setattr(disk_reads, "_PATIENCE_S", 0.5)
            reads = (disk_reads.on_disk(hang, name) for name in range(30))
            outcomes = await asyncio.gather(*reads, return_exceptions=True)
        assert {type(outcome) for outcome in outcomes} == {TimeoutError} and len(stuck) <= 4
        disk.set()
        with pytest.raises(FileNotFoundError):
            await disk_reads.on_disk(open, tmp_path / "missing")

    try:
        asyncio.run(scenario())
    finally:
        disk.set()
