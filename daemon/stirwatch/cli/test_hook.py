import argparse
import asyncio
import tempfile
from pathlib import Path
from socket import gethostname

from stirwatch.cli.options import add_config, settings_from
from stirwatch.model.errors import StirwatchError
from stirwatch.outputs.hooks.calls import HookFailure, try_hook
from stirwatch.outputs.hooks.samples import sample_call
from stirwatch.outputs.socket.client import ask
from stirwatch.settings.root import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hook", help="the hook's name in the configuration")
    parser.add_argument(
        "--type", help="the type of record to send (default: the first that the hook takes)"
    )
    add_config(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    if (hook := settings.hooks.get(args.hook)) is None:
        known = ", ".join(settings.hooks) or "none"
        raise StirwatchError(f"no hook is called {args.hook!r} (hooks: {known})")
    if (record_type := args.type or hook.records[0]) not in hook.records:
        raise StirwatchError(f"the hook {args.hook} takes only {', '.join(hook.records)}")
    with tempfile.TemporaryDirectory(prefix="stirwatch-") as folder:
        call = sample_call(record_type, hook, settings, Path(folder))
        try:
            asyncio.run(try_hook(hook, call, _page_url(settings), Path(folder), _show))
        except HookFailure as failure:
            raise StirwatchError(f"the hook {args.hook} failed: {failure}") from None
    print(f"The hook {args.hook} took a test {record_type} record.")
    return 0


def _page_url(settings: Settings) -> str:
    web = settings.web
    if web.public_url or not web.enabled:
        return web.public_url or ""
    try:
        return str(ask(settings.socket.path, "status")["status"]["web_url"] or "")
    except StirwatchError:  # the daemon is not running
        return f"http://{gethostname()}:{web.port}/"


def _show(text: str) -> None:
    """A server's answer must not be able to steer the terminal."""
    for line in text.splitlines():
        print("".join(char if char.isprintable() else " " for char in line), flush=True)
