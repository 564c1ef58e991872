"""`stirwatch`, on a card that takes 150 ms for each fsync. SIGUSR1 puts its clock on by a day."""

import os
import signal
import sys
import time

days, true_time, true_fsync = [], time.time, os.fsync
time.time = lambda: true_time() + 86400 * len(days)
os.fsync = lambda descriptor: time.sleep(0.15) or true_fsync(descriptor)
signal.signal(signal.SIGUSR1, lambda *_: days.append(1))

if __name__ == "__main__":
    from stirwatch.cli.main import main

    sys.exit(main())
