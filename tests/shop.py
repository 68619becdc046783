"""Serves variants of fixtures/shop over real HTTP, and compares them in a real browser."""

import asyncio
import threading
import time
from base64 import b64encode
from collections import Counter
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import guess_type
from pathlib import Path

from behaviordiff.analysis.assembly import build_report
from behaviordiff.capture.driver.browser import launch
from behaviordiff.capture.driver.sides import open_browser_sides
from behaviordiff.config.settings import Config
from behaviordiff.diff.pair import DiffContext
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.run import Build, Run, Server
from behaviordiff.runner.serving.health import connect
from behaviordiff.sampling.pages import sample_pages
from behaviordiff.sampling.session import Session
from behaviordiff.sampling.timing import time_pages

TEMPLATE = (Path(__file__).parent.parent / "fixtures/shop/index.html").read_text(encoding="utf-8")
SMALL = [{"name": "small", "width": 640, "height": 400}]


def page(body="", *, css="", js="", head=""):
    """The shop's page, with its slots filled. Scripts get `$`."""
    script = f"<script>const $ = (s) => document.querySelector(s);\n{js}</script>" if js else ""
    filled = TEMPLATE.replace("<!--body-->", body).replace("<!--script-->", script)
    return filled.replace("<!--head-->", f"{head}<style>{css}</style>")


def reply(body="", status=200, delay=0, headers=None):
    return {"body": body, "status": status, "delay": delay, "headers": headers or {}}


@contextmanager
def serving(routes):
    """Yield the port. A route is a body, a `reply`, or a function from its number of hits to either."""
    hits = Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = self.path.partition("?")[0]
            hits[path] += 1
            route = routes.get(path, reply("Not found", 404))
            route = route(hits[path]) if callable(route) else route
            if key := self.headers.get("Sec-WebSocket-Key"):
                accept = b64encode(sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest())
                self.wfile.write(b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n")
                self.wfile.write(b"Sec-WebSocket-Accept: %s\r\n\r\n" % accept)
                self.rfile.read()
                return
            route = route if isinstance(route, dict) else reply(route)
            time.sleep(route["delay"])
            body = route["body"].encode() if isinstance(route["body"], str) else route["body"]
            self.send_response(route["status"])
            kind = guess_type(path)[0] or "text/html; charset=utf-8"
            for name, value in ({"Content-Type": kind, "Content-Length": len(body)} | route["headers"]).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_OPTIONS = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *args: None
        server.block_on_close = False
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@asynccontextmanager
async def open_session(folder, base, pr, **settings):
    """Yield a sampling session and its run. A side is its routes, or just the page at /."""
    config = Config.model_validate({"viewports": SMALL, "thirdParty": "block"} | settings)
    now = datetime.now(UTC)
    builds = {"base": Build(label="base"), "pr": Build(label="pr")}
    run = Run(tool_version="test", config=config, started=now, clock_start=now.replace(second=0), **builds)
    folder = RunFolder(folder)
    folder.save_run(run)
    base, pr = (side if isinstance(side, dict) else {"/": side} for side in (base, pr))
    with serving(base) as base_port, serving(pr) as pr_port:
        ports = {"base": base_port, "pr": pr_port}
        servers = {side: Server(side, "http://localhost:3000", ("127.0.0.1", port)) for side, port in ports.items()}
        async with (
            launch() as browser,
            open_browser_sides(browser, servers, config, run.clock_start) as sides,
            connect(servers["base"]) as to_base,
            connect(servers["pr"]) as to_pr,
        ):
            context, clients = DiffContext.of(run, folder.picture), {"base": to_base, "pr": to_pr}
            yield Session(sides, config, folder, context, lambda line: None, clients), run


def compare(folder, base, pr, *, timed=False, **settings):
    """The report for two sides. Timing, the slowest phase, is left out unless asked for."""

    async def sample():
        async with open_session(folder, base, pr, **settings) as (session, run):
            loaded = await sample_pages(session, run.pages)
            if timed:
                await time_pages(session, run.pages, loaded)
        return run

    return build_report(RunFolder(folder), asyncio.run(sample()))


def compare_cases(folder, cases, **settings):
    """Compare many pairs as the pages of one run, which shares a browser. `cases` maps a name to (base, pr)."""
    sides = [{}, {}]
    for name, pair in cases.items():
        for routes, side in zip(sides, pair, strict=True):
            own = side if isinstance(side, dict) else {"/": side}
            routes |= {f"/{name}" if path == "/" else path: route for path, route in own.items()}
    return compare(folder, *sides, pages=[{"url": f"/{name}", "name": name} for name in cases], **settings)


def said(report, name="home"):
    """A page's findings, each as `category kind: title`."""
    return [f"{one.category} {one.kind}: {one.title}" for one in report.findings if one.page == name]
