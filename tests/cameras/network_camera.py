"""A network camera on loopback: MJPEG over HTTP, and H.264 over RTSP with RTP on the same TCP."""

import base64
import contextlib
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

RTP_CLOCK_HZ = 90_000
RTP_PAYLOAD_BYTES = 1400
SDP = (
    "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
    "a=fmtp:96 packetization-mode=1\r\na=control:video\r\n"
)


class NetworkCamera:
    """Change `scene`, `size` or `silent` at any time; `stop` and `start` keep the port."""

    def __init__(self, scheme, credentials=None, fps=15, certificate=None):
        self.certificate, self.requests = certificate, 0
        self.scheme, self.credentials, self.fps = scheme, credentials, fps
        self.scene, self.size, self.silent = "yard", (320, 240), False
        self.port = 0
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
            self.send_h264()
        else:
            transport = "Transport: RTP/AVP/TCP;unicast;interleaved=0-1"
            body = SDP if method == "DESCRIBE" else ""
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
        rng = np.random.default_rng(0)
        started = time.monotonic()
        while not self.server.stopped.wait(1 / self.camera.fps):
            if not self.camera.silent:
                time_s = time.monotonic() - started
                yield time_s, scenes.picture(self.camera.scene, self.camera.size, time_s, rng)

    def send_jpegs(self):
        for _, luma in self.pictures():
            jpeg = _jpeg(luma)
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            self.wfile.write(head.encode() + jpeg + b"\r\n")

    def send_h264(self):
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height = self.camera.size
        encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, RTP_CLOCK_HZ)
        encoder.framerate, encoder.gop_size = self.camera.fps, self.camera.fps
        encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "qp": "22"}
        sequence = 0
        for time_s, luma in self.pictures():
            planes = np.vstack([luma, np.full_like(luma[::2], 128)])
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
            frame.pts = int(time_s * RTP_CLOCK_HZ)
            for packet in encoder.encode(frame):
                payloads = list(_rtp_payloads(bytes(packet)))
                for payload in payloads:
                    kind = 96 | 128 * (payload is payloads[-1])
                    sequence = (sequence + 1) % 65536
                    rtp = struct.pack("!BBHII", 0x80, kind, sequence, packet.pts, 1) + payload
                    self.wfile.write(struct.pack("!cBH", b"$", 0, len(rtp)) + rtp)


def _jpeg(luma):
    return simplejpeg.encode_jpeg(np.dstack([luma] * 3), colorsubsampling="422")


def _rtp_payloads(access_unit):
    """RFC 6184: small NAL units whole, large ones as FU-A fragments."""
    for unit in re.split(b"\0?\0\0\1", access_unit)[1:]:
        if len(unit) <= RTP_PAYLOAD_BYTES:
            yield unit
            continue
        for at in range(1, len(unit), RTP_PAYLOAD_BYTES):
            edges = 0x80 * (at == 1) | 0x40 * (at + RTP_PAYLOAD_BYTES >= len(unit))
            header = bytes([unit[0] & 0xE0 | 28, edges | unit[0] & 0x1F])
            yield header + unit[at : at + RTP_PAYLOAD_BYTES]
