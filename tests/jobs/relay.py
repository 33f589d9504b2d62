"""A loopback relay that counts what its clients send."""

import socket
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread


def _copy(source, target, sizes):
    with suppress(OSError):
        while chunk := source.recv(2**16):
            sizes.append(len(chunk))
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


class _Forward(BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.target_port)) as target:
            Thread(target=_copy, args=(target, self.request, []), daemon=True).start()
            _copy(self.request, target, self.server.sent)


class Relay(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), _Forward)
        self.target_port, self.sent = target_port, []
        self.address = f"tcp://127.0.0.1:{self.server_address[1]}"
        Thread(target=self.serve_forever, daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()
