"""Both `keep` and `delete`."""

import argparse
import sys

from stirwatch.cli.options import add_socket, socket_from
from stirwatch.outputs.socket.client import RefusalError, ask


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "events", nargs="+", type=int, metavar="EVENT", help="an id, as `stirwatch events` lists"
    )
    if parser.prog.endswith("keep"):
        parser.add_argument("--release", action="store_true", help="let retention have it again")
    add_socket(parser)


def run(args: argparse.Namespace) -> int:
    path, status = socket_from(args), 0
    fields, done = {}, "deleted"
    if args.command == "keep":
        fields, done = {"kept": not args.release}, "released" if args.release else "kept"
    for event in args.events:
        try:
            ask(path, args.command, event=event, **fields)
            print(f"{done} {event}")
        except RefusalError as error:
            print(f"stirwatch: {error}", file=sys.stderr)
            status = error.exit_status
    return status
