"""Serves variants of fixtures/shop over real HTTP, and compares them in a real browser."""

import asyncio
import threading
import time
from base64 import b64encode
from collections import Counter
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import guess_type
from pathlib import Path

from behaviordiff.analysis.assembly import build_report
from behaviordiff.capture.driver.browser import launch
from behaviordiff.config.settings import Config
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.run import Server
from behaviordiff.runner.checkout.changes import track_changes
from behaviordiff.runner.checkout.sides import Checkout, Checkouts
from behaviordiff.runner.serving.access import read_access
from behaviordiff.runner.serving.servers import RunningServers
from behaviordiff.sampling.phases import sample_run
from behaviordiff.workspace.copies import begin_run
from behaviordiff.workspace.opening import connect_browser, read_inputs

TEMPLATE = (Path(__file__).parent.parent / "fixtures/shop/index.html").read_text(encoding="utf-8")
ORIGIN = "http://localhost:3000"
SMALL = [{"name": "small", "width": 640, "height": 400}]


def page(body="", *, css="", js="", head=""):
    """The shop's page, with its slots filled. Scripts get `$`."""
    script = f"<script>const $ = (s) => document.querySelector(s);\n{js}</script>" if js else ""
    filled = TEMPLATE.replace("<!--body-->", body).replace("<!--script-->", script)
    return filled.replace("<!--head-->", f"{head}<style>{css}</style>")


def edited(side):
    """The side with a comment added to its page, so that the page is compared and not proved identical."""
    routes = side if isinstance(side, dict) else {"/": side}
    return routes if callable(routes["/"]) else routes | {"/": routes["/"] + "<!-- edited -->"}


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
async def open_shop(folder, base, pr, *, checkouts=None, **settings):
    """Yield a workspace on two servers. A side is its routes, or just the page at /.

    With `checkouts`, the changed lines of their files are measured, and the config's paths are relative to them.
    """
    config = Config.model_validate({"viewports": SMALL, "thirdParty": "block"} | settings)
    checkouts = checkouts or Checkouts(Checkout("base", "base"), Checkout("pr", "pr"), config, folder)
    checkouts = replace(checkouts, config=config)
    inputs = replace(await read_inputs(checkouts, begin_run(checkouts)), tracker=track_changes(checkouts))
    base, pr = (side if isinstance(side, dict) else {"/": side} for side in (base, pr))
    with serving(base) as base_port, serving(pr) as pr_port:
        ports = {"base": base_port, "pr": pr_port}
        access = read_access(config)
        servers = {side: Server(side, ORIGIN, ("127.0.0.1", port), access=access) for side, port in ports.items()}
        running = RunningServers(servers, [], {}, [])
        async with (
            launch() as browser,
            connect_browser(browser, running, inputs, RunFolder(folder), lambda line: None) as workspace,
        ):
            workspace.folder.save_run(workspace.run)
            yield workspace


def compare(folder, base, pr, *, timed=False, **settings):
    """The report of a whole run on two sides. Timing, the slowest phase, is turned off unless asked for."""

    async def sample():
        async with open_shop(folder, base, pr, **(settings if timed else {"timing": False} | settings)) as workspace:
            return await sample_run(workspace)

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
