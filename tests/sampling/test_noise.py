"""Nothing that a visitor could tell apart has changed, so nothing may be reported."""

import io
import itertools
import random
import uuid
from datetime import datetime

import pytest
from PIL import Image
from shop import compare_cases, edited, page, reply, said

pytestmark = pytest.mark.slow


def fresh(body, **slots):
    """A page whose $id, $count and $time are made anew for each response."""
    powers = itertools.count(3)

    def answer(hits):
        values = {"$id": uuid.uuid4(), "$count": 7 ** next(powers), "$time": datetime.now()}
        text = page(body, **slots)
        for name, value in values.items():
            text = text.replace(name, str(value))
        return text

    return {"/": answer}


def both(side):
    return side, edited(side)


def gif():
    frames = [Image.new("RGB", (60, 60), (shade, 0, 255 - shade)) for shade in range(0, 256, 16)]
    frames[0].save(file := io.BytesIO(), "GIF", save_all=True, append_images=frames[1:], duration=30, loop=0)
    return file.getvalue()


def quotes(seed):
    """Sentences from so few words that any two share some."""
    words = ["ink", "pen", "nib", "page", "line", "fold"]
    return lambda hits: page(f"<p>{' '.join(random.Random(seed + hits).choices(words, k=40))}</p>")


def chunk(name):
    return {"/": page(head=f'<script type="module" src="/assets/{name}.js"></script>'), f"/assets/{name}.js": "0;"}


def labelled(name):
    return page(f'<label for="{name}">Size</label> <input id="{name}">')


def racing(first, second):
    """Two answers that arrive in one order for three loads, and then in the other."""
    script = """for (const url of ["/race/a", "/race/b"]) fetch(url).then((r) => r.text())
        .then((text) => $("ul").insertAdjacentHTML("beforeend", `<li>${text}</li>`));"""
    return {
        "/": page("<ul></ul>", js=script),
        first: lambda hits: reply(first, delay=0.4 * (hits > 3)),
        second: lambda hits: reply(second, delay=0.4 * (hits <= 3)),
    }


DICE = '<p id="dice"></p>'
ROLL = '$("#dice").textContent = `Offer ${Math.floor(Math.random() * 1e6)}`;'
TURN = """requestAnimationFrame(function go(time) {
    Object.assign($("#dice"), {textContent: "o"}).style.rotate = time + "deg";
    requestAnimationFrame(go);
});"""
RESPONSIVE = (
    "h1 { transition: all 1s linear } @media (max-width: 300px) { h1 { margin-left: 300px; transition: none } }"
)
COLD = page('<p id="stock"></p>', js='fetch("/cold").then((r) => r.ok || console.error("no stock list"));')


def after_its_worker():
    """A page that draws only once its service worker has started and answered, as with a mock API."""
    script = """navigator.serviceWorker.onmessage = ({ data }) => (document.body.innerHTML = `<main>${data}</main>`);
        navigator.serviceWorker.register("/worker.js").then(() => navigator.serviceWorker.ready)
        .then(({ active }) => active.postMessage("Ready?"));"""
    worker = """oninstall = (event) => event.waitUntil(new Promise((done) => setTimeout(done, 700)));
        onmessage = ({ source }) => setTimeout(() => source.postMessage("Ready"), 400);"""
    return {"/": f'<title>Shop</title><link rel="icon" href="data:,"><script>{script}</script>', "/worker.js": worker}


SPELT_OUT = """<form method="GET"><button disabled="disabled" style="color:red;margin:0px">Buy</button></form>
    <a href="/" rel="noopener noreferrer" class="is-old">More</a> <b></b>
    <svg width=9 height=9 aria-hidden=true><path d="M 0 0 L 9 9"/></svg>"""
MINIFIED = """<form method="get"><button disabled style="margin:0;color:#f00">Buy</button></form>
    <a href="/" rel="noreferrer noopener" class="is-new">More</a> <b></b>
    <svg width=9 height=9 aria-hidden=true><path d="M0 0l9 9"/></svg>"""
TOAST = "<p id=toast>Saved</p>"

CASES = {
    "spelling": (
        page(SPELT_OUT, js='$("b").append("Yvette Taylor-Avery")'),
        page(MINIFIED, js='$("b").append("Yvette", " ", "Taylor-Avery")'),
    ),
    "timer-becomes-animation": (
        page(TOAST, js="setTimeout(() => toast.remove(), 4000)"),
        page(
            TOAST,
            css="#toast { animation: stay 4s } @keyframes stay { 99% { opacity: 1 } to { opacity: 0 } }",
            js="toast.onanimationend = () => toast.remove()",
        ),
    ),
    "service-worker": both(after_its_worker()),
    "minified-class": tuple(
        page(js=f"class {name} {{}}; console.log('Handler:', new {name}())") for name in ("Ur", "$r")
    ),
    "server-values": both(fresh('<p data-visit="$id">Printed $time for <b>$count</b> readers</p>')),
    "growing-advert": both(fresh('<div style="height:calc(mod($count, 83) * 1px);background:#ddd"></div>')),
    "logged-numbers": both(fresh("", js='console.error("request $count took too long"); fetch("/visit/$count");')),
    "another-random-stream": (page(DICE, js=ROLL), page(DICE, js="Math.random();" + ROLL)),
    "slides": both(page(DICE, js='let n = 0; setInterval(() => $("#dice").textContent = `Slide ${n++ % 3}`, 130);')),
    "frames": both(page(DICE, js=TURN)),
    "spinner": both(page("<p class=s>o</p>", css=".s { animation: s .3s infinite } @keyframes s { to { scale: 3 } }")),
    "responsive": both(page('<div style="height:900px"></div>', css=RESPONSIVE)),
    "marquee": both(page("<marquee>Sale</marquee>")),
    "changing-quote": ({"/": quotes(0)}, {"/": quotes(100)}),
    "unread-answer": both({"/": page(js='fetch("/unread")'), "/unread": "{}"}),
    "gif": both({"/": page('<img src="/a.gif" alt="Ink">'), "/a.gif": gif()}),
    "chunk-hash": (chunk("main-C_x9-kQe"), chunk("main-DpWoLmza")),
    "module-class": (page('<p class="Card_note__a8Kx2">Lined</p>'), page('<p class="Card_note__Zq01b">Lined</p>')),
    "react-id": (labelled(":r1:"), labelled(":r7:")),
    "counted-id": (labelled("field-3"), labelled("field-12")),
    "hydration": (page("<p>From <!-- -->£4</p>", js="window.data = 1"), page("<p>From £4</p>", js="window.data = 2")),
    "minified-name": (page(js="const t = 0; t();"), page(js="const e = 0;\n\ne();")),
    "race": (racing("/race/a", "/race/b"), edited(racing("/race/b", "/race/a"))),
    "cold-server": (
        {"/": COLD, "/cold": "1"},
        edited({"/": COLD, "/cold": lambda hits: reply(status=502 if hits == 1 else 200)}),
    ),
    "resize-listener": both(
        page(
            DICE + '<div style="height:900px"></div>', js="onresize = () => $('#dice').textContent = performance.now();"
        )
    ),
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return compare_cases(tmp_path_factory.mktemp("noise"), CASES)


@pytest.mark.parametrize("name", CASES)
def test_noise_is_no_finding(report, name):
    assert said(report, name) == []
    result = next(result for result in report.pages if result.name == name)
    assert result.compared and not result.identical


def test_what_was_set_aside_is_listed_by_the_word(report):
    texts = [remark.text for remark in report.unstable if remark.page == "server-values"]
    assert any(text.startswith('paragraph: "Printed 20') and text.endswith('… for"') for text in texts)


def test_the_screenshot_does_not_disturb_the_page(report):
    assert [remark.text for remark in report.unstable if remark.page in ("responsive", "resize-listener")] == []


def test_a_part_that_never_rests_is_named(report):
    notes = [note.text for note in report.notes if note.page in ("slides", "unread-answer")]
    assert notes == ["Never settled: changes to p#dice."]


def test_a_class_without_effect_is_counted_in_a_note(report):
    (note,) = (note.text for note in report.notes if note.page == "spelling")
    assert "is-old" in note and "is-new" in note
