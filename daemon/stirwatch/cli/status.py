import argparse
import json
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from stirwatch.cli.options import add_socket, socket_from
from stirwatch.outputs.socket.client import ask
from stirwatch.settings.units import format_size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_socket(parser)
    parser.add_argument("--json", action="store_true", help="print everything, as JSON")


def run(args: argparse.Namespace) -> int:
    status = ask(socket_from(args), "status")["status"]
    if args.json:
        print(json.dumps(status))
    else:
        for name, value in _rows(status):
            print(f"{name:<9} {value}")
    return 0


def _rows(status: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "camera", status["camera"]
    yield "state", f"{status['state']}, {'armed' if status['armed'] else 'disarmed'}"
    for problem, detail in status["problems"].items():
        yield "problem", f"{problem}: {detail}"
    if not status["problems"]:
        yield "health", "ok"
    yield "running", f"{timedelta(seconds=round(status['uptime_s']))}"
    yield "events", f"{status['counts'].get('events', 0)} since the start"
    if status["size"]:
        yield "source", "{}x{} at {} fps".format(*status["size"], status["fps"])
        yield "analysis", "{}x{} at {} fps".format(*status["analysis_size"], status["analysis_fps"])
    if usage := status["storage"]:
        used, most, free = (format_size(usage[f"{key}_bytes"]) for key in ("used", "max", "free"))
        yield "storage", f"{used} of {most}; {free} free on the disk; events: {usage['events']}"
    if (backup := status.get("backup")) and backup["files"]:
        age = timedelta(seconds=round(backup["age_s"]))
        yield "backup", f"files waiting: {backup['files']}, the oldest for {age}"
    elif backup:
        yield "backup", "up to date"
    if status["drops"]:
        yield "dropped", ", ".join(f"{count} {what}" for what, count in status["drops"].items())
    if status["web_url"]:
        yield "web", status["web_url"]
