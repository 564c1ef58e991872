"""How long the page's API takes to give a day's timeline, from a real daemon with a full store."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from tests.storage.stock import stock
from tests.support.daemon import Daemon
from tests.support.site import Site

TARGET_MS = 100


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000, help="one every five minutes")
    with tempfile.TemporaryDirectory(prefix="sw-") as folder:
        stock(Path(folder, "storage"), parser.parse_args().events)
        daemon = Daemon(Path(folder), {"storage": {"max_size": "1TB"}}, wait=False)
        try:
            daemon.connect().close()
            site = Site(daemon)
            daemon.request("disarm")
            days = site.fetch("/api/days").json()["days"]
            times_ms = []
            for day in days[:: max(1, len(days) // 30)]:
                began_s = time.perf_counter()
                reply = site.fetch(f"/api/timeline?day={day['day']}")
                times_ms.append(1000 * (time.perf_counter() - began_s))
                assert len(reply.json()["events"]) >= day["events"]
        finally:
            daemon.kill()
    print(
        f"{sum(day['events'] for day in days)} events, {len(times_ms)} days: median "
        f"{statistics.median(times_ms):.0f} ms, slowest {max(times_ms):.0f} ms (target {TARGET_MS})"
    )


if __name__ == "__main__":
    main()
