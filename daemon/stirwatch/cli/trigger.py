import argparse

from stirwatch.cli.options import add_socket, seconds, socket_from
from stirwatch.outputs.socket.client import ask


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("label", nargs="?", default="trigger", help="a name for the records")
    parser.add_argument(
        "--duration", type=seconds, default=0.0, help="count as motion for this long, as in 10s"
    )
    add_socket(parser)


def run(args: argparse.Namespace) -> int:
    ask(socket_from(args), "trigger", label=args.label, duration_s=args.duration)
    print("triggered")
    return 0
