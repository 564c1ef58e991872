"""Estimate the segmenter's cycles on a Cortex-A53, the core of a Pi 3 and a Zero 2 W.

The kernels are compiled for that core, and linked with the segmenter's memory as it is before a
640x480 frame. QEMU records the instructions of that frame, and llvm-mca runs them through its model
of the core. The model has no cache misses and no mispredicted branches, so these are lower bounds.
It needs binutils-aarch64-linux-gnu, qemu-user-static and llvm.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

import segcore
from tests.benchmarks.segmenter import FPS, footage

WIDTH, HEIGHT = 640, 480
TRACED_FRAMES = 110, 165, 220, 275  # one for each row of a tile
# Calls the kernels once, and writes out the state that they leave.
PROGRAM = """
    .globl _start, memset
_start:
    ldr x0, =unused; mov x1, x0; ldr x2, =state; bl segcore_run
    mov x0, 1; ldr x1, =state; ldr x2, =state_end; sub x2, x2, x1; mov x8, 64; svc 0
    mov x0, 0; mov x8, 93; svc 0
memset:
    dup v0.16b, w1; mov x3, x0
1:  subs x2, x2, 32; b.lt 2f; stp q0, q0, [x3], 32; b 1b
2:  adds x2, x2, 32; b.eq 4f
3:  strb w1, [x3], 1; subs x2, x2, 1; b.ne 3b
4:  ret
    .data
unused: .quad 0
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


def executed(log, code):
    """QEMU logs where each straight stretch begins. Walk it to its jump, or to the next one."""
    starts = [int(pc, 16) for pc in re.findall(r"\[\w+/(\w+)/", log)]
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


def cross_compile(folder):
    source, python = folder / "kernels.ll", (sys.executable, "-m")
    subprocess.run([*python, "segcore.kernels", source], check=True)
    subprocess.run(
        [*python, "segcore.machine_code", source, folder / "kernels.o", "aarch64-linux-gnu"],
        env=os.environ | {"NUMBA_CPU_NAME": "cortex-a53", "NUMBA_CPU_FEATURES": "+neon"},
        check=True,
    )


def memory_as_assembly(folder, segmenter, frame):
    """The stretches that hold the planes, and a state that points to them."""
    state, lines, symbols, labels = segmenter._state, [], {}, {}
    for name, plane in (segmenter._workspace.planes | {"luma": frame}).items():
        whole = plane if name == "luma" else plane.base
        if labels.setdefault(id(whole), name) == name:
            (folder / name).write_bytes(whole.tobytes())
            lines += [".balign 64", f'{name}: .incbin "{name}"']
        symbols[name] = f"{labels[id(whole)]} + {plane.ctypes.data - whole.ctypes.data}"
    fields = (f".quad {symbols.get(name, getattr(state, name))}" for name, _ in state._fields_)
    return "\n".join([*lines, ".balign 64", "state:", *fields, "state_end:", ""])


def trace(folder, segmenter, frame):
    """Apply the frame, here and under QEMU. Returns the instructions that each stage ran there."""

    def run(*command):
        return subprocess.check_output(command, cwd=folder)

    def save_and_run(address):
        (folder / "frame.s").write_text(PROGRAM + memory_as_assembly(folder, segmenter, frame))
        kernels(address)

    kernels, segmenter._run = segmenter._run, save_and_run
    segmenter.apply(frame)
    segmenter._run = kernels
    run("aarch64-linux-gnu-as", "-o", "frame.o", "frame.s")
    run("aarch64-linux-gnu-ld", "-z", "noexecstack", "-o", "frame", "frame.o", "kernels.o")
    left = run(
        "qemu-aarch64-static", "-cpu", "cortex-a53", "-d", "exec,nochain", "-D", "log", "frame"
    )
    there = type(segmenter._state).from_buffer_copy(left)
    for name in ("frames", "active_count", "enclosed_area", "run_count", "blob_count"):
        assert getattr(there, name) == getattr(segmenter._state, name), f"{name} differs on Arm"
    code = instructions(run("aarch64-linux-gnu-objdump", "-d", "frame").decode())
    stages = defaultdict(list)
    for name, text in executed((folder / "log").read_text(), code):
        stages[name].append(text)
    return stages


def estimate(folder, load, traced_frames=TRACED_FRAMES):
    """Cycles a pixel, by stage."""
    segmenter, by_stage = segcore.Segmenter(WIDTH, HEIGHT, FPS), Counter()
    for number, frame in enumerate(footage(load, WIDTH, HEIGHT, max(traced_frames) + 1)):
        if number not in traced_frames:
            segmenter.apply(frame)
            continue
        for name, lines in trace(folder, segmenter, np.ascontiguousarray(frame)).items():
            by_stage[name] += cycles(lines) / (WIDTH * HEIGHT * len(traced_frames))
    return by_stage


def targets():
    """Print the estimates, and return rows of (what, cycles a pixel, target, whether it holds)."""
    rows = []
    with tempfile.TemporaryDirectory() as name:
        cross_compile(Path(name))
        for load, most in ("busy", 8), ("quiet", 4):
            by_stage = estimate(Path(name), load)
            print(f"{load}: {(total := by_stage.total()):.2f} cycles a pixel, of which", flush=True)
            print(*(f"  {each:5.2f} {stage}" for stage, each in by_stage.most_common(8)), sep="\n")
            rows.append((f"Cortex-A53, {load}, cycles a pixel", total, f"<= {most}", total <= most))
    return rows


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    targets()
