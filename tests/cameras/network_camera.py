"""A network camera on loopback: MJPEG over HTTP, and H.264 over RTSP with RTP on the same TCP."""

import base64
import contextlib
import itertools
import re
import socketserver
import ssl
import struct
import threading
import time
from fractions import Fraction

import av
import numpy as np
import simplejpeg

from tests.cameras import scenes
from tests.recording.numbered import number

RTP_CLOCK_HZ = 90_000
RTP_PAYLOAD_BYTES = 1400
SDP = (
    "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
    "a=fmtp:96 packetization-mode=1\r\na=control:video\r\n"
)
SOUND_SDP = "m=audio 0 RTP/AVP 0\r\na=control:sound\r\n"


class NetworkCamera:
    """Change its habits at any time, or as arguments. `stop` and `start` keep the port."""

    scene, size = "yard", (320, 240)
    silent = False  # it sends no video
    stalled = False  # the network holds back what it sends
    has_sound = is_numbered = False
    codec = "libx264"
    x264 = ""  # more parameters
    keyframe_every_s, first_keyframe_s, sound_from_s = 1, 0, 0
    framing = "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n"
    has_first_boundary = True

    def __init__(self, scheme, credentials=None, fps=15, certificate=None, **habits):
        self.certificate, self.requests = certificate, 0
        self.scheme, self.credentials, self.fps = scheme, credentials, fps
        self.clock = lambda time_s: time_s
        self.port = self.sent = 0
        vars(self).update(habits)
        self.start()

    def url(self, credentials=None, path="/stream"):
        user = f"{credentials}@" if credentials else ""
        return f"{self.scheme}://{user}127.0.0.1:{self.port}{path}"

    def start(self):
        self._server = _Server(("127.0.0.1", self.port), _Connection)
        if self.certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate, self.certificate.with_name("key.pem"))
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self._server.camera, self._server.stopped = self, threading.Event()
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self):
        self._server.stopped.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True


class _Connection(socketserver.StreamRequestHandler):
    def handle(self):
        self.camera = self.server.camera
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            while request := self.rfile.readline().decode():
                self.camera.requests += 1
                lines = iter(lambda: self.rfile.readline().decode().strip(), "")
                self.headers = dict(line.split(": ", 1) for line in lines)
                if not self.answer(*request.split()[:2]):
                    return

    def answer(self, method, target):
        secret = base64.b64encode((self.camera.credentials or "").encode()).decode()
        if secret and self.headers.get("Authorization") != f"Basic {secret}":
            self.reply("401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"')
            return method != "GET"
        if target == "/snapshot":
            jpeg = _jpeg(next(self.pictures())[1])
            self.reply("200 OK", "Content-Type: image/jpeg", f"Content-Length: {len(jpeg)}")
            self.wfile.write(jpeg)
        elif "/stream" not in target:
            self.reply("404 Not Found")
        elif method == "GET":
            self.reply("200 OK", "Content-Type: multipart/x-mixed-replace; boundary=frame")
            self.send_jpegs()
        elif method == "PLAY":
            self.reply("200 OK", "Session: 1")
            self.send_video()
        else:
            channels = "2-3" if target.endswith("sound") else "0-1"
            transport = f"Transport: RTP/AVP/TCP;unicast;interleaved={channels}"
            body = SDP + SOUND_SDP * self.camera.has_sound if method == "DESCRIBE" else ""
            self.reply("200 OK", "Session: 1", transport, f"Content-Length: {len(body)}", body=body)
            return True
        return False

    def reply(self, status, *headers, body=""):
        first = [
            f"{self.camera.scheme[:4].upper()}/1.0 {status}",
            f"CSeq: {self.headers.get('CSeq')}",
        ]
        self.wfile.write("\r\n".join([*first, *headers, "", body]).encode())

    def pictures(self):
        """None while it is silent. After a stall, what was held back comes at once."""
        camera, rng, started = self.camera, np.random.default_rng(0), time.monotonic()
        for index in itertools.count():
            time_s = index / camera.fps
            if self.server.stopped.wait(started + time_s - time.monotonic()):
                return
            while camera.stalled and not self.server.stopped.wait(0.01):
                pass
            luma = scenes.picture(camera.scene, camera.size, time_s, rng)
            camera.sent = index
            yield (
                time_s,
                None if camera.silent else number(luma, index) if camera.is_numbered else luma,
            )

    def send_jpegs(self):
        for time_s, luma in self.pictures():
            if luma is not None:
                head = self.camera.framing.format(len(jpeg := _jpeg(luma)))
                if not (time_s or self.camera.has_first_boundary):
                    head = head.partition("\r\n")[2]
                self.wfile.write(head.encode() + jpeg + b"\r\n")

    def send_video(self):
        camera, encoders, self.sequences = self.camera, {}, [0, 0]
        for time_s, luma in self.pictures():
            if camera.has_sound and time_s >= camera.sound_from_s:
                self.send_rtp(
                    1,
                    0,
                    round(time_s * 8000),
                    bytes([round(time_s * camera.fps) % 256]) * (8000 // camera.fps),
                )
            if luma is None:
                continue
            frame = av.VideoFrame.from_ndarray(
                np.vstack([luma, np.full_like(luma[::2], 128)]), "yuv420p"
            )
            frame.pts = round(time_s * RTP_CLOCK_HZ)
            if camera.codec not in encoders:
                encoders[camera.codec] = _encoder(camera)
            for packet in encoders[camera.codec].encode(frame):
                if time_s < camera.first_keyframe_s and packet.is_keyframe:
                    continue
                payloads = list(_rtp_payloads(bytes(packet), camera.codec))
                ticks = round(camera.clock(packet.pts / RTP_CLOCK_HZ) * RTP_CLOCK_HZ)
                for payload in payloads:
                    self.send_rtp(0, 96 | 128 * (payload is payloads[-1]), ticks, payload)

    def send_rtp(self, track, kind, ticks, payload):
        self.sequences[track] = sequence = (self.sequences[track] + 1) % 65536
        rtp = struct.pack("!BBHII", 0x80, kind, sequence, ticks % 2**32, 1 + track) + payload
        self.wfile.write(struct.pack("!cBH", b"$", 2 * track, len(rtp)) + rtp)


def _encoder(camera):
    encoder = av.CodecContext.create(camera.codec, "w")
    encoder.width, encoder.height = camera.size
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, RTP_CLOCK_HZ)
    encoder.framerate, encoder.gop_size = camera.fps, round(camera.fps * camera.keyframe_every_s)
    own = (
        {"x264-params": camera.x264}
        if camera.codec == "libx264"
        else {"x265-params": "log-level=none"}
    )
    encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "qp": "22", **own}
    return encoder


def _jpeg(luma):
    return simplejpeg.encode_jpeg(np.dstack([luma] * 3), colorsubsampling="422")


def _rtp_payloads(access_unit, codec):
    """RFC 6184 and 7798: small NAL units whole, and large ones in fragments."""
    for unit in re.split(b"\0?\0\0\1", access_unit)[1:]:
        if len(unit) <= RTP_PAYLOAD_BYTES:
            yield unit
            continue
        first = 1 if codec == "libx264" else 2
        for at in range(first, len(unit), RTP_PAYLOAD_BYTES):
            edges = 0x80 * (at == first) | 0x40 * (at + RTP_PAYLOAD_BYTES >= len(unit))
            header = bytes([unit[0] & 0xE0 | 28, edges | unit[0] & 0x1F])
            if first == 2:
                header = bytes([unit[0] & 0x81 | 49 << 1, unit[1], edges | unit[0] >> 1 & 0x3F])
            yield header + unit[at : at + RTP_PAYLOAD_BYTES]
