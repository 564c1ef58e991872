"""One try at a hook. The caller sets the time limit, by cancelling."""

import asyncio
import importlib
import os
import signal
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from stirwatch.model.records import Record
from stirwatch.outputs.disk_reads import on_disk
from stirwatch.settings.hooks import FILE_ARGUMENT, HookSettings

# With these a child could speak to systemd in the daemon's name.
_PRIVATE_VARIABLES = ("NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC")
_CONTENT_TYPES = {"snapshot": "image/jpeg", "clip": "video/mp4"}


class HookFailure(Exception):
    def __init__(self, cause: str, *, is_final: bool = False) -> None:
        super().__init__(cause)
        self.is_final = is_final  # another try would fare no better


async def run_command(hook: HookSettings, record: Record, storage_dir: Path) -> None:
    file = str(_file_of(record, storage_dir))
    environment = {key: value for key, value in os.environ.items() if key not in _PRIVATE_VARIABLES}
    try:
        process = await asyncio.create_subprocess_exec(
            *(word.replace(FILE_ARGUMENT, file) for word in hook.command),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.DEVNULL,  # its stderr joins the daemon's log
            env=environment | {"STIRWATCH_STORAGE": str(storage_dir)},
            start_new_session=True,
        )
    except OSError as error:
        raise HookFailure(f"can't run {hook.command[0]}: {error.strerror}") from None
    try:
        await process.communicate(record.line())
    except asyncio.CancelledError:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)  # the whole group: a script's children too
        await process.wait()
        raise
    if process.returncode:
        raise HookFailure(f"{hook.command[0]} exited with status {process.returncode}")


async def post(hook: HookSettings, record: Record, storage_dir: Path) -> None:
    """Failures never quote the URL, which is often the secret."""
    await asyncio.to_thread(importlib.import_module, "aiohttp")  # too slow for the loop
    import aiohttp

    body: bytes | BinaryIO = record.line()
    content_type = "application/json"
    with ExitStack() as cleanup:
        if hook.body == "file":
            body = cleanup.enter_context(await _open(_file_of(record, storage_dir)))
            content_type = _CONTENT_TYPES[record.type]
        try:
            async with (
                aiohttp.ClientSession(
                    headers={"Content-Type": content_type}, timeout=aiohttp.ClientTimeout()
                ) as session,
                session.post(
                    str(hook.url), data=body, headers=hook.headers, allow_redirects=False
                ) as response,
            ):
                status = response.status
        except aiohttp.ClientConnectorError as error:
            raise HookFailure(f"can't connect to {error.host}: {error.os_error}") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise HookFailure(f"the request failed ({type(error).__name__})") from None
    if status >= 300:
        is_passing = status >= 500 or status in (408, 429)
        raise HookFailure(f"the server answered {status}", is_final=not is_passing)


def _file_of(record: Record, storage_dir: Path) -> Path:
    return storage_dir / getattr(record, "path", "")


async def _open(path: Path) -> BinaryIO:
    try:
        return await on_disk(lambda file: file.open("rb"), path)
    except OSError as error:
        raise HookFailure(f"can't read {path}: {error.strerror}", is_final=True) from None
