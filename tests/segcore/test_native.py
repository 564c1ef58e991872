"""The compiled kernels' cache."""

import os
import re
import shutil
import subprocess
import sys
from functools import partial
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
# The cap is on what can't be paged out to its own file. The peak counts libraries' code too.
COMPILING_UNDER_A_CAP = """
import resource, segcore
resource.setrlimit(resource.RLIMIT_DATA, (160 << 20, 160 << 20))
segcore.prepare_kernels()
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def output_of(script, **environment):
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=root, env=os.environ | environment, text=True)


@pytest.fixture(scope="module")
def other_machine(tmp_path_factory):
    """A plain processor with no linker and little memory: its environment, and the peak in MiB."""
    folder = tmp_path_factory.mktemp("kernels")
    environment = {"STIRWATCH_CACHE_DIR": str(folder), "NUMBA_CPU_NAME": "generic", "PATH": ""}
    return environment, int(output_of(COMPILING_UNDER_A_CAP, **environment)) / 1024


def test_compiling_fits_beside_a_running_camera_on_a_board_of_512_mb(other_machine):
    assert 50 < other_machine[1] < 200


def test_another_processor_and_no_linker_give_the_same_bits(other_machine):
    environment, _ = other_machine
    assert len(list(Path(environment["STIRWATCH_CACHE_DIR"]).glob("segcore-*.o"))) == 1
    assert output_of(SCRIPT, **environment) == output_of(SCRIPT)


def flip_a_bit(path, share):
    data = bytearray(path.read_bytes())
    data[round(share * (len(data) - 1))] ^= 4
    path.write_bytes(data)


def replace_with(path, make):
    path.unlink()
    make(path)


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "grown": lambda path: os.truncate(path, path.stat().st_size + 1),
    **{f"a bit at {share}": partial(flip_a_bit, share=share) for share in (0, 0.3, 0.7, 1)},
    "a folder": partial(replace_with, make=lambda path: (path / "x").mkdir(parents=True)),
    "a pipe": partial(replace_with, make=os.mkfifo),
    "a broken link": partial(replace_with, make=lambda path: path.symlink_to("gone")),
}


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """An empty cache, whose compiler hands over the real kernels at once. Lists its calls."""
    code, calls = segcore.prepare_kernels().read_bytes()[: -native._SEAL_BYTES], []
    monkeypatch.setenv("STIRWATCH_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(native, "_build", lambda *arguments: calls.append(arguments) or code)
    return calls


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_kernels_are_compiled_again(damage, builds):
    path = segcore.prepare_kernels()
    whole = segcore.prepare_kernels().read_bytes()
    assert len(builds) == 1
    DAMAGE[damage](path)
    assert segcore.prepare_kernels().read_bytes() == whole
    assert len(builds) == 2


def test_whole_kernels_for_another_machine_are_not_taken_for_ours(builds, monkeypatch):
    theirs = segcore.prepare_kernels()
    monkeypatch.setattr(native, "_processor", lambda: "CPU part : 0xd03")
    theirs.rename(theirs.with_name(native._file_name()))
    segcore.prepare_kernels()
    assert len(builds) == 2


@pytest.mark.usefixtures("builds")
def test_what_a_killed_compiler_left_is_removed(tmp_path):
    (tmp_path / "compiling-x").mkdir()
    (tmp_path / "compiling-x/kernels.ll").touch()
    path = segcore.prepare_kernels()
    assert {each.name for each in tmp_path.iterdir()} == {path.name, "compile.lock"}


@pytest.mark.slow
def test_a_program_runs_after_its_kernels_were_damaged(tmp_path):
    flip_a_bit(Path(shutil.copy(segcore.prepare_kernels(), tmp_path)), 0.3)
    assert output_of(SCRIPT, STIRWATCH_CACHE_DIR=str(tmp_path)) == output_of(SCRIPT)


def test_one_file_uses_the_private_parts_of_numba():
    sources = Path(segcore.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "numba." in imports_of(path)] == ["language.py"]


def imports_of(path):
    return " ".join(re.findall(r"^\s*(?:from|import) (\S+)", path.read_text(), re.M))


def test_an_upgrade_or_another_board_never_loads_the_old_code(tmp_path, monkeypatch):
    names = {native._file_name()}
    package = shutil.copytree(Path(segcore.__file__).parent, tmp_path / "segcore")
    monkeypatch.setattr(native, "_PACKAGE", package)
    assert native._source_digest() == native._LOADED_SOURCE
    for source in ("kernels/shake.py", "layout.py", "state.py", "machine_code.py"):
        with (package / source).open("a") as file:
            file.write("\n")
        monkeypatch.setattr(native, "_LOADED_SOURCE", native._source_digest())
        names.add(native._file_name())
    monkeypatch.setattr(native, "_processor", lambda: "CPU part : 0xd03")
    names.add(native._file_name())
    assert len(names) == 6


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
