"""A real RTSP server on loopback, and FFmpeg playing files into it as a camera would."""

import json
import shutil
import socket
import subprocess
from contextlib import ExitStack

from tests.support.broker import free_port
from tests.support.needs import need
from tests.support.waiting import wait_until


class RtspServer(ExitStack):
    def __init__(self, folder):
        super().__init__()
        need(shutil.which("mediamtx") and shutil.which("ffmpeg"), "mediamtx and ffmpeg")
        self._port = free_port()
        config = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self._port}",
            "rtspTransports": ["tcp"],
            "paths": {"all_others": None},
        }
        (path := folder / "mediamtx.yml").write_text(json.dumps(config))
        self._start("mediamtx", path, cwd=folder)
        wait_until(self._is_listening, what="MediaMTX")

    def url(self, name):
        return f"rtsp://127.0.0.1:{self._port}/{name}"

    def play(self, loop=False, **videos):
        """In step, each under its own name. Returns the process."""
        command = ["ffmpeg", "-v", "error", "-nostdin"]
        for video in videos.values():
            command += ["-re", "-stream_loop", -1 if loop else 0, "-i", video]
        for index, name in enumerate(videos):
            command += [
                "-map",
                index,
                "-c",
                "copy",
                "-rtsp_transport",
                "tcp",
                "-f",
                "rtsp",
                self.url(name),
            ]
        return self._start(*command)

    def _start(self, *command, **options):
        process = self.enter_context(subprocess.Popen(list(map(str, command)), **options))
        self.callback(process.kill)
        return process

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0
