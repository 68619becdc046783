"""An HTTP server that routes by pattern, records every exchange, and fails on request."""

import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


@dataclass
class Reply:
    status: int = 200
    body: Any = b""
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Fault:
    pattern: str
    reply: Reply
    times: int
    takes_effect: bool


class Server:
    def __init__(self) -> None:
        self.exchanges: list[tuple[Request, Reply]] = []
        self._routes: list[tuple[str, Callable[..., Reply]]] = []
        self._faults: list[Fault] = []
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self._answer))
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def route(self, pattern: str, handle: Callable[..., Reply]) -> None:
        """`pattern` matches "METHOD /path". Its groups follow the request as arguments."""
        self._routes.append((pattern, handle))

    def fail(self, pattern: str, reply: Reply, times: int = 1, takes_effect: bool = False) -> None:
        self._faults.append(Fault(pattern, reply, times, takes_effect))

    def requests(self, pattern: str) -> list[Request]:
        return [request for request, _ in self.exchanges if re.search(pattern, f"{request.method} {request.path}")]

    def close(self) -> None:
        self._http.shutdown()
        self._http.server_close()

    def _answer(self, request: Request) -> Reply:
        line = f"{request.method} {request.path}"
        with self._lock:
            fault = next((fault for fault in self._faults if fault.times and re.search(fault.pattern, line)), None)
            reply = Reply(404, {"message": "Not Found"})
            for pattern, handle in self._routes:
                if (not fault or fault.takes_effect) and (match := re.fullmatch(pattern, line)):
                    reply = handle(request, *match.groups())
                    break
            if fault:
                fault.times -= 1
                reply = fault.reply
            self.exchanges.append((request, reply))
        return reply


def _handler(answer: Callable[[Request], Reply]) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def serve(self) -> None:
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            reply = answer(Request(self.command, unquote(url.path), dict(parse_qsl(url.query)), self.headers, body))
            raw = isinstance(reply.body, bytes)
            content = reply.body if raw else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for name, value in (({} if raw else {"Content-Type": "application/json"}) | reply.headers).items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = serve

        def log_message(self, *_: object) -> None:
            pass

    return Handler
