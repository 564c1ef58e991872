"""Puts the hash of the web page's password into the configuration file."""

import argparse
import getpass
import sys
from pathlib import Path

from stirwatch.cli.options import add_config
from stirwatch.model.errors import ConfigError, StirwatchError
from stirwatch.settings.document import MAX_FILE_BYTES, DocumentError
from stirwatch.settings.editing import with_changes
from stirwatch.settings.passwords import hash_password
from stirwatch.settings.saving import replace_file

MIN_LENGTH = 8
MAX_LENGTH = 256


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument(
        "--print", action="store_true", help="print the lines to paste, and change no file"
    )
    parser.add_argument(
        "--network", action="store_true", help="also put the page on the local network"
    )
    parser.epilog = "Without a terminal, the password is the first line of stdin."


def run(args: argparse.Namespace) -> int:
    if args.print:
        print("web:", *(f'  {key}: "{value}"' for key, value in _web(args).items()), sep="\n")
        return 0
    if args.config is None:
        raise StirwatchError("name the configuration file with --config, or use --print")
    # The file is not loaded: one that listens on the network is refused until it has a password.
    path: Path = args.config.resolve()
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        replace_file(path, with_changes(data, {"web": _web(args)}))
    except DocumentError as error:
        raise ConfigError(f"{path}:{error.line}: {error}") from None
    except ValueError as error:
        raise StirwatchError(f"can't edit {path}: {error}; use --print and paste") from None
    except OSError as error:
        hint = "; try sudo" if isinstance(error, PermissionError) else ""
        raise StirwatchError(f"can't change {path}: {error.strerror}{hint}") from None
    how = "Restart" if args.network else "Reload or restart"
    print(f"The password's hash is now in {path}. {how} Stirwatch to use it.")
    return 0


def _web(args: argparse.Namespace) -> dict[str, str]:
    host = {"host": "0.0.0.0"} if args.network else {}
    return host | {"password_hash": hash_password(_ask())}


def _ask() -> str:
    try:
        if sys.stdin.isatty():
            password = getpass.getpass("New password: ")
            if getpass.getpass("Once more: ") != password:
                raise StirwatchError("the two passwords differ; nothing was changed")
        else:
            password = sys.stdin.buffer.readline(4096).decode("utf-8-sig").rstrip("\r\n")
    except (EOFError, UnicodeError):
        raise StirwatchError("no password could be read; it must be UTF-8 text") from None
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise StirwatchError(f"a password has from {MIN_LENGTH} to {MAX_LENGTH} characters")
    return password
