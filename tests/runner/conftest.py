"""A cache of the test's own, and servers that run in its process."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BEHAVIORDIFF_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def host():
    """Serves a table of paths. A value is a body, or a tuple with where to redirect to."""
    servers = []

    def host(routes):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.asked.append(self.path)
                body = routes.get(self.path)
                self.send_response(404 if body is None else 302 if isinstance(body, tuple) else 200)
                self.send_header(*(("Location", *body) if isinstance(body, tuple) else ("Content-Type", "text/html")))
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else body.encode() if isinstance(body, str) else b"")

            def log_message(self, *arguments):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield host
    for server in servers:
        server.shutdown()
        server.server_close()
