"""Estimate the segmenter's cycles on a Cortex-A53, the core of a Pi 3 and a Zero 2 W.

QEMU records the instructions of one 640x480 frame, and llvm-mca runs them through its model of the
core. The model has no cache misses and no mispredicted branches, so these are lower bounds.
It needs root, mmdebstrap, qemu-user-static and llvm.
"""

import argparse
import re
import subprocess
import tempfile
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from tests.benchmarks.segmenter import footage
from tests.system import debian
from tests.system.test_aarch64 import emulating

WIDTH, HEIGHT, FRAMES = 640, 480, 72
# The last frame goes through a second copy of the kernels, and only that copy is traced.
GUEST = """
import ctypes, os, shutil, sys
import numpy as np, segcore
sys.executable = os.environ["EMULATED_PYTHON"]
copy = shutil.copy(segcore.prepare_kernels(), sys.argv[1] + "/traced.so")
traced = segcore.native._ENTRY(("segcore_run", ctypes.CDLL(copy)))
print(next(line for line in open("/proc/self/maps") if copy in line).split("-")[0])
*frames, last = np.load(sys.argv[1] + "/frames.npy")
segmenter = segcore.Segmenter(last.shape[1], last.shape[0], 10)
for frame in frames:
    segmenter.apply(frame)
unused = (ctypes.c_void_p * 1)()
segmenter._run = lambda state: traced(unused, unused, state)
segmenter.apply(last)
"""
JUMPS = re.compile(r"(b|bl|br|blr|ret|b\.\w+|[ct]bn?z)\b")


def instructions(listing):
    """By address: the function's name, and the instruction as llvm-mca reads it."""
    found, name = {}, ""
    for line in listing.splitlines():
        if heading := re.match(r"\w+ <(.*)>:", line):
            name = re.sub(r".*\d([a-z_]+)B\d.*", r"\1", heading[1])
        elif row := re.match(r" +(\w+):\t\w+ \t(.*?)\s*(//.*)?$", line):
            text = re.sub(r"\w+ <.*>", "here", row[2])
            # The model charges a call 100 cycles, for the callee that the trace already has.
            text = re.sub(r"^bl(r?)\t", r"b\1\t", text)
            found[int(row[1], 16)] = name, "br\tx30" if text == "ret" else text
    return found


def executed(log, base, code):
    """QEMU logs where each straight stretch begins. Walk it to its jump, or to the next one."""
    starts = [int(pc, 16) - base for pc in re.findall(r"\[\w+/(\w+)/", log)]
    for address, following in pairwise([*starts, None]):
        while address in code:
            yield code[address]
            if JUMPS.match(code[address][1]) or (address := address + 4) == following:
                break


def cycles(lines):
    command = ["llvm-mca", "-mtriple=aarch64", "-mcpu=cortex-a53", "-iterations=1"]
    views = ["-all-views=false", "-summary-view"]
    report = subprocess.check_output(command + views, input="\n".join(["here:", *lines]), text=True)
    return int(re.search(r"Total Cycles: +(\d+)", report)[1])


def estimate(folder, environment, load):
    def emulate(*command, **more):
        return subprocess.check_output(command, env=environment | more, text=True)

    np.save(folder / "frames.npy", np.stack(list(footage(load, WIDTH, HEIGHT, FRAMES))))
    guest, log = (folder / "python", "-c", GUEST, folder), folder / "trace.log"
    tracing = {"QEMU_LOG": "exec,nochain", "QEMU_LOG_FILENAME": str(log)}
    emulate(*guest)  # compiles, if it must
    base = int(emulate(*guest, **tracing, QEMU_DFILTER="0+1"), 16)
    span = f"{base:#x}+{(folder / 'traced.so').stat().st_size:#x}"
    assert int(emulate(*guest, **tracing, QEMU_DFILTER=span), 16) == base
    code = instructions(emulate(folder / "objdump", "-d", folder / "traced.so"))
    stages = defaultdict(list)
    for name, text in executed(log.read_text(), base, code):
        stages[name].append(text)
    return {name: cycles(lines) / (WIDTH * HEIGHT) for name, lines in stages.items()}


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        environment = emulating(debian.tree("arm64", "qemu-aarch64-static"), Path(name))
        for load in ("quiet", "busy"):
            by_stage = estimate(Path(name), environment, load)
            largest = sorted(by_stage.items(), key=lambda item: -item[1])[:8]
            print(f"{load}: {sum(by_stage.values()):.2f} cycles a pixel, of which", flush=True)
            print(*(f"  {each:5.2f} {stage}" for stage, each in largest), sep="\n")


if __name__ == "__main__":
    main()
