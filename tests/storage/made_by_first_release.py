"""Run with the first release's code on the path: stores three events, and dies during a fourth.

python made_by_first_release.py CONFIG, which prints what that release lists and has published.
"""

import json
import os
import sys
import time
from pathlib import Path

import msgspec
import yaml

from stirwatch.storage import clock
from stirwatch.storage.browsing import Browser
from tests.recording.rig import Rig

config = yaml.safe_load(Path(sys.argv[1]).read_text())
root = Path(config["storage"]["dir"])
clock.SYNCHRONISED_FLAG = root.with_name("synchronized")
clock.SYNCHRONISED_FLAG.touch()
rig = Rig(root, **{key: config[key] for key in ("storage", "socket", "recording")}).__enter__()
rig.feed(3)
for _ in range(3):
    rig.event()
rig.hub.arming.set(False, "socket")
rig.hub.arming.set(True, "socket")
rig.start(zones=("door",))
rig.feed(5)
rig.settle()
events = msgspec.to_builtins(Browser(root).events())
print(json.dumps({"events": events, "records": rig.records, "unix_s": time.time()}), flush=True)
os._exit(0)
