"""As much of S3 as Arrow needs, on a free loopback port, with Amazon's errors on demand."""

import os
import re
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from threading import Thread
from unittest.mock import patch
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from tests.seaweed import aws_variables

_SIGNED = re.compile(r"Credential=([^/]*)/\d+/([^/]*)/")
_WRITTEN = "Fri, 01 May 2026 00:00:00 GMT"


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        pass


class MockS3:
    """Runs within a `with` block. The AWS_* variables of this process then lead to it alone.

    `regions` has each bucket's, and `objects` the contents by `bucket/key`. `fault` is given each
    request's method and path, and may answer with a status and an error's code.
    """

    def __init__(self, tls=None, delay=0.0):
        self.regions, self.objects, self.requests = {"lake": "us-east-1"}, {}, []
        self.fault, self.delay = lambda _method, _path: None, delay
        mock = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def serve(self):
                status, headers, body = mock._answer(self)
                self.send_response_only(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body * (self.command != "HEAD"))

            do_GET = do_HEAD = do_PUT = do_DELETE = serve

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.variables = aws_variables(self._server.server_port)
        if tls is not None:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
            self.variables["AWS_ENDPOINT_URL"] = f"https://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        self._stack = ExitStack()
        kept = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        self._stack.enter_context(patch.dict(os.environ, kept | self.variables, clear=True))
        Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._stack.close()

    def _answer(self, request):
        method, url = request.command, urlsplit(request.path)
        path, sent = unquote(url.path).strip("/"), _body_of(request)
        self.requests.append((method, path))
        time.sleep(self.delay)
        bucket, _, key = path.partition("/")
        account, region = _SIGNED.search(request.headers["Authorization"]).groups()
        if fault := self.fault(method, path):
            return _error(*fault)
        if bucket not in self.regions:
            return _error(404, "NoSuchBucket")
        if region != self.regions[bucket]:
            return _error(301, "PermanentRedirect", {"x-amz-bucket-region": self.regions[bucket]})
        if account != self.variables["AWS_ACCESS_KEY_ID"]:
            return _error(403, "InvalidAccessKeyId", words=account)
        if not key:
            return 200, {}, self._listing(bucket, dict(parse_qsl(url.query)))
        if method == "PUT":
            self.objects[path] = sent
            return 200, {"ETag": '"0"'}, b""
        if method == "DELETE":
            self.objects.pop(path, None)
            return 204, {}, b""
        if (content := self.objects.get(path)) is None:
            return _error(404, "NoSuchKey")
        if asked := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", "")):
            start, stop = int(asked[1]), int(asked[2]) + 1
            return (
                206,
                {"Content-Range": f"bytes {start}-{stop - 1}/{len(content)}"},
                content[start:stop],
            )
        return 200, {"Last-Modified": _WRITTEN}, content

    def _listing(self, bucket, query):
        prefix, items = query.get("prefix", ""), {}
        for path, content in sorted(self.objects.items()):
            if path.startswith(f"{bucket}/{prefix}"):
                step, slash, _ = path.removeprefix(f"{bucket}/{prefix}").partition("/")
                if slash and "delimiter" in query:
                    folder = escape(prefix + step)
                    item = f"<CommonPrefixes><Prefix>{folder}/</Prefix></CommonPrefixes>"
                else:
                    item = (
                        f"<Contents><Key>{escape(path.partition('/')[2])}</Key>"
                        "<LastModified>2026-05-01T00:00:00.000Z</LastModified>"
                        f"<Size>{len(content)}</Size></Contents>"
                    )
                items[item] = None
        listed = f"<KeyCount>{len(items)}</KeyCount>{''.join(items)}"
        return f"<ListBucketResult>{listed}</ListBucketResult>".encode()


def _body_of(request):
    """A request's bytes, out of any chunks: HTTP's, and within those Amazon's."""
    if request.headers.get("Transfer-Encoding") == "chunked":
        body = _unchunked(request.rfile)
    else:
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
    is_chunked = "aws-chunked" in request.headers.get("Content-Encoding", "")
    return _unchunked(BytesIO(body)) if is_chunked else body


def _unchunked(stream):
    body = b""
    while size := int(stream.readline().partition(b";")[0], 16):
        body += stream.read(size + 2)[:-2]
    stream.readline()
    return body


def _error(status, code, headers=None, words=""):
    body = f"<Error><Code>{code}</Code><Message>{words}</Message></Error>"
    return status, headers or {}, body.encode()
