"""The segmenter, compiled and run on an emulated Cortex-A53, against this machine's results."""

import os
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pytest

from tests.system import debian

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3 * 3600)]

# Widths that do and don't fill whole vectors; traffic, shake, and a light switched off.
CLIPS = {
    "cdnet-highway": (0, 320, 240),
    "cdnet-traffic": (0, 250, 186),
    "wallflower-LightSwitch": (740, 160, 120),
}
FRAME_COUNT = 120
TOOLS = {
    "python": "python3.11",
    "ld": "aarch64-linux-gnu-ld.bfd",
    "objdump": "aarch64-linux-gnu-objdump",
}
HOT_LOOPS = (
    "_weigh_active_tiles",
    "_probe_band",
    "_learn_quiet_band",
    "decide",
    "compare_edges",
    "relight",
)
PI_3_CPUINFO = """\
processor\t: 0
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU part\t: 0xd03
"""


def yuyv_frames(path, first, width, height):
    with av.open(str(path)) as container:
        frames = islice(container.decode(video=0), first, first + FRAME_COUNT)
        planes = [frame.reformat(width, height, "yuyv422").planes[0] for frame in frames]
    rows = np.array([np.frombuffer(plane, np.uint8).reshape(height, -1) for plane in planes])
    return rows[..., : 2 * width].reshape(-1, height, width, 2)


def emulating(tree, folder):
    """The environment in which the `TOOLS` in `folder` are the tree's own."""
    (tree / "proc").mkdir(exist_ok=True)
    (tree / "proc/cpuinfo").write_text(PI_3_CPUINFO)  # qemu looks in the tree first
    for name, program in TOOLS.items():
        command = f'qemu-aarch64-static -cpu cortex-a53 -L "{tree}" "{tree}/usr/bin/{program}"'
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)
    return {
        "PATH": f"{folder}:{os.environ['PATH']}",
        "PYTHONPATH": f"{debian.CHECKOUT}:{tree}/site",
        "EMULATED_PYTHON": str(folder / "python"),
        "STIRWATCH_CACHE_DIR": str(tree / "kernels"),
    }


def test_masks_are_bit_identical(footage, tmp_path):
    environment = emulating(debian.tree("arm64", "qemu-aarch64-static"), tmp_path)
    clips = {name: yuyv_frames(footage / name / "video.mkv", *how) for name, how in CLIPS.items()}
    np.savez(tmp_path / "clips.npz", **clips)
    script = [Path(__file__).with_name("segment_frames.py"), tmp_path / "clips.npz"]
    subprocess.run([sys.executable, *script, tmp_path / "here.npz"], check=True)
    subprocess.run(
        [tmp_path / "python", *script, tmp_path / "arm.npz"], check=True, env=environment
    )

    here, arm = dict(np.load(tmp_path / "here.npz")), dict(np.load(tmp_path / "arm.npz"))
    assert (arm.pop("machine"), arm.pop("numpy")) == ("aarch64", "1.24.2")
    assert len(arm) == 36
    assert all(0 < masks.mean() < 255 for name, masks in arm.items() if name.startswith("masks"))
    assert [name for name in arm if not np.array_equal(arm[name], here[name])] == []


def test_the_hot_loops_use_narrow_neon_lanes(tmp_path):
    environment = emulating(debian.tree("arm64", "qemu-aarch64-static"), tmp_path)
    script = "import os, sys, segcore; sys.executable = os.environ['EMULATED_PYTHON']\n"
    script += "print(segcore.prepare_kernels())"
    library = subprocess.check_output(
        [tmp_path / "python", "-c", script], env=environment, text=True
    )
    listing = subprocess.check_output([tmp_path / "objdump", "-d", library.strip()], text=True)
    for name in HOT_LOOPS:
        code = "".join(re.findall(rf"^\w+ <\w+\d{name}B\w+>:\n(.*?)\n\n", listing, re.M | re.S))
        arithmetic = re.findall(
            r"\t(?:add|sub|abs|s?mul|sq\w+|s?m(?:in|ax)|cm\w+)\tv\d+\.(\w+)", code
        )
        narrow = sum(lanes in ("8h", "16b", "8b") for lanes in arithmetic)
        assert narrow >= 10 and narrow >= 0.95 * len(arithmetic), (name, narrow, len(arithmetic))
