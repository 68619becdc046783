"""What neither the DOM nor a plain screenshot shows is compared at load, and stays quiet when it is the same."""

import re

import pytest
from shop import compare_cases, page, said

pytestmark = pytest.mark.slow

KEEP = """const opening = indexedDB.open("shop");
opening.onupgradeneeded = () => opening.result.createObjectStore("baskets");
opening.onsuccess = () => {
  const store = opening.result.transaction("baskets", "readwrite").objectStore("baskets");
  for (const [place, count] of [%s].entries()) {
    const at = new Date(Date.UTC(2020, 0, 1, 9, place) + performance.now() * 10);
    store.put({ count, at, id: crypto.randomUUID() }, crypto.randomUUID());
  }
};
caches.open("v-%s").then((cache) => {
  cache.put("/assets/index-%s.js", new Response("0", { headers: { "content-type": "text/javascript" } }));
  cache.put("/draft", new Response("%s"));
});"""
MANIFEST = 'caches.open("ngsw:/:db:control").then((cache) => cache.put("/latest", Response.json({ latest: "%s" })));'
SHADOW = """const root = $("#host").attachShadow({ mode: "closed" }), sheet = new CSSStyleSheet();
sheet.replaceSync("button { background: #123; color: #fff; transition: 1s } %s");
root.adoptedStyleSheets = [sheet];
root.innerHTML = '<button title="%s">Buy</button>';
if ($("#host").shadowRoot) console.error("The root is open.");
document.styleSheets[0].insertRule("%s");"""
HOST = '<p id="host"></p><p><a id="more" href="/">More</a></p>'
FAR = '<div style="height:1500px"></div><iframe title="Map" sandbox="%s" src="%s"></iframe>'
MAP = '<!doctype html><html lang="en"><title>Map</title><body style="background:%s"><a href="%s">River Lane</a>'
MOVING = '<canvas width="90" height="30"></canvas><p id="a">a</p><p id="b">b</p><div style="height:900px"></div>'
LOOP = """const pen = $("canvas").getContext("2d");
requestAnimationFrame(function draw(time) {
  pen.clearRect(0, 0, 90, 30); pen.fillRect(%s, 0, 9, 30); requestAnimationFrame(draw);
});"""
PULSE = "#a { animation: pulse 1s linear infinite } @keyframes %s { to { opacity: 0.8 } }"
FADE = '$("#b").animate({ opacity: [0.8, 1] }, 200);'


def shadow(rule, title, inserted):
    return {"/": page(HOST, head='<link rel="stylesheet" href="/a.css">', js=SHADOW % (rule, title, inserted)), **CSS}


def far(path, sandbox, color, link):
    return {"/": page(FAR % (sandbox, path)), path: MAP % (color, link)}


CSS = {"/a.css": "p { margin: 9px }"}
CASES = {
    "stored": (
        page(js=KEEP % ("1, 2, 3", 1, "BxK3f9aQ", "Dear Ann")),
        page(js=KEEP % ("1, 2, 30", 2, "D_7mPz-c", "undefined")),
        [
            r'dom change: IndexedDB shop/baskets\.#3\.value\.count: "3" → "30"',
            r'dom change: Cache Storage\./draft: "Dear Ann" → "undefined"',
        ],
    ),
    "stored-alike": (
        page(js=KEEP % ("1, 2, 3", 1, "BxK3f9aQ", "Dear Ann") + MANIFEST % "4f2a9c1e"),
        page(js=KEEP % ("3, 2, 1", 2, "D_7mPz-c", "Dear Ann") + MANIFEST % "77b0d3a1"),
        [],
    ),
    "states": (
        shadow("button:hover { background: #345 }", "Buy", "#more:active { color: red }"),
        shadow("button:hover { background: #fff }", "Sell", "#more:active { color: green }"),
        [
            'visual change: button "Buy" on hover: background-color #334455 → #ffffff$',
            'visual change: link "More" while pressed: color #ff0000 → #008000$',
            'dom change: button "Buy": title "Buy" → "Sell"',
        ],
    ),
    "states-respelt": (
        shadow("button:hover { background: white; color: #fff }", "Buy", "#more:hover { color: red }"),
        shadow(
            "button { --c: #fff; &:hover { background-color: var(--c) } }", "Buy", "p > #more:hover { color: #f00 }"
        ),
        [],
    ),
    "embed": (
        far("/map", "allow-scripts", "#cfe8d5", "/here"),
        far("/map", "allow-scripts", "#e8cfd5", "/there"),
        ['visual change: frame "Map": its pixels changed', 'dom change: frame "Map": .*/here.*/there'],
    ),
    "embed-alike": (far("/same", "", "#cfe8d5", "/here"), far("/same", "", "#cfe8d5", "/here"), []),
    "motion": (
        page(MOVING, css=PULSE % "pulse", js=LOOP % "time / 9 % 80" + FADE),
        page(MOVING, css=PULSE % "plus", js=LOOP % "NaN" + "scrollTo(0, 300);"),
        [
            "visual change: 3 elements: is animated → stands still",
            "visual change: The page: stays at its start → scrolls 300 px down",
        ],
    ),
    "motion-alike": (
        page(MOVING, css=PULSE % "pulse", js=FADE + "scrollTo(0, 300);"),
        page(MOVING, css=PULSE.replace("pulse", "beat") % "beat", js=FADE + "scrollBy({ top: 300 });"),
        [],
    ),
    "late": (
        page(HOST, js="setTimeout(() => {}, 4000);"),
        page(HOST, js='setTimeout(() => { $("#more").style.opacity = 0; print(); }, 4000);'),
        [
            'visual change: link "More" a few seconds after the load: opacity unchanged → 0$',
            "interaction change: call to print: added",
        ],
    ),
    "late-alike": (
        page(HOST, js='setTimeout(() => ($("#more").style.opacity = 0), 4000);'),
        page(HOST, js='setTimeout(() => $("#more").setAttribute("style", "opacity: 0.0"), 4000);'),
        [],
    ),
    "effects": (
        page(js='print(); new Notification("Sent");'),
        page(js='new Notification("Lost");'),
        ["interaction change: call to print: removed", 'interaction change: notification: "Sent {}" → "Lost {}"'],
    ),
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beyond")
    # Two captures a side show what varies. The further ones that rule out a race would only take time.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("behaviordiff.diff.visual.motion.RACE_SAMPLES", 2)
        return compare_cases(folder, {name: case[:2] for name, case in CASES.items()}, confirmationRuns=2)


@pytest.mark.parametrize("name", CASES)
def test_the_difference_is_found_and_nothing_else(report, name):
    found, wanted = said(report, name), CASES[name][2]
    assert [pattern for pattern in wanted if not any(re.match(pattern, line) for line in found)] == [], found
    assert len(found) == len(wanted), found


def test_all_of_it_was_compared(report):
    assert report.not_compared == []
