"""Start-up, retention and `stirwatch events` with many stored events, beside ten events.

python -m tests.benchmarks.storage [--events 100000]
"""

import argparse
import tempfile
import time
from pathlib import Path

from stirwatch.storage.browsing import Browser
from stirwatch.storage.catalogue.database import check_every_page
from stirwatch.storage.layout import CATALOGUE
from tests.recording.rig import Rig
from tests.storage.stock import stock
from tests.support.daemon import stirwatch
from tests.support.waiting import wait_until

ROOMY = {"max_size": "1TB", "min_free": "1MB"}


def timed(work):
    began_s = time.perf_counter()
    work()
    return (time.perf_counter() - began_s) * 1000


def start(root, storage):
    rig = Rig(root, storage=storage).__enter__()
    wait_until(lambda: rig.store.is_settled and rig.store.usage().used_bytes, 600)
    return rig


def measure(root, count):
    stock(root, count)
    time.sleep(3)  # so that the first start can note the folders as unchanged
    yield "first start, which lists every folder", timed(lambda: start(root, ROOMY).close())
    began_s, rig = time.perf_counter(), start(root, ROOMY)
    yield "start: lock, log, recovery and retention", (time.perf_counter() - began_s) * 1000
    store = rig.store
    assert store.usage().events == count
    day = store.days()[-1][0]
    yield "list the days", timed(store.days)
    yield "newest page", timed(store.events)
    yield "oldest day, one zone", timed(lambda: store.events(day=day, zone="door"))
    yield "a zone with no events", timed(lambda: store.events(zone="attic"))
    middle = store.days()[len(store.days()) // 2][0]
    yield "a day's timeline", timed(lambda: store.timeline(middle))
    yield (
        "next and previous, of a kind never seen",
        timed(lambda: store.neighbours(1, kind="animal")),
    )
    yield (
        "check every page (once a run, in the background)",
        timed(lambda: check_every_page(root / CATALOGUE, list)),
    )
    used_bytes = store.usage().used_bytes
    rig.close()

    for name, options in (("", []), (" --zone --day", ["--zone=door", f"--day={day}"])):
        command = ["events", "--dir", root, *options]
        yield f"`stirwatch events{name}`", timed(lambda c=command: stirwatch(*c, check=True))

    tight = ROOMY | {"max_size": f"{max(used_bytes - 4 * 10**6, 10**6)}B"}
    took_ms = timed(lambda: start(root, tight).close())
    yield "start, check every page, and free up to 4 MB (200 small events)", took_ms
    assert len(Browser(root).events(before=6)) == (used_bytes < 10**6)

    (root / CATALOGUE).unlink()
    yield "rebuild a lost catalogue (in the background)", timed(lambda: start(root, ROOMY).close())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    count = parser.parse_args().events
    with tempfile.TemporaryDirectory() as folder:
        few, many = (dict(measure(Path(folder, f"{n}-events"), n)) for n in (10, count))
    print(f"| Step | 10 events, ms | {count:,} events, ms | Ratio |\n|---|---|---|---|")
    for step, took_ms in many.items():
        print(f"| {step} | {few[step]:.1f} | {took_ms:.1f} | {took_ms / few[step]:.1f} |")


if __name__ == "__main__":
    main()
