import argparse
import asyncio
import socket
import tempfile
from pathlib import Path

from stirwatch.app import App
from stirwatch.cli.narration import narrate
from stirwatch.settings.loader import load_settings
from stirwatch.settings.web import WebSettings

_CONFIG = """
camera: demo
source: {type: demo}
detection:
  zones:
    garden: {points: [[0, 0.45], [0.6, 0.45], [0.6, 1], [0, 1]]}
    door: {points: [[0.6, 0.35], [1, 0.35], [1, 1], [0.6, 1]]}
storage: {dir: ., max_size: 200MB}
socket: {path: events.sock}
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="for the web page (default: 8642, if it is free)")


def run(args: argparse.Namespace) -> int:
    port = _usual_port_or_any() if args.port is None else args.port
    with tempfile.TemporaryDirectory(prefix="stirwatch-demo-") as folder:
        config = Path(folder, "demo.yaml")  # for the page to save into
        config.write_text(f"{_CONFIG}web: {{port: {port}, neighbours: false}}\n")
        app = App(load_settings(config), config)

        def on_started() -> None:
            print("Someone walks through the garden every 20 s. Stop with Ctrl-C.")
            print(f"Files, removed at the end: {folder}")
            narrate(app.bus, app.lifetime, app.settings.socket.path, app.status().web_url)

        return asyncio.run(app.run(on_started))


def _usual_port_or_any() -> int:
    usual = WebSettings()
    try:
        socket.create_server((usual.host, usual.port)).close()
    except OSError:
        return 0
    return usual.port
