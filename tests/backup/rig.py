"""The real store and backup without a camera, and rclone's own servers on loopback."""

import io
import json
import os
import random
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import av

from stirwatch.model.records import Clip, MotionEnd, MotionStart, Snapshot
from stirwatch.outputs.backup.backup import Backup
from stirwatch.recording.salvage import salvage
from stirwatch.storage.store import Store
from tests.support.needs import need
from tests.support.parts import Parts
from tests.support.waiting import wait_until

PASSWORD = "correct-horse-7"
_random = random.Random(0)


class Camera(Parts):
    """A second one on the same folder is a restart. With no `to` there is no backup."""

    def __init__(self, root, to=None, name="yard", storage=(), now_s=None, **backup):
        config = {
            "camera": name,
            "storage": {"dir": str(root), **dict(storage)},
            "socket": {"path": f"{root}.sock"},
            "backup": {"to": to and str(to), **backup},
        }
        super().__init__(json.dumps(config, ensure_ascii=False))
        if now_s:
            self.wall_clock = lambda: now_s
        self.root, self.records, self.written = root, [], {}
        self.bus.subscribe(self.records.append)
        parts = self.bus, self.problems, self.stats
        self.store = Store(self.settings, *parts, self.lifetime, salvage)
        self.store.open()
        self.backup = to and Backup(self.settings, self.store, *parts)
        if self.backup:
            self.backup.start()
        self.store.start()
        self._is_open = True

    def close(self):
        if self._is_open:
            self._is_open = False
            self.store.close()
            if self.backup:
                self.backup.close()

    def write(self, top, record, ending, size_bytes):
        """A file of random bytes, named after a record. Returns its path."""
        clock = record.time[11:19].replace(":", "-")
        key = f"{record.seq:012x}" if top in ("activity", "segments") else record.seq
        path = f"{top}/{record.time[:10]}/{clock}_{key}{ending}"
        self.written[path] = _random.randbytes(size_bytes)
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(self.written[path])
        return path

    def visit(self, clip_bytes=50_000):
        """Returns the paths of the event's snapshot and clip."""
        start = self.bus.publish(MotionStart())
        jpeg, mask = (
            self.write(top, start, f"-start.{kind}", 2000)
            for top, kind in (("snapshots", "jpg"), ("masks", "png"))
        )
        del self.written[mask]
        self.bus.publish(Snapshot(event=start.event, moment="start", path=jpeg, mask=mask))
        self.bus.publish(MotionEnd(event=start.event))
        clip = self.write("clips", start, ".mp4", clip_bytes)
        self.bus.publish(Clip(event=start.event, path=clip, duration_s=1, size_bytes=clip_bytes))
        return jpeg, clip

    def expected(self, folder="yard"):
        return {f"{folder}/{path.split('/', 1)[1]}": data for path, data in self.written.items()}

    def problem(self):
        self.backup.check_health()
        return self.problems.standing().get("backup", "")

    def wait_until_copied(self):
        wait_until(lambda: not self.backup.status().files and not self.problem(), what="the copies")

    def missed(self):
        found = (record for record in self.records if record.type == "backup_missed")
        return {path: record.reason for record in found for path in record.paths}


def contents(folder):
    """Every file under a folder, hidden ones too."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def pictures(data):
    """A digest of each picture of a video, which must begin at once and decode without a fault."""
    with av.open(io.BytesIO(data)) as video:
        video.streams.video[0].codec_context.options = {"err_detect": "explode"}
        found = list(video.decode(video=0))
    assert found[0].key_frame and found[0].time < 0.5
    return [hash(picture.to_ndarray().tobytes()) for picture in found]


def assert_pieces_make_the_start_of(clip, pieces):
    """Returns how many of its pictures they hold."""
    whole, held = pictures(clip), set()
    for piece in pieces:
        places = [whole.index(picture) for picture in pictures(piece)]
        assert places == sorted(places)
        held.update(places)
    assert held == set(range(len(held)))
    return len(held)


class Server:
    """`to` is a connection string with the password in it; `config` is the same remote as `nas`."""

    def __init__(self, protocol, folder, scratch):
        need(shutil.which("rclone"), "rclone")
        self.protocol, self.folder, self._scratch = protocol, folder, scratch
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.obscured = subprocess.check_output(["rclone", "obscure", PASSWORD], text=True).strip()
        options = {"user": "camera", "pass": self.obscured} | {
            "sftp": {"host": "127.0.0.1", "port": self.port},
            "webdav": {"url": f"http://127.0.0.1:{self.port}"},
        }[protocol]
        self.to = f":{protocol}," + ",".join(f"{k}='{v}'" for k, v in options.items()) + ":"
        self.config = f"[nas]\ntype = {protocol}\n" + "".join(
            f"{key} = {value}\n" for key, value in options.items()
        )
        self._process = None

    def start(self):
        address = f"127.0.0.1:{self.port}"
        options = ["--user=camera", f"--pass={PASSWORD}", "--dir-cache-time=0s", "--config="]
        options += [f"--addr={address}", f"--cache-dir={self._scratch}"]
        command = ["rclone", "serve", self.protocol, self.folder, *options]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        wait_until(self._listens, what="the server")

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def _listens(self):
        assert self._process.poll() is None, "the server has exited"
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0


def children(parent=None):
    """The command lines of a process's children by id, as anyone on the machine can read them."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            if f"PPid:\t{parent or os.getpid()}\n" in (process / "status").read_text():
                found[process.name] = (process / "cmdline").read_text()
    return found
