"""A model hub on loopback, as far as downloads go. Point HF_ENDPOINT at its `url`."""

import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FakeHub:
    """`files` maps "owner/repo/path" (with "datasets/" before it for a data set) to bytes, or to a status.

    Like the real hub, it redirects a large file to storage and names its SHA-256, and names a small one's git hash.
    """

    LARGE = 10_000

    def __init__(self):
        self.files = {}
        self.requests = []  # (method, file, first byte wanted)
        self.corrupt = set()  # files that are sent with their last byte changed
        self.cut_at = {}  # file: offset past which the connection drops
        self.hold_at = {}  # file: offset at which sending waits for `release`
        self.honours_range = True
        self.holding = threading.Event()
        self.release = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self._server.shutdown()
        self._server.server_close()

    def downloads(self, file):
        """The offset at which each transfer of the file began."""
        return [start for method, name, start in self.requests if (method, name) == ("SEND", file)]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server.hub
        stored = self.path.startswith("/storage/")
        name = self.path.removeprefix("/storage").replace("/resolve/main/", "/")[1:]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.honours_range else 0
        hub.requests.append((self.command, name, start))
        content = hub.files.get(name, 404)
        if isinstance(content, int):
            self._head(content, {"Content-Length": 0})
        elif len(content) >= hub.LARGE and not stored:
            linked = {"X-Linked-Etag": f'"{hashlib.sha256(content).hexdigest()}"', "X-Linked-Size": len(content)}
            self._head(302, {"Location": f"/storage/{name}", "Content-Length": 0, **linked})
        else:
            etag = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
            self._head(206 if start else 200, {"ETag": f'"{etag}"', "Content-Length": len(content) - start})
            if self.command == "GET":
                hub.requests.append(("SEND", name, start))
                with suppress(ConnectionError):
                    self._send(hub, name, content, start)

    do_HEAD = do_GET

    def _send(self, hub, name, content, start):
        if name in hub.corrupt:
            content = content[:-1] + bytes([content[-1] ^ 1])
        if (hold := hub.hold_at.get(name)) is not None:
            self.wfile.write(content[start:hold])
            start = max(start, hold)
            hub.holding.set()
            hub.release.wait()
        self.wfile.write(content[start : hub.cut_at.get(name)])

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in {"X-Repo-Commit": "0" * 40, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
