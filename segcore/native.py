"""Compiles the kernels once, in child processes, and loads the machine code.

numba and LLVM weigh over 100 MB, so the process that runs for months never imports them. The
cached file's name is a hash of the kernels' source and of the processor: after an upgrade, or
with the card in another board, no file has that name and the kernels are compiled again. The
file ends with a hash of its name and contents, so a damaged one is replaced and never run.
"""

import ctypes
import fcntl
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from segcore.layout import ENTRY_NAME

_PACKAGE = Path(__file__).parent
# numba's calling convention: where to put the result, where to put an exception, the arguments.
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_CPUINFO_KEYS = ("flags", "Features", "CPU part")
_SEAL_BYTES = hashlib.sha256().digest_size
_SCRATCH_PREFIX = "compiling-"


class CompileError(RuntimeError):
    """The kernels could not be compiled for this machine."""


def _processor() -> str:
    with Path("/proc/cpuinfo").open() as cpuinfo:
        return "".join(sorted({line for line in cpuinfo if line.startswith(_CPUINFO_KEYS)}))


def vector_instructions() -> str:
    """The widest vector instruction set of this processor that the kernels use."""
    if os.uname().machine == "aarch64":
        return "NEON"  # part of every 64-bit Arm processor
    flags = _processor().split()
    names = {"avx2": "AVX2", "sse4_2": "SSE4.2", "sse2": "SSE2"}
    return next((name for flag, name in names.items() if flag in flags), "none")


def _source_digest() -> bytes:
    shared = _PACKAGE / "state.py", _PACKAGE / "layout.py", _PACKAGE / "machine_code.py"
    sources = *sorted(_PACKAGE.glob("kernels/*.py")), *shared
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).digest()


# Taken now: the kernels must fit the `State` that this process has loaded, whatever comes later.
_LOADED_SOURCE = _source_digest()


def _file_name() -> str:
    target = [os.environ.get(name) for name in ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES")]
    digest = hashlib.sha256(_LOADED_SOURCE + f"{os.uname().machine}{_processor()}{target}".encode())
    return f"segcore-{digest.hexdigest()[:20]}.{'so' if shutil.which('ld') else 'o'}"


def _cache_folder() -> Path:
    named = os.environ.get("STIRWATCH_CACHE_DIR") or os.environ.get("CACHE_DIRECTORY")
    return Path(
        named or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "stirwatch")
    ).expanduser()


def _run(*command: str | Path) -> None:
    # The child must find this very package, however it came to be on our path.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(_PACKAGE.parent), *sys.path])}
    environment["OPENBLAS_NUM_THREADS"] = "1"  # numpy would set memory aside for each core
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as child:
        # If memory runs out all the same, the compiler is to go, and not a running camera.
        with suppress(OSError):
            Path(f"/proc/{child.pid}/oom_score_adj").write_text("1000")
        complaint = child.communicate()[1].strip()
    if child.returncode:
        cause = complaint or "it printed nothing; is the machine out of memory?"
        raise CompileError(f"compiling the kernels failed with status {child.returncode}: {cause}")


def _seal(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


def _is_whole(path: Path) -> bool:
    try:
        sealed = path.read_bytes() if path.is_file() else b""
    except OSError:
        return False
    return sealed[-_SEAL_BYTES:] == _seal(path, sealed[:-_SEAL_BYTES])


def _build(scratch: Path, suffix: str) -> bytes:
    source, built = scratch / "kernels.ll", scratch / "kernels.o"
    _run(sys.executable, "-P", "-m", "segcore.kernels", source)
    _run(sys.executable, "-P", "-m", "segcore.machine_code", source, built)
    if _source_digest() != _LOADED_SOURCE:
        raise CompileError("segcore was upgraded while this program ran: start it again")
    if suffix == ".so":
        _run("ld", "-shared", "-z", "noexecstack", "-o", built.with_suffix(suffix), built)
    return built.with_suffix(suffix).read_bytes()


def _compile(path: Path) -> None:
    """Call with the lock held."""
    for leftover in (*path.parent.glob(f"{_SCRATCH_PREFIX}*"), path):
        if leftover.is_dir():
            shutil.rmtree(leftover, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=path.parent) as scratch:
        code, sealed = _build(Path(scratch), path.suffix), Path(scratch, "sealed")
        sealed.write_bytes(code + _seal(path, code))  # loaders ignore what follows the code
        sealed.replace(path)


def prepare_kernels() -> Path:
    """Return the compiled kernels' file, compiling them first if it is missing or damaged."""
    path = _cache_folder() / _file_name()
    if _is_whole(path):
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with (path.parent / "compile.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # several cameras starting together compile once
            if not _is_whole(path):
                _compile(path)
    except OSError as error:
        raise CompileError(
            f"cannot keep the compiled kernels in {path.parent}: {error.strerror}. "
            "Set STIRWATCH_CACHE_DIR to a folder that this user can write"
        ) from error
    return path


def _load_unlinked(path: Path) -> tuple[int, object]:
    """Without a linker on the machine, LLVM's own loader does the job, for more memory."""
    from llvmlite import binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(str(path))
    engine.finalize_object()
    return engine.get_function_address(ENTRY_NAME), engine


@functools.cache
def load_kernels() -> Callable[[int], None]:
    """The kernels' entry point. It takes the address of a `State` and releases the GIL."""
    path = prepare_kernels()
    if path.suffix == ".so":
        try:
            entry, owner = _ENTRY((ENTRY_NAME, ctypes.CDLL(str(path)))), None
        except OSError as error:
            raise CompileError(
                f"cannot load the compiled kernels: {error}. If their folder is mounted noexec, "
                "set STIRWATCH_CACHE_DIR to another"
            ) from error
    else:
        address, owner = _load_unlinked(path)
        entry = _ENTRY(address)
    unused = (ctypes.c_void_p * 1)()
    run = functools.partial(entry, unused, unused)
    run.__dict__["owner"] = owner  # the code lives as long as its loader
    return run
