"""Stands between the browser and a daemon, as a network or a reverse proxy does."""

import select
import socket
import socketserver
import threading
from contextlib import suppress

BAD_GATEWAY = (
    b"HTTP/1.1 502 Bad Gateway\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n<h1>502"
)


class Relay(socketserver.ThreadingTCPServer):
    """While `mode` is "silent", data is lost; a connection that has lost any stays dead."""

    daemon_threads = True

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.upstream, self.mode = upstream, "working"
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        client, is_dead = self.request, False
        with suppress(OSError), socket.create_connection(self.server.upstream) as daemon:
            while True:
                source = select.select([client] if is_dead else [client, daemon], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if self.server.mode == "bad gateway":
                    return source is client and client.sendall(BAD_GATEWAY)
                is_dead |= self.server.mode == "silent"
                if not is_dead:
                    (daemon if source is client else client).sendall(data)
