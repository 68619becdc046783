"""What reaches the server from pages that the user did not list, and from popups, in a real browser."""

import asyncio
import socketserver
import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager
from hashlib import sha1

import pytest
from shop import open_shop, page, reply

from behaviordiff.analysis.assembly import build_report
from behaviordiff.capture.collectors.links import read_links
from behaviordiff.capture.collectors.timing import time_load
from behaviordiff.capture.driver.loading import load_page
from behaviordiff.capture.driver.page_visit import open_page_visit
from behaviordiff.config.settings import Page
from behaviordiff.model.folder import RunFolder
from behaviordiff.sampling.explore.paired_play import TabPair
from behaviordiff.sampling.follow.scouting import scout
from behaviordiff.sampling.notes import notes_on_writes
from behaviordiff.sampling.pages.capture import sample_pages
from behaviordiff.sampling.pages.identical import prove_identical
from behaviordiff.scenarios.actions.mouse import Click
from behaviordiff.scenarios.actions.navigation import Reload

pytestmark = pytest.mark.slow

FOUND = Page(url="/found", name="found")
WRITES = ["/post", "/beacon", "/worker", "/shared", "/service", "/frame", "/popup", "/new"]
WRITES += [f"/{number}/delete" for number in range(3, 12)]
FETCHING = """<link rel=prefetch href=/5/delete> <object data=/6/delete aria-label=Chart></object>
    <link rel=stylesheet href=/7/delete> <script src=/8/delete></script>
    <video><track default src=/9/delete></video> <a id=file download href=/10/delete>File</a>
    <script>file.click(); new EventSource("/11/delete")</script>"""


@contextmanager
def socket_server(messages, tls=None):
    """Yields its port, and notes the path of each WebSocket on which a text arrives."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            path, *lines = iter(lambda: self.rfile.readline().strip(), b"")
            key = next(line.split()[1] for line in lines if line.startswith(b"Sec-WebSocket-Key"))
            accept = b64encode(sha1(key + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest())
            self.wfile.write(b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n")
            self.wfile.write(b"Sec-WebSocket-Accept: %s\r\n\r\n" % accept)
            if self.rfile.read(1) == b"\x81":
                messages.add(path.split()[1].decode())
            self.rfile.read()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.daemon_threads, server.handle_error = True, lambda *args: None
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def noting(sent, paths):
    return {path: lambda _, path=path: sent.add(path) or "{}" for path in paths}


def post(path, body="''"):
    return f"fetch('{path}', {{ method: 'POST', body: {body} }});"


def test_a_page_that_was_found_and_a_popup_only_read_and_a_listed_page_writes(tmp_path):
    sent = set()

    def side(port, count, more=""):
        def say(path):
            return f"new WebSocket('ws://127.0.0.1:{port}{path}').onopen = ({{ target }}) => target.send('buy');"

        found = f"""{post("/post", f"JSON.stringify({{ count: {count} }})")} navigator.sendBeacon("/beacon"); {more}
            {post("/graphql", "JSON.stringify({ query: 'query Stock { stock }' })")} {say("/socket")}
            new Worker("/worker.js"); navigator.serviceWorker.register("/service.js");
            new SharedWorker(URL.createObjectURL(new Blob([`{post("${origin}/shared")}`])));
            new Image().src = "/3/delete"; new Audio("/4/delete"); new Image().src = "/delete.png";"""
        return noting(sent, [*WRITES, "/graphql", "/delete.png", "/listed", "/listed-worker"]) | {
            "/": page(js=f"{post('/listed')} {say('/listed-socket')} new Worker('/listed.js');"),
            "/listed.js": post("/listed-worker"),
            "/opener": page(js="open('/popup.html', '', 'noopener')"),
            "/popup.html": page(js=post("/popup")),
            "/found": page(f'<iframe title="Pay" src="/frame.html"></iframe>{FETCHING}', js=found),
            "/frame.html": page(js=post("/frame")),
            "/worker.js": post("/worker") + say("/worker-socket"),
            "/service.js": post("/service"),
        }

    async def sample(base, pr):
        async with open_shop(tmp_path, base, pr, pages=["/", "/opener"], confirmationRuns=1) as workspace:
            viewport, (home, opener) = workspace.config.viewports[0], workspace.run.pages
            await sample_pages(workspace, [FOUND, home])
            await scout(workspace.sides["pr"], opener)
            await scout(workspace.sides["pr"], FOUND)
            await time_load(workspace.sides["pr"], FOUND, viewport, 1)
            async with workspace.guarded(None) as guard:
                await TabPair(workspace, FOUND, viewport, guard).replay((Reload(),), fresh=1)
            config = workspace.config.model_copy(update={"pages": [home, FOUND]})
            return workspace.run.model_copy(update={"config": config, "notes": notes_on_writes(workspace)})

    with socket_server(sent) as port:
        run = asyncio.run(sample(side(port, 1), side(port, 2, post("/new"))))
    assert sent == {"/listed", "/listed-worker", "/listed-socket", "/graphql", "/delete.png"}
    report = build_report(RunFolder(tmp_path), run)
    assert {(one.kind, one.title) for one in report.findings} == {
        ("change", "POST /post: body count: 1 → 2"),
        ("change", "New request: POST /new"),
    }
    notes = "\n".join(note.text for note in report.notes)
    assert [
        path for path in [*WRITES, "/socket", "/worker-socket"] if f"{path}," not in notes and f"{path}:" not in notes
    ] == []
    folder = RunFolder(tmp_path)
    requests = {one.url: one for one in folder.samples(folder.place("pr", "found", "small"))[0].requests}
    assert (requests["/post"].held, requests["/post"].failed, requests["/graphql"].held) == (True, False, False)
    assert not report.gaps


def test_no_proof_click_or_signed_in_look_sends_a_get_that_writes(tmp_path):
    sent, farewells = set(), []
    bye = reply(page(), headers={"Set-Cookie": "session=; Max-Age=0"})
    routes = noting(sent, ["/3/delete", "/x", "/plain", "/big.png"]) | {
        "/": page('<a href="/x" data-confirm="Sure?">Tidy up</a> <a href="/plain">Plain</a>'),
        "/found": page(js="new Image().src = '/3/delete'", head='<script src="/3/delete"></script>'),
        "/post": page(
            '<a href="/post" data-method="delete">Delete</a> <a href="/in" rel="nofollow">Enter</a>'
            '<a href="/big.png" rel="nofollow">Enlarge</a>'
        ),
        "/private": reply(status=302, headers={"Location": "/in"}),
        "/in": page('<img src="/big.png" alt="Fern">'),
        "/bare": f"<h1>Order</h1><script>{post('/x')}</script>",
        "/bye": lambda hits: farewells.append(hits) or bye,
    }

    async def play():
        async with open_shop(tmp_path, routes, routes) as workspace:
            assert await prove_identical(workspace, [FOUND]) == set()
            async with workspace.guarded(None) as guard:
                tabs = TabPair(workspace, workspace.run.pages[0], workspace.config.viewports[0], guard)
                async with tabs.paired_play(1) as paired:
                    for name in ("Tidy up", "Plain"):
                        (link,) = (one for one in paired.page_controls.controls if one.target.name == name)
                        assert await paired.step(Click(target=link.target))
            # What one link says of an address does not keep its own page, a redirect or a picture from loading.
            post_page = Page(url="/post", name="post")
            async with open_page_visit(workspace.sides["pr"], post_page, workspace.config.viewports[0], 1) as visit:
                await load_page(visit, post_page)
                await read_links(visit)
            assert (await scout(workspace.sides["pr"], post_page)).loads
            assert (await scout(workspace.sides["pr"], Page(url="/private", name="private"))).redirect == "/in"
            # A page with little on it is not taken for broken because its write was held back.
            assert (await scout(workspace.sides["pr"], Page(url="/bare", name="bare"))).loads
            workspace.sides["pr"].session.storage = {"cookies": [], "origins": []}
            assert not (await scout(workspace.sides["pr"], Page(url="/bye", name="bye"))).loads
            return notes_on_writes(workspace)

    assert asyncio.run(play()) == [
        "Skipped the link /bye: its answer clears the session.",
        "Skipped the link /x: its link asks for confirmation (data-confirm).",
        "Held back POST /x, from a popup or a page that the config does not list.",
    ]
    # The one request for /bye is the one without the session.
    assert (sent, farewells) == ({"/plain", "/big.png"}, [1])


def test_a_workers_encrypted_socket_is_silent_unless_its_page_is_listed(tmp_path):
    key = tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost"
    subprocess.run([*command.split(), "-keyout", key, "-out", tmp_path / "cert.pem"], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", key)

    async def look(port):
        html = page(js="new Worker('/worker.js?' + location.pathname)")
        say = f"new WebSocket('wss://127.0.0.1:{port}' + location.search.slice(1)).onopen = (e) => e.target.send('buy')"
        routes = {"/": html, "/found": html, "/worker.js": say}
        async with open_shop(tmp_path / "out", routes, routes, ignoreHTTPSErrors=True) as workspace:
            side = workspace.sides["pr"]
            for one in (FOUND, *workspace.run.pages):
                await scout(side, one)
            return notes_on_writes(workspace)

    sent = set()
    with socket_server(sent, tls) as port:
        (note,) = asyncio.run(look(port))
    assert (sent, note.startswith(f"Held back WebSocket wss://127.0.0.1:{port}/found,")) == ({"/"}, True)


def test_a_download_that_outlives_its_tab_is_still_guarded(tmp_path):
    async def ask():
        async with open_shop(tmp_path, page(), page()) as workspace:
            gate = workspace.router.gate
            async with gate.loading(is_listed=False) as guard:
                assert gate.guard_for("found", is_document=True) is guard
            assert gate.guard_for("found", is_document=True) is guard
            assert gate.guard_for("another", is_document=True) is None

    asyncio.run(ask())
