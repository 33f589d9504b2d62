"""A webhook's receiver on a free loopback port."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple


class Message(NamedTuple):
    path: str
    headers: dict[str, str]
    body: bytes

    @property
    def id(self):
        return self.headers["webhook-id"]

    def json(self):
        return json.loads(self.body)


class Receiver:
    """Runs within a `with` block. `answer` gives each message a status, or that and headers.

    `tried` has every message, and `taken` those that got a 2xx.
    """

    def __init__(self, answer=lambda _message: 204):
        self.answer, self.tried, self.taken, self.closing = answer, [], [], Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                length = int(self.headers["content-length"])
                if len(body := self.rfile.read(length)) == length:
                    headers = {name.lower(): value for name, value in self.headers.items()}
                    receiver._serve(self, Message(self.path, headers, body))

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        # A sender may hang up, or be killed.
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def _serve(self, handler, message):
        self.tried.append(message)
        answer = self.answer(message)
        if answer == "trickle":
            handler.wfile.write(b"HTTP/1.1 200 OK\r\nx: ")
            while not self.closing.wait(0.02):
                handler.wfile.write(b"x")
            return
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        if 200 <= status < 300:
            self.taken.append(message)
        handler.send_response_only(status)
        for name, value in {"content-length": "0", **headers}.items():
            handler.send_header(name, value)
        handler.end_headers()

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
