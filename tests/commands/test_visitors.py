"""Devices, countries, keys, HTTPS and preview deployments, through the command."""

import asyncio
import json
import subprocess
import sys
from base64 import b64encode

import pytest
from command_line import behaviordiff, make_sides, report_in
from loopback_github.web import Reply, Server
from PIL import Image
from shop import SMALL, page

from behaviordiff.config.loading import load_config
from behaviordiff.model.failure import RunError
from behaviordiff.runner.checkout.sides import check_out
from behaviordiff.runner.serving.access import read_access
from behaviordiff.runner.serving.servers import serve

pytestmark = pytest.mark.slow

QUICK = {"confirmationRuns": 1, "follow": False, "timing": False, "thirdParty": "block"}
HTML = {"Content-Type": "text/html"}
SECURE_SERVER = """
import http.server, os, ssl
server = http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), http.server.SimpleHTTPRequestHandler)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(os.environ["PEM"])
server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
server.serve_forever()
"""


@pytest.fixture
def deploy():
    """Serves a function from a request to its reply."""
    servers = []

    def deploy(answer):
        servers.append(server := Server())
        server.route(".*", answer)
        return server

    yield deploy
    for server in servers:
        server.close()


def compare_urls(folder, base, pr, **config):
    (folder / "behaviordiff.config.yml").write_text(json.dumps(QUICK | {"viewports": SMALL} | config))
    return behaviordiff("run", "--base", base.url, "--pr", pr.url, cwd=folder)


def test_each_visitor_sees_an_https_only_server_in_their_own_way(tmp_path):
    pem = tmp_path / "server.pem"
    making = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=a -keyout {pem} -out {pem}"
    subprocess.run(making.split(), check=True, capture_output=True)
    css = "#far { margin-top: 1500px; height: 50px }"
    css += "@media (hover: none) and (pointer: coarse) { #far { background: #0f0 } }"
    facts = "[location.protocol, /Android/.test(navigator.userAgent), devicePixelRatio, innerWidth"
    facts += ", new Date().toLocaleString().slice(0, 15)]"
    base, pr = (
        {"index.html": page("<p id=who>?</p><div id=far></div>", css=css, js=js), "server.py": SECURE_SERVER}
        for js in ("", f"$('#who').textContent = {facts}.join(' '); $('#far').style.width = '500px'")
    )
    viewports = [{"name": "phone", "device": "pixel 7"}, {**SMALL[0], "locale": "en-GB", "timezoneId": "UTC"}]
    country = {"locale": "de_DE", "timezoneId": "Europe/Berlin", "clock": "2031-03-04T23:30:00Z"}
    serving = {"commands": {"start": f"{sys.executable} server.py"}, "env": {"PEM": str(pem)}}
    done = behaviordiff(*make_sides(tmp_path, base, pr, viewports=viewports, **QUICK | country | serving), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    report = report_in(out := tmp_path / "behaviordiff-out")
    assert {
        (*one["viewports"], one["after"])
        for one in report["findings"]
        if (one["category"], one["rule"]) == ("dom", "text")
    } == {
        ("phone", "https: true 2.625 412 5.3.2031, 00:30"),
        ("small", "https: false 1 640 04/03/2031, 23:"),
    }
    phone, desktop = (Image.open(out / shots["pr"]).convert("RGB") for shots in report["pages"][0]["shots"])
    assert phone.width > 500
    assert [one["viewports"] for one in report["findings"] if "scrolls sideways" in one["title"]] == [["phone"]]
    assert [(0, 255, 0) in {colour for _, colour in one.getcolors(99_999)} for one in (phone, desktop)] == [True, False]


def test_keys_reach_the_app_and_discovery_but_no_other_host_and_no_output(tmp_path, deploy, monkeypatch):
    monkeypatch.setenv("PASS", key := "open-sesame")
    basic = "Basic " + b64encode(b"demo:letmein$9").decode()
    other = deploy(lambda _: Reply(401, b"", {"WWW-Authenticate": "Basic realm=a", "Access-Control-Allow-Origin": "*"}))

    def shop(price):
        def answer(request):
            if (request.headers["authorization"], request.headers["x-pass"]) != (basic, key):
                return Reply(401, b"Who is there?", {"WWW-Authenticate": "Basic realm=shop"})
            if request.path == "/sitemap.xml":
                return Reply(200, b"<urlset><url><loc>/tea</loc></url></urlset>")
            if request.path.startswith("/away"):
                return Reply(302, headers={"Location": other.url + request.path})
            if request.path == "/price.js":
                return Reply(200, f"$('#price').textContent = '{price} for {key}'".encode())
            body = f"<p id=price></p><img alt='' src=/away.png><iframe title=a src={other.url}/frame></iframe>"
            body += "<script defer src=/price.js></script>"
            return Reply(200, page(body, js="fetch('/away').catch(() => {})").encode(), HTML)

        return deploy(answer)

    base, pr = shop("2.00"), shop("9.00")
    headers = {"X-Pass": "$PASS", "User-Agent": "robot"}
    keys = {"httpCredentials": {"username": "demo", "password": "letmein$9"}, "extraHTTPHeaders": headers}
    done = compare_urls(tmp_path, base, pr, discover="sitemap", **keys)
    report = report_in(out := tmp_path / "behaviordiff-out")
    assert {(one["page"], one["after"]) for one in report["findings"]} == {("tea", "9.00 for [hidden]")}, done.stdout
    assert {request.headers["user-agent"] for request in pr.requests("")} == {"robot"}
    assert {request.path for request in other.requests("")} == {"/away", "/away.png", "/frame"}
    assert not [one for one in other.requests("") if one.headers["x-pass"] or one.headers["authorization"]]
    written = b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file())
    written += (done.stdout + done.stderr).encode()
    assert [secret for secret in (key, "letmein", basic[6:]) if secret.encode() in written] == []


def test_a_preview_is_quiet_beside_production_and_a_way_in_is_named(tmp_path, deploy):
    drawer = "<div data-netlify-deploy-id=1 style=position:fixed><script src=/.netlify/scripts/cdp></script></div>"
    toolbar = "<script async src=https://vercel.live/_next-live/feedback/feedback.js></script>"

    def site(added, **headers):
        def answer(request):
            if request.path == "/.netlify/scripts/cdp":
                return Reply(200, b"document.body.append('Log in to Netlify')")
            if request.path == "/private":
                return Reply(401, b"No", HTML | {"Server": "Vercel"})
            js = {"/orders": "location.replace('#sign-in')"}.get(request.path, "")
            form = "<label>Password <input type=password></label>" * bool(js)
            return Reply(200, (page(form, js=js) + added).encode(), HTML | {"Server": "Vercel"} | headers)

        return deploy(answer)

    preview = site(drawer + toolbar, **{"X-Robots-Tag": "noindex", "Strict-Transport-Security": "max-age=9; preload"})
    compare_urls(tmp_path, site(""), preview, pages=["/private", "/", "/orders"])
    report = report_in(tmp_path / "behaviordiff-out")
    assert report["findings"] == []
    private, orders = (remark["text"] for remark in report["notCompared"])
    assert "answers 401. Set httpCredentials or extraHTTPHeaders" in private
    assert "password form at /orders#sign-in" in orders
    assert preview.requests("/orders")[0].headers["x-vercel-skip-toolbar"] == "1"


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Reply(401, headers={"x-vercel-id": "a"}), "x-vercel-protection-bypass"),
        (Reply(302, headers={"Location": "https://vercel.com/sso-api?url=a"}), "x-vercel-protection-bypass"),
        (Reply(401, headers={"x-nf-request-id": "a"}), "Netlify's password form"),
        (Reply(401), "httpCredentials"),
    ],
)
def test_a_protected_preview_is_an_error_with_advice(tmp_path, deploy, reply, advice):
    checkouts = check_out(deploy(lambda _: Reply()).url, deploy(lambda _: reply).url, tmp_path, tmp_path, None)

    async def start():
        async with serve(checkouts, tmp_path / "logs", print):
            pass

    with pytest.raises(RunError, match="The pr deployment is protected") as error:
        asyncio.run(start())
    assert advice in error.value.failure.advice


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extraHTTPHeaders: {x-pass: $NOT_SET_HERE}", "uses the variable NOT_SET_HERE, which is not set"),
        ("httpCredentials: demo:secret", "`httpCredentials` must hold keys and values.$"),
        ("clock: 2031-03-04 15:30", "with Z or an offset"),
        ("locale: German please", "such as de-DE"),
        ("viewports: [{name: a, width: 300}]", "`viewports.0..height` is missing"),
    ],
)
def test_a_wrong_visitor_is_named(tmp_path, text, message):
    (file := tmp_path / "config.yml").write_text(text)
    with pytest.raises(RunError, match=message):
        read_access(load_config(file))


def test_exploration_taps_in_the_default_phone_viewport(tmp_path):
    js = "$('#like').addEventListener('touchend', () => { $('#likes').textContent = %d })"
    base, pr = ({"index.html": page("<span id=like>Like</span><p id=likes>0</p>", js=js % likes)} for likes in (1, 2))
    words = make_sides(tmp_path, base, pr, viewports=[], explore={"scenarioBudget": 4, "maxSteps": 3}, **QUICK)
    behaviordiff(*words, cwd=tmp_path)
    (found,) = report_in(tmp_path / "behaviordiff-out")["findings"]
    assert (found["viewports"], found["witness"]["steps"]) == (["mobile"], ['Tap span "Like"'])
    assert ".tap()" in found["witness"]["script"]
