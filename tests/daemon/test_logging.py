"""What `stirwatch run > log 2>&1` leaves in the log."""

import os
import re
import socket

from tests.support.daemon import stirwatch
from tests.support.waiting import wait_until


def test_it_has_the_start_the_addresses_events_recoveries_and_the_stop(start_daemon, request):
    absent_broker = socket.socket()
    request.addfinalizer(absent_broker.close)
    absent_broker.bind(("127.0.0.1", 0))
    first = start_daemon({"mqtt": {"port": absent_broker.getsockname()[1]}})
    first.wait_until_watching()
    first.request("trigger", label="bell\nforged", duration_s=60)
    event = first.wait_for("motion_start")["event"]
    wait_until(lambda: any(each["type"] == "motion_start" for each in first.stored_records()))
    url = first.status()["web_url"]
    wait_until(lambda: "motion_start" in first.log())
    first.kill()
    log = first.log()
    assert f"starting the camera 'test', from a demo source, with {first.config_path}" in log
    assert f"storage: {first.storage}; socket: {first.socket_path}" in log
    assert f"web page: {url}" in log
    assert "MQTT topics begin with stirwatch/test/" in log
    assert f"motion_start: event {event}" in log
    assert all(re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [A-Z]+ ", at) for at in log.splitlines())

    second = start_daemon()
    second.wait_until_watching()
    second.reload({"sourse": {}})
    second.wait_for("health", problem="config_refused", ok=False)
    second.reload({})
    second.wait_for("health", problem="config_refused", ok=True)
    assert second.stop() == 0
    log = second.log()
    assert re.search(rf"motion_end: event {event}, .*\(interrupted\)", log)
    assert re.search(r"WARNING config_refused: the old(.*\n)+.*INFO +config_refused: over", log)
    assert log.endswith("stopped\n")


def test_a_name_that_the_locale_lacks_is_still_printed(tmp_path):
    (tmp_path / "Tür.yaml").touch()
    result = stirwatch(
        "check", "-c", "Tür.yaml", cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (result.returncode, result.stdout) == (0, "T\\xfcr.yaml: ok\n")
