"""The compiled kernels' cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import segcore
from segcore import native

SCRIPT = """
import hashlib, sys
import numpy as np
from segcore import Segmenter
from tests.segcore.pictures import noisy, textured, with_box
rng, scene, digest = np.random.default_rng(0), textured(150, 90), hashlib.sha256()
segmenter = Segmenter(150, 90, 10)
for number in range(60):
    frame = with_box(np.roll(scene, number % 3, 0), (2 * number, 30, 20, 30))
    frame[:, :, 0] >>= number > 40
    result = segmenter.apply(noisy(frame, rng, 4))
    digest.update(result.mask.tobytes() + segmenter.centroids().tobytes())
assert result.blobs and "numba" not in sys.modules
print(digest.hexdigest())
"""


def digest_of_masks(**environment):
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", SCRIPT]
    return subprocess.check_output(command, cwd=root, env=os.environ | environment, text=True)


def test_another_processor_and_no_linker_give_the_same_bits(tmp_path):
    other = digest_of_masks(STIRWATCH_CACHE_DIR=str(tmp_path), NUMBA_CPU_NAME="generic", PATH="")
    assert len(list(tmp_path.glob("segcore-*.o"))) == 1
    assert other == digest_of_masks()


def test_an_upgrade_or_another_board_never_loads_the_old_code(tmp_path, monkeypatch):
    names = {native._file_name()}
    package = shutil.copytree(Path(segcore.__file__).parent, tmp_path / "segcore")
    monkeypatch.setattr(native, "_PACKAGE", package)
    assert native._source_digest() == native._LOADED_SOURCE
    for source in ("kernels/shake.py", "layout.py", "state.py"):
        with (package / source).open("a") as file:
            file.write("\n")
        monkeypatch.setattr(native, "_LOADED_SOURCE", native._source_digest())
        names.add(native._file_name())
    monkeypatch.setattr(native, "_processor", lambda: "CPU part : 0xd03")
    names.add(native._file_name())
    assert len(names) == 5


def test_kernels_from_a_newer_source_than_was_loaded_are_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("STIRWATCH_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(native, "_LOADED_SOURCE", b"an older release")
    monkeypatch.setattr(native, "_run", lambda *command: None)
    with pytest.raises(segcore.CompileError, match="upgraded"):
        segcore.prepare_kernels()
    assert not list(tmp_path.glob("segcore-*"))


def test_an_unusable_cache_folder_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("STIRWATCH_CACHE_DIR", str(tmp_path / "file/cache"))
    with pytest.raises(segcore.CompileError, match=r"file/cache.*STIRWATCH_CACHE_DIR"):
        segcore.prepare_kernels()
