import argparse
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence

from stirwatch.model.errors import StirwatchError

# Name: module and help. Only the chosen command's module is imported.
COMMANDS = {
    "run": ("run", "run the daemon"),
    "demo": ("demo", "run the daemon on a synthetic scene: no camera, no configuration"),
    "scan": ("scan", "find the motion in a video or a folder of images, at full speed"),
    "check": ("check", "check a configuration file"),
    "example": ("example", "print a configuration file with every setting, commented"),
    "from-motion": ("from_motion", "convert a Motion or motionEye configuration"),
    "events": ("events", "list or follow the stored events"),
    "keep": ("keep", "spare an event from retention"),
    "delete": ("keep", "delete an event, with its clips and pictures"),
    "status": ("status", "show what the running daemon is doing"),
    "arm": ("arm", "make events and clips again"),
    "disarm": ("arm", "make no events or clips until armed"),
    "trigger": ("trigger", "start an event from outside, as a doorbell or a PIR sensor would"),
    "calibrate": ("calibrate", "find the sensitivity that suits your own scene"),
    "doctor": ("doctor", "check the camera and the board, and say how to cure each problem"),
    "test-hook": ("test_hook", "send a test through a hook, and print the answer"),
    "fetch-model": ("fetch_model", "download the model that tells people, vehicles and animals"),
    "password": ("password", "set the web page's password"),
}


def main(argv: Sequence[str] | None = None) -> int:
    # No code here uses BLAS, whose idle threads would cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(level=logging.WARNING, format="stirwatch: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        args = _parser(words[0] if words else "").parse_args(words)
        status: int = args.run(args)
        sys.stdout.flush()
    except StirwatchError as error:
        print(f"stirwatch: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Keep Python's last flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stirwatch", description="Motion detection for an unattended camera."
    )
    if chosen == "--version":
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=version("stirwatch"))
    else:
        parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = importlib.import_module(f"stirwatch.cli.{module_name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
