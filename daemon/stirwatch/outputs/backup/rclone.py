"""A destination that is an rclone remote, with a short run of rclone for each step.

rclone's own guards don't do what is needed. Before 1.63 it uploads under the final name, and for
WebDAV it still does; and `copyto` and `moveto` overwrite in spite of `--immutable` (1.60 to 1.73).
So a file goes up under a temporary name, and is then moved with `--ignore-existing`.
"""

import json
import os
import re
import subprocess
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath
from typing import BinaryIO

from stirwatch.settings.base import KB, MB

# `backup.to` may hold a password, so it reaches rclone in the environment, as this alias's target.
_ALIAS = "stirwatch_backup"
_OPTIONS = ("--retries=1", "--low-level-retries=3", "--contimeout=15s", "--buffer-size=0")
# Writing these also ends an rclone whose daemon has been killed, since nothing reads its pipe.
_STATISTICS = ("--stats=1s", "--stats-log-level=NOTICE", "--stats-one-line")
_IF_FREE = ("--ignore-existing", "--use-json-log")
_SYSTEMD_VARIABLES = ("NOTIFY_SOCKET", "JOURNAL_STREAM", "INVOCATION_ID")
_NOT_FOUND = (3, 4)
_SILENCE_S = 20.0
_SLOWEST_CHECKSUM_BYTES_S = 5 * MB  # a server is silent while it checks an upload
_SLOWEST_LINK_BYTES_S = 5 * KB

# rclone's messages quote addresses and options, so only phrases from this list are passed on.
_CAUSES = re.compile(
    r"didn't find section in config file|didn't find backend|failed to (load|save) config"
    r"|unable to decrypt configuration|connection (refused|reset|lost|timed out)|no such host"
    r"|no route to host|network is unreachable|i/o timeout|timeout awaiting|unable to authenticate"
    r"|couldn't connect to ssh-agent|key mismatch|key is unknown|failed to read private key"
    r"|is it obscured\?|certificate (has expired|signed by unknown authority|is not valid)"
    r"|no space left on device|quota ?exceeded|permission denied|access ?denied|read-only"
    r"|(token|credentials) expired|corrupted on transfer|SSH_FX_FAILURE|unexpected EOF"
    r"|InvalidAccessKeyId|SignatureDoesNotMatch|RequestTimeTooSkewed|NoSuchBucket|invalid_grant"
    r"|401 Unauthorized|403 Forbidden|404 Not Found|405 Method Not Allowed|409 Conflict"
    r"|413 Request Entity Too Large|423 Locked|429 Too Many Requests|500 Internal Server Error"
    r"|502 Bad Gateway|503 Service Unavailable|507 Insufficient Storage",
    re.IGNORECASE,
)


class Remote:
    def __init__(self, remote: str) -> None:
        inherited = {key: os.environ[key] for key in os.environ.keys() - _SYSTEMD_VARIABLES}
        self._environment = inherited | {
            f"RCLONE_CONFIG_{_ALIAS.upper()}_TYPE": "alias",
            f"RCLONE_CONFIG_{_ALIAS.upper()}_REMOTE": remote,
            "RCLONE_ASK_PASSWORD": "false",
            "RCLONE_INPLACE": "true",  # as a flag, versions before 1.63 would refuse it
        }
        self._running: set[subprocess.Popen[str]] = set()
        self._is_aborted = False

    def prepare(self, temporary_prefix: str) -> bool:
        try:
            names = self._run("lsf", "--files-only", f"{_ALIAS}:").stdout.splitlines()
        except FileNotFoundError:  # the first copy makes the remote's folder
            return True
        removed = [self._discard(name) for name in names if name.startswith(temporary_prefix)]
        return all(removed)

    def add(self, file: BinaryIO, name: PurePosixPath, temporary: str) -> bool:
        if not self._can_rename:  # a bucket, where an upload appears only once it is complete
            return _has_placed(self._upload(file, str(name), *_IF_FREE))
        self._upload(file, temporary, "--no-check-dest")
        if _has_placed(self._run("moveto", f"{_ALIAS}:{temporary}", f"{_ALIAS}:{name}", *_IF_FREE)):
            return True
        self._discard(temporary)
        return False

    def md5_of(self, name: PurePosixPath, size_bytes: int) -> str | None:
        with suppress(FileNotFoundError):
            done = self._run("md5sum", "--download", f"{_ALIAS}:{name}", size_bytes=size_bytes)
            return done.stdout[:32] or None
        return None

    def abort(self) -> None:
        self._is_aborted = True
        for process in self._running.copy():
            process.kill()

    @cached_property
    def _can_rename(self) -> bool:
        described = json.loads(self._run("backend", "features", f"{_ALIAS}:").stdout)
        return bool(described["Features"]["Move"])

    def _upload(self, file: BinaryIO, name: str, *options: str) -> subprocess.CompletedProcess[str]:
        # By its descriptor: a piece of video has no name, and retention may take a clip's.
        descriptor = file.fileno()
        words = ("copyto", "--copy-links", f"/proc/self/fd/{descriptor}", f"{_ALIAS}:{name}")
        size_bytes = os.fstat(descriptor).st_size
        return self._run(*words, *options, size_bytes=size_bytes, descriptors=(descriptor,))

    def _discard(self, temporary: str) -> bool:
        with suppress(OSError):  # a server may still hold it locked
            self._run("deletefile", f"{_ALIAS}:{temporary}")
            return True
        return False

    def _run(
        self, *words: str, size_bytes: int = 0, descriptors: tuple[int, ...] = ()
    ) -> subprocess.CompletedProcess[str]:
        silence_s = _SILENCE_S + size_bytes / _SLOWEST_CHECKSUM_BYTES_S
        limit_s = 4 * silence_s + size_bytes / _SLOWEST_LINK_BYTES_S
        command = ["rclone", *words, *_OPTIONS, *_STATISTICS, f"--timeout={silence_s:.0f}s"]
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                errors="replace",
                env=self._environment,
                pass_fds=descriptors,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise OSError("rclone is not installed: sudo apt install rclone") from None
        with process:
            self._running.add(process)
            try:
                out, log = process.communicate(timeout=0 if self._is_aborted else limit_s)
            except subprocess.TimeoutExpired:
                process.kill()
                raise OSError("the remote does not answer") from None
            finally:
                self._running.discard(process)
        if process.returncode:
            cause = match[0] if (match := _CAUSES.search(log)) else f"status {process.returncode}"
            failure = FileNotFoundError if process.returncode in _NOT_FOUND else OSError
            raise failure(f"rclone {words[0]} failed: {cause}")
        return subprocess.CompletedProcess(command, 0, out, log)


def _has_placed(done: subprocess.CompletedProcess[str]) -> bool:
    """Passing over a name that is taken is a success to rclone: only its statistics tell."""
    return bool(re.search(r'"(renames|transfers)": ?[1-9]', done.stderr))
