"""Both `arm` and `disarm`."""

import argparse

from stirwatch.cli.options import add_socket, socket_from
from stirwatch.outputs.socket.client import ask


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_socket(parser)


def run(args: argparse.Namespace) -> int:
    print("armed" if ask(socket_from(args), args.command)["armed"] else "disarmed")
    return 0
