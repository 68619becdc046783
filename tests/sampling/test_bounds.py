"""Hard pages get a right answer, and what was not seen is never called unchanged."""

import pytest
from shop import compare, compare_cases, edited, page, reply, said

pytestmark = pytest.mark.slow

LOGIN = page('<label>Password <input type="password"></label>')
TO_LOGIN = {"/": reply(status=302, headers={"Location": "/sign-in"}), "/sign-in": LOGIN}
SHELL = '<!doctype html><title>App</title><div id="app"></div><script src="https://cdn.example/app.js"></script>'
UNMOUNTED = page('<div id="root"></div><script src="/lost.js"></script>')
REFRESHES = page(
    '<form><input name="attributes" aria-label="A"></form>',
    head='<meta http-equiv="refresh" content="1">',
    js="setTimeout(() => 0, 1800)",
)
ENDLESS = """new IntersectionObserver(([seen]) => seen.isIntersecting
    && $(".last").insertAdjacentHTML("beforebegin", "<p style='height:900px'>More</p>")).observe($(".last"));"""
VANDAL = "JSON.stringify = Array.from = Array.prototype.map = window.Map = window.Promise = window.eval = null;"
DEEP = 'let at = $("main"); for (let i = 0; i < 700; i++) at = at.appendChild(document.createElement("div"));'
FLOOD = 'for (let i = 0; i < 100000; i++) console.error("row", i);'
TORRENT = {
    "/": page(js='const feed = new EventSource("/feed"); feed.onerror = () => feed.close()'),
    "/feed": reply("data: tick\n\n" * 1001, headers={"Content-Type": "text/event-stream"}),
}
SECRETS = """document.cookie = "session=" + ["cookie", "value", 1].join("-");
    $("input").value = ["typed", "value", 2].join("-");
    fetch("/me?api_key=" + ["query", "value", 3].join("-"),
        {headers: {"X-Auth-Token": ["head", "value", 4].join("-")}});
    console.log(document.cookie, $("input").value, ["head", "value", 4].join("-"));"""
LINKS = """<a href="http://[">Torn</a> <a href="//elsewhere.example/gone">Abroad</a> <a href="/gone.html">Moved</a>
    <a href="/gone" hidden>Menu</a> <a href="gone#terms">Returns</a>"""

CASES = {
    "loop": (page(), page(js="for (;;) {}")),
    "reloads": (page(), page(js="location.reload()")),
    "gone": (page(), {}),
    "new": ({}, page()),
    "new-and-broken": ({}, {"/": reply("Oh no", 500)}),
    "locked-out": (page(), TO_LOGIN),
    "login": (TO_LOGIN, TO_LOGIN),
    "shell": (SHELL, SHELL),
    "unmounted": (UNMOUNTED, UNMOUNTED),
    "refreshes": (REFRESHES, edited(REFRESHES)),
    "endless": (page(js=ENDLESS), edited(page(js=ENDLESS))),
    "vandal": (page(js=VANDAL), page("<button></button>", js=VANDAL)),
    "deep": (page(js=DEEP + 'at.textContent = "low"'), page(js=DEEP + 'at.textContent = "lower"')),
    "odd": (
        page(f"<p id=o>a</p>{LINKS}"),
        page(f"<p id=o></p>{LINKS}", js=r'$("#o").textContent = "\0\ud800\uffff<&"; console.log("\ud800")'),
    ),
    "flood": (page(js=FLOOD), page(js=FLOOD + 'console.error("out of paper")')),
    "torrent": (TORRENT, edited(TORRENT)),
    "secrets": (
        LOGIN,
        {"/": LOGIN + f"<script>const $ = (s) => document.querySelector(s); {SECRETS}</script>", "/me": "1"},
    ),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bounds")


@pytest.fixture(scope="module")
def report(folder):
    return compare_cases(folder, CASES, confirmationRuns=1)


def remarks(listed, name):
    return " ".join(remark.text for remark in listed if remark.page == name)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("loop", "page regression: The page now hangs"),
        ("reloads", "page regression: The page now keeps reloading"),
        ("gone", 'page regression: The page is gone: /gone answers 404, but link "Returns" on odd still leads to it'),
        ("new", "page change: The page is new"),
        ("new-and-broken", "page regression: The page is new, and answers 500"),
        ("locked-out", "page regression: The page now redirects to a password form at /sign-in"),
        ("flood", "console regression: New console error: out of paper"),
    ],
)
def test_one_finding(report, name, start):
    (finding,) = said(report, name)
    assert finding.startswith(start)


def test_pages_that_were_not_seen_say_why(report):
    assert {remark.page for remark in report.not_compared} == {"login", "shell", "unmounted", "flood", "torrent"}
    assert "first 1,000 messages" in remarks(report.not_compared, "torrent")
    assert "password form at /sign-in" in remarks(report.not_compared, "login")
    assert "flooded" in remarks(report.not_compared, "flood")
    assert "https://cdn.example/app.js did not load (blocked" in remarks(report.not_compared, "shell")


def test_cuts_are_stated(report):
    assert said(report, "endless") == said(report, "refreshes") == []
    assert remarks(report.notes, "refreshes") == ""
    assert "keeps growing" in remarks(report.notes, "endless")
    assert "flat list" in remarks(report.notes, "deep")


def test_hard_pages_are_still_compared(report):
    assert any("button-name" in line for line in said(report, "vandal"))
    assert any('"low" → "lower"' in line for line in said(report, "deep"))
    assert any(r'"a" → "\u0000\ud800\uffff<&"' in line for line in said(report, "odd"))


def test_secrets_reach_no_file(report, folder):
    assert any("/me" in line for line in said(report, "secrets"))
    stored = report.model_dump_json() + "".join(file.read_text() for file in folder.rglob("*.json"))
    assert [kind for kind in ("cookie", "typed", "query", "head") if f"{kind}-value" in stored] == []


def test_rules_hide_and_are_counted(tmp_path):
    def side(word):
        body = f'<p class="ad">{word * 30}</p><canvas width=40 height=40></canvas>' + "<button hidden></button>" * (
            word == "bb "
        )
        script = f'console.error("tracker {word}"); fetch("/track/{word}");'
        script += f'$("canvas").getContext("2d").fillText("{word}", 0, 20)'
        return page(body, js=script)

    ignore = {"selectors": [".ad", "button"], "messages": ["track*r"], "urls": ["/track/"]}
    report = compare(tmp_path, side("a "), side("bb "), ignore=ignore, mask=["canvas"])
    assert said(report) == []
    assert report.hidden == {"elements": 3, "messages": 1, "requests": 1}


def test_an_ignored_layer_leaves_no_trace_and_what_lies_under_it_is_compared(tmp_path):
    body = '<canvas width=200 height=40></canvas><div id=consent style="position:fixed;inset:0;background:#888"></div>'
    fixed = "position: fixed; top: 0; left: 0; width: 100%; height: 90px; background: red"
    toolbars = f"""<iframe class="bar" style="{fixed}; opacity: 1 !important"></iframe>
    <x-bar class="bar" style="display: contents"><template shadowrootmode="closed">
      <button style="{fixed}; visibility: visible">Comment</button></template></x-bar>
    <x-bar class="bar"><template shadowrootmode="open">
      <style>:host {{ all: initial !important }}</style><p style="{fixed}">Tools</p></template></x-bar>"""
    draw = '$("canvas").getContext("2d").fillRect(0, 0, {}, 40)'
    sides = page(body, js=draw.format(50)), page(body + toolbars, js=draw.format(90))
    report = compare(tmp_path, *sides, ignore={"selectors": ["#consent", ".bar"]}, confirmationRuns=1)
    assert said(report) == ["visual change: canvas: its pixels changed"]


def test_dark_viewport_sees_dark_styles(tmp_path):
    viewports = [{"name": scheme, "width": 640, "height": 400, "colorScheme": scheme} for scheme in ("light", "dark")]
    changed = page(css="@media (prefers-color-scheme: dark) { h1 { color: #005 } }")
    (finding,) = compare(tmp_path, page(), changed, viewports=viewports, confirmationRuns=1).findings
    assert finding.viewports == ["dark"]


def test_a_check_that_fails_is_no_pass(tmp_path, monkeypatch):
    monkeypatch.setattr("behaviordiff.capture.collectors.a11y.AXE_SCRIPT", 'throw Error("out of ink")')
    unaudited = page("<p>No other test has this page, so axe has no result to remember.</p>")
    report = compare(tmp_path, unaudited, edited(unaudited))
    assert (report.verdict, [gap.text for gap in report.gaps]) == ("inconclusive", ["axe failed: Error: out of ink"])
