"""The installed service under real systemd. The tests share one guest, and run in order."""

import json

import av
import pytest

from tests.support.videos import walker_frames, write_video
from tests.system import debian
from tests.system.guest import Guest

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3 * 3600)]

CONFIG = "/etc/stirwatch/stirwatch.yaml"
FILE_SOURCE = "source: {type: file, path: /srv/walk.mp4, loop: true}"
# Emulation stalls for seconds at a time when the machine is busy.
USB_SOURCE = "source: {type: usb, path: /dev/video0, size: 320x180, fps: 5, timeout: 20s}"
PATCH_SETTINGS = """\
import sys
from urllib.request import Request, urlopen
url = "http://127.0.0.1:8642/api/settings"
urlopen(url).close()
print(urlopen(Request(url, sys.argv[1].encode(), method="PATCH")).read().decode())
"""


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    tree = debian.tree("trixie", "qemu-system-x86_64", "mke2fs")
    guest = Guest(tmp_path_factory.mktemp("guest") / "share")
    debian.fill_share(guest.share, "3.13")
    with guest.boot(tree) as qemu:
        try:
            yield guest
        finally:
            qemu.kill()
            guest.share.with_name("root.img").unlink()


def show(guest, name, unit="stirwatch"):
    return guest.run(f"systemctl show --value -p {name} {unit}")


def wait_for_log(guest, words):
    guest.wait_for(f"journalctl -u 'stirwatch*' | grep -qF '{words}'")


def frames_in_newest_clip(guest, camera, storage):
    match = f"STIRWATCH_TYPE=clip STIRWATCH_CAMERA={camera}"
    entry = json.loads(guest.wait_for(f"journalctl -n 1 -o json {match} | grep ."))
    guest.run(f"cat {storage}/{entry['STIRWATCH_PATH']} > /share/clip.mp4")
    with av.open(str(guest.share / "clip.mp4")) as clip:
        return [(frame.width, frame.height) for frame in clip.decode(video=0)]


def test_a_first_install_without_a_camera_says_so(guest):
    done = guest.attempt(debian.INSTALL, timeout_s=2 * 3600)
    assert "installed, but isn't working yet" in done.output
    assert "Pi camera" in done.output or "no camera" in done.output
    assert show(guest, "UnitFileState") == "enabled"


def test_ready_then_an_event_and_its_clip_from_inside_the_sandbox(guest):
    write_video(guest.share / "walk.mp4", walker_frames(20, walks=[(5, 8)]))
    guest.run("install -m 644 /share/walk.mp4 /srv")
    guest.write(CONFIG, f"camera: door\n{FILE_SOURCE}")
    kernels = guest.run("ls -l --full-time /var/cache/stirwatch")
    guest.run("systemctl restart stirwatch")
    assert show(guest, "ActiveState") == "active"
    assert "320x240" in show(guest, "StatusText")
    assert guest.run("ls -l --full-time /var/cache/stirwatch") == kernels

    process = guest.run(f"cat /proc/{show(guest, 'MainPID')}/status")
    assert f"Uid:\t{guest.run('id -u stirwatch')}" in process
    assert "Seccomp:\t2" in process
    assert len(frames_in_newest_clip(guest, "door", "/var/lib/stirwatch")) > 60
    assert "door" in guest.run("stirwatch status")


def test_reload_takes_a_good_file_and_refuses_a_bad_one(guest):
    pid = show(guest, "MainPID")
    guest.write(CONFIG, f"camera: door\n{FILE_SOURCE}\ndetection: {{sensitivty: 0.6}}")
    assert guest.attempt("systemctl reload stirwatch").status != 0
    guest.wait_for("systemctl show -p StatusText stirwatch | grep -q sensitivty")
    guest.run(f"sed -i s/sensitivty/sensitivity/ {CONFIG}; systemctl reload stirwatch")
    guest.wait_for("! systemctl show -p StatusText stirwatch | grep -q sensitivty")
    assert (show(guest, "MainPID"), show(guest, "ActiveState")) == (pid, "active")


def test_the_page_saves_though_the_service_cannot_write_its_file(guest):
    guest.write("/tmp/patch.py", PATCH_SETTINGS)
    guest.run(f"echo '# mine' >> {CONFIG}")
    before = guest.run(f"stat -c '%U %G %a' {CONFIG}")
    saved = guest.run("""python3 /tmp/patch.py '{"detection": {"sensitivity": 0.7}}'""")
    assert json.loads(saved)["detection"]["sensitivity"] == 0.7
    assert guest.run(f"stat -c '%U %G %a' {CONFIG}") == before == "root stirwatch 640"
    assert all(words in guest.run(f"cat {CONFIG}") for words in ("sensitivity: 0.7", "# mine"))
    assert "403" in guest.attempt("""python3 /tmp/patch.py '{"hooks": {}}'""").output
    assert guest.attempt("runuser -u stirwatch -- touch /etc/stirwatch/new.yaml").status != 0
    assert guest.attempt(f"runuser -u stirwatch -- test -w {CONFIG}").status != 0


def test_the_watchdog_restarts_a_hung_pipeline(guest):
    pid = show(guest, "MainPID")
    guest.run("mkfifo -m 644 /srv/trap; mv /srv/trap /srv/walk.mp4")  # blocks the next loop
    wait_for_log(guest, "Watchdog timeout")
    guest.run("install -m 644 /share/walk.mp4 /srv")
    guest.wait_for(f"systemctl -q is-active stirwatch && [ ! -e /proc/{pid} ]")


def test_a_clean_stop_closes_the_open_event(guest):
    guest.run("stirwatch trigger --duration 600s")
    guest.wait_for("systemctl show -p StatusText stirwatch | grep -q Motion")
    guest.run("systemctl stop stirwatch")
    assert (show(guest, "Result"), show(guest, "ExecMainStatus")) == ("success", "0")
    lines = guest.run("find /var/lib/stirwatch/events -name '*.jsonl' | xargs cat").splitlines()
    records = sorted(map(json.loads, lines), key=lambda record: record["seq"])
    assert [each for each in records if each["type"] == "motion_end"][-1]["reason"] == "stopped"


def test_a_bad_configuration_is_not_retried(guest):
    guest.write(CONFIG, "sourse: {}")
    assert guest.attempt("systemctl start stirwatch").status != 0
    assert (show(guest, "SubState"), show(guest, "ExecMainStatus")) == ("failed", "78")


def test_vivid_as_a_second_usb_camera(guest):
    guest.run(f"modprobe vivid; udevadm settle; {debian.INSTALL} --camera usb")
    guest.run(f"sed -i 's|^source:.*|{USB_SOURCE}|' /etc/stirwatch/usb.yaml")
    report = guest.attempt("stirwatch doctor -c /etc/stirwatch/usb.yaml").output
    assert "(rawvideo yuyv422) gives 320x180" in report
    assert "checked as the user stirwatch" in report
    assert "problem" not in report

    guest.run("systemctl start stirwatch@usb; stirwatch trigger -c /etc/stirwatch/usb.yaml")
    assert frames_in_newest_clip(guest, "usb", "/var/lib/stirwatch-usb")[:5] == [(320, 180)] * 5
    cameras = "__import__('urllib.request').request.urlopen('http://127.0.0.1:8643/api/cameras')"
    listed = json.loads(guest.run(f'python3 -c "print({cameras}.read().decode())"'))["cameras"]
    assert [camera["name"] for camera in listed] == ["usb", "door"]


def test_a_busy_or_forbidden_usb_camera(guest):
    guest.write("/tmp/other.yaml", f"{USB_SOURCE}\nweb: {{port: 0}}\nsocket: {{path: s}}")
    guest.run("echo 'storage: {dir: other}' >> /tmp/other.yaml")
    run = "env STIRWATCH_CACHE_DIR=/var/cache/stirwatch stirwatch run -c /tmp/other.yaml"
    busy = guest.attempt(run).output
    assert f"is busy: stop stirwatch (pid {show(guest, 'MainPID', 'stirwatch@usb')})" in busy
    guest.run("rm -rf /tmp/other")
    without_groups = "setpriv --reuid stirwatch --regid stirwatch --clear-groups"
    assert "usermod -aG video stirwatch" in guest.attempt(f"{without_groups} {run}").output


def test_a_usb_camera_unplugged_and_plugged_back(guest):
    guest.run("echo vivid.0 > /sys/bus/platform/drivers/vivid/unbind")
    wait_for_log(guest, "camera_lost")
    guest.wait_for("modprobe -r vivid")
    guest.run("modprobe vivid")
    guest.wait_for("systemctl show -p StatusText stirwatch@usb | grep -q 320x180")
    assert "dumped" not in guest.run("journalctl -u stirwatch@usb")


def test_uninstalling_stops_everything_and_keeps_the_footage(guest):
    guest.run(f"{debian.INSTALL} --uninstall")
    assert guest.attempt("pgrep -u stirwatch").status == 1
    assert guest.run("find /var/lib/stirwatch/clips -name '*.mp4'")
