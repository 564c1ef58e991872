"""Small real file systems, mounted inside a test's own folder."""

import ctypes
import os
import subprocess
from contextlib import contextmanager

from tests.support.needs import need

_CAPABILITY_VERSION_3 = 0x20080522


def run(*command):
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


@contextmanager
def mounted(folder, *source, what):
    folder.mkdir(exist_ok=True)
    done = subprocess.run(["mount", *map(str, source), str(folder)], capture_output=True, text=True)
    need(done.returncode == 0, f"leave to mount {what} ({done.stderr.strip()})")
    try:
        yield folder
    finally:
        while os.path.ismount(folder):
            run("umount", "--lazy", folder)


def tmpfs(folder, size="20m"):
    return mounted(folder, "-t", "tmpfs", "-o", f"size={size}", "tmpfs", what="a tmpfs")


def remount(folder, how):
    """False if a file was open for writing at that instant."""
    return not subprocess.run(
        ["mount", "-o", f"remount,{how}", folder], capture_output=True
    ).returncode


def free_bytes(folder):
    facts = os.statvfs(folder)
    return facts.f_bavail * facts.f_frsize


def fill(path):
    """Somebody else takes every free byte."""
    with path.open("ab", buffering=0) as file:
        file.write(bytes(free_bytes(path.parent)))


@contextmanager
def unprivileged():
    """Permissions bind this thread and those that it starts, as they bind the service's user."""
    libc, header = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    before = (ctypes.c_uint32 * 6)()  # effective, permitted and inheritable, in two halves
    assert libc.capget(header, before) == 0
    without = (ctypes.c_uint32 * 6)(0, *before[1:3], 0, *before[4:])
    assert libc.capset(header, without) == 0
    try:
        yield
    finally:
        libc.capset(header, before)
