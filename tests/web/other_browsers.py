"""Firefox and WebKit as Debian ships them, each with just enough of its remote protocol."""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.needs import need
from tests.support.waiting import wait_until


@contextmanager
def _running(command, port, **environment):
    process = subprocess.Popen(command, env=os.environ | environment, start_new_session=True)

    def connected():
        with suppress(ConnectionError):
            return socket.create_connection(("127.0.0.1", port))

    try:
        with wait_until(connected, 120) as connection:
            yield connection
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def firefox(folder):
    """Yields `visit(url)` and `run(script)`. A message is its length, a colon and JSON."""
    need(shutil.which("firefox-esr"), "firefox-esr")
    port, numbers = _free_port(), itertools.count()
    preferences = {"marionette.port": port, "network.dns.disabled": True, "network.proxy.type": 0}
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    (folder / "user.js").write_text("".join(lines))
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", folder]
    with _running(command, port, HOME=str(folder)) as connection:
        replies = connection.makefile("rb")

        def receive():
            length = b"".join(iter(lambda: replies.read(1) or b":", b":"))
            return json.loads(replies.read(int(length)))

        def ask(name, **fields):
            message = json.dumps([0, next(numbers), f"WebDriver:{name}", fields]).encode()
            connection.sendall(b"%d:%s" % (len(message), message))
            _, _, error, result = receive()
            assert not error, error
            return result.get("value")

        receive()
        ask("NewSession")
        yield (
            lambda url: ask("Navigate", url=url),
            lambda script: ask("ExecuteScript", script=script, args=[]),
        )


@contextmanager
def webkit(folder):
    """The same, through WebDriver."""
    need(shutil.which("WebKitWebDriver") and shutil.which("xvfb-run"), "webkit2gtk-driver and xvfb")
    port, direct = _free_port(), urllib.request.build_opener(urllib.request.ProxyHandler({}))
    program = next(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser"))

    def ask(path, **fields):
        url = f"http://127.0.0.1:{port}/session{path}"
        with direct.open(url, json.dumps(fields).encode(), 120) as reply:
            return json.load(reply)["value"]

    command = ["xvfb-run", "--auto-servernum", "WebKitWebDriver", f"--port={port}"]
    with _running(command, port, HOME=str(folder)):
        options = {"binary": str(program), "args": ["--automation"]}
        session = ask("", capabilities={"alwaysMatch": {"webkitgtk:browserOptions": options}})
        yield (
            lambda url: ask(f"/{session['sessionId']}/url", url=url),
            lambda script: ask(f"/{session['sessionId']}/execute/sync", script=script, args=[]),
        )
