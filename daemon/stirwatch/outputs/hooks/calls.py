"""One try at a hook."""

import asyncio
import importlib
import os
import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from stirwatch.outputs.disk_reads import on_disk
from stirwatch.outputs.hooks.filling import (
    Call,
    Values,
    filled_command,
    filled_headers,
    filled_url,
    variables,
)
from stirwatch.settings.hooks import HookSettings

# With these a child could speak to systemd in the daemon's name.
_PRIVATE_VARIABLES = ("NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC")
_CONTENT_TYPES = {".jpg": "image/jpeg", ".mp4": "video/mp4"}
_SHOWN_BYTES = 4096

Show = Callable[[str], object]


class HookFailure(Exception):
    def __init__(self, cause: str, *, is_final: bool = False) -> None:
        super().__init__(cause)
        self.is_final = is_final  # another try would fare no better


async def try_hook(
    hook: HookSettings, call: Call, page_url: str, storage_dir: Path, show: Show | None = None
) -> None:
    """Raises HookFailure. With `show`, the answer is not thrown away."""
    line, values = call.record.line(), call.values(page_url, storage_dir)
    try:
        async with asyncio.timeout(hook.timeout_s):
            if hook.url:
                await _send(hook, line, values, show)
            else:
                await _run(hook, line, {**values, "storage": str(storage_dir)}, show)
    except TimeoutError:
        raise HookFailure(f"not done within {hook.timeout_s:g} s") from None


async def load_http() -> None:
    """The import is too slow for the loop, and too large for a camera that sees nothing."""
    await asyncio.to_thread(importlib.import_module, "aiohttp")


async def _run(hook: HookSettings, line: bytes, values: Values, show: Show | None) -> None:
    environment = {key: value for key, value in os.environ.items() if key not in _PRIVATE_VARIABLES}
    try:
        process = await asyncio.create_subprocess_exec(
            *filled_command(hook.command, values),
            stdin=asyncio.subprocess.PIPE,
            stdout=None if show else asyncio.subprocess.DEVNULL,  # stderr joins the daemon's log
            env=environment | variables(values),
            start_new_session=True,
        )
    except OSError as error:
        raise HookFailure(f"can't run {hook.command[0]}: {error.strerror}") from None
    try:
        await process.communicate(line)
    except asyncio.CancelledError:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)  # the whole group: a script's children too
        await process.wait()
        raise
    if process.returncode:
        raise HookFailure(f"{hook.command[0]} exited with status {process.returncode}")


async def _send(hook: HookSettings, line: bytes, values: Values, show: Show | None) -> None:
    """Failures never quote the URL, which is often the secret."""
    await load_http()
    import aiohttp

    body: bytes | BinaryIO | aiohttp.FormData = line
    usual_headers = {"Content-Type": "application/json"}
    with ExitStack() as cleanup:
        if hook.body == "file":
            path = Path(values["file"])
            file, content_type = (
                cleanup.enter_context(await _open(path)),
                _CONTENT_TYPES[path.suffix],
            )
            body, usual_headers = file, {"Content-Type": content_type}
            if hook.form_field:
                body, usual_headers = aiohttp.FormData(), {}
                body.add_field(hook.form_field, file, filename=path.name, content_type=content_type)
        try:
            async with (
                aiohttp.ClientSession(
                    headers=usual_headers, timeout=aiohttp.ClientTimeout()
                ) as session,
                session.request(
                    hook.method,
                    filled_url(str(hook.url), values),
                    data=body,
                    headers=filled_headers(hook.headers, values),
                    allow_redirects=False,
                ) as response,
            ):
                status = response.status
                if show:
                    show(f"{status} {response.reason}")
                    show((await response.content.read(_SHOWN_BYTES)).decode(errors="replace"))
        except aiohttp.ClientConnectorError as error:
            raise HookFailure(f"can't connect to {error.host}: {error.os_error}") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise HookFailure(f"the request failed ({type(error).__name__})") from None
    if status >= 300:
        is_passing = status >= 500 or status in (408, 429)
        raise HookFailure(f"the server answered {status}", is_final=not is_passing)


async def _open(path: Path) -> BinaryIO:
    try:
        return await on_disk(lambda file: file.open("rb"), path)
    except OSError as error:
        raise HookFailure(f"can't read {path}: {error.strerror}", is_final=True) from None
