"""Each real change is found, once, in a reviewer's words."""

import re

import pytest
from shop import compare_cases, page, reply, said

pytestmark = pytest.mark.slow


SKIP_LINK = '<a href="#stats">Statistics</a><p id=stats hidden></p>'


def square(color):
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="50" height="50"><path d="M0 0h50v50H0z" fill="{color}"/></svg>'
    )


def styled(body, before, after):
    return page(body, css=before), page(body, css=after)


def scripted(body, before, after, **routes):
    routes = {"/" + path.replace("_", "/"): answer for path, answer in routes.items()}
    return tuple({"/": page(body, js=script)} | routes for script in (before, after))


def beside_noise(text):
    return {"/": lambda hits: page(f"<p>{text.format(37 ** (hits + 2))}</p>")}


def below_advert(width):
    def answer(hits):
        advert = f'<div style="height:{hits * 13 + width}px;background:#ddd"></div>'
        return page(
            advert + "<canvas width=200 height=40></canvas>",
            js=f'$("canvas").getContext("2d").fillRect(0, 0, {width}, 40)',
        )

    return {"/": answer}


def bar(width):
    return f'$("canvas").getContext("2d").fillRect(0, 0, {width}, 40);'


def graphql(operation):
    return f'fetch("/graphql", {{method: "POST", body: JSON.stringify({{query: "query {operation} {{ id }}"}})}});'


def cold(text):
    return lambda hits: reply(text) if hits > 1 else reply("Wait", 503)


def flaky(hits):
    return reply("0" if hits % 2 else "1")


def out_of_sight(robots, flags, room, count):
    js = f"""const room = localStorage.room = "{room}", post = (url, body) => fetch(url, {{method: "POST", body}});
        navigator.sendBeacon("/event", new Blob([JSON.stringify({{room}})]));
        new WebSocket(`ws://${{location.host}}/live`).onopen = ({{target}}) => target.send(room);
        new EventSource("/feed").onmessage = ({{target}}) => target.close();
        post("/line", '{{"sku":"ink","count":{count}}}'); post("/line", '{{"sku":"pen","count":{10 - count}}}');
        post("/pay", JSON.stringify({{apiKey: "key-4471-" + room, sessionTitle: room}}));"""
    return {
        "/": reply(page(js=js), headers={"X-Robots-Tag": robots, "Set-Cookie": f"sid=4f9a1c77e2b8{flags}"}),
        "/feed": reply(f"data: {room}\n\n", headers={"Content-Type": "text/event-stream"}),
    } | dict.fromkeys(["/event", "/line", "/pay"], "{}")


def scrolling(css, state):
    """A header, a list that holds only the row in view, and a section that fades out again."""
    body = """<header>Offers</header><div id=list tabindex=0 style="height:200px;overflow:auto">
        <div style="height:600px"><p style="position:sticky;top:0">Order 0</p></div></div>
        <div style="height:900px"></div><section class=fades style="opacity:0"><p>Loved</p></section>"""
    js = f"""list.onscroll = () => $("#list p").textContent = list.scrollTop > 300 ? "Order 9: {state}" : "Order 0";
        new IntersectionObserver(([seen]) => seen.target.style.opacity = +seen.isIntersecting).observe($(".fades"));"""
    return page(body, css=css, js=js)


COLUMNS = """<div style="display:flex"><aside aria-label="Sizes" style="width:150px">A4<br>A5<br>A6</aside>
    <div>{}<p>Plain</p><p>Dotted</p></div></div>"""
SPLASH = """<!doctype html><html lang="en"><title>Shop</title><main><h1>Wait</h1></main>
    <script>setTimeout(() => document.querySelector("h1").textContent = "{}", 2600)</script>"""
FRAMED = page('<iframe title="Terms" src="/terms"></iframe>')
OFF_SCREEN = ".skip { position: absolute; left: -999px }"
SHELL = "body { height: 100vh; overflow: hidden } main { height: 300px; overflow: auto }"
LOW_CANVAS = '<div style="height:100vh"></div><a href="/">Top</a><canvas width=200 height=40></canvas>'
PANEL = f'<div tabindex="0" style="height:80px;overflow:auto">{LOW_CANVAS}</div>'
BACKDROP = '<div style="height:90px;background:url(/wall.svg)"><h2>Paper</h2></div>'
CLIPPED = "{ position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%) }"
STOCK = 'fetch("/stock").then((r) => r.text()).then((text) => $("h1").textContent = text)'
STAGED = """(async () => {{ for (const text of ["One", "Two", "{}"]) {{
    await new Promise((resolve) => setTimeout(resolve, 700));
    $("h1").textContent = text;
}} }})()"""
BUTTONS = "<button>Ruled</button> <button>Blank</button>"
SKIP = '<a class="skip" href="#end">Skip</a>'
WORKER = 'new Worker(URL.createObjectURL(new Blob(["throw new Error(`ink ran out`)"])));'
FLAKY = 'fetch("/flaky").then((r) => r.text()).then((text) => {{ if (text === "0") {}; }});'

PLACES = """<table><tr><th>Tea<th>Price<th>Stock
    <tr><td>Sencha<td>£6.50<td>«4|0»<tr><td>Oolong<td>«£9.20|£92.0»<td>«4|0»</table>
    <h2>Pots</h2><div><div class=card><h3>«Clay|Stone»</h3><p>£20</p></div>
    <div class=card><p>«£31|£13»</p><a href="/"><h3>Iron</h3></a><dl><dt>Weight<dd>«2 kg|3 kg»</dl></div></div>
    <ul><li>Strainer <b>«£2|£3»</b><li>Scoop <b>£1</b></ul><p>«Ships today|Ships soon»</p>
    <aside aria-label="Help"><p>«Call us|Write to us»</p></aside>"""
REPEATED = "<h2>{}</h2><p>«Free returns|Paid returns»</p>"


def both_sides(body):
    return tuple(page(re.sub(r"«(.*?)\|(.*?)»", side, body)) for side in (r"\1", r"\2"))


CASES = {
    "places": (
        both_sides(PLACES + REPEATED.format("Terms")),
        [
            f"{category} change: {title}"
            for category in ("dom", "visual")
            for title in (
                'cell in row "Oolong", column "Price": "£9.20"',
                '2 cells in column "Stock": "4"',
                'heading under "Pots": "Clay"',
                'paragraph in "Iron": "£31"',
                'definition for "Weight" in "Iron": "2 kg"',
                'list item text in "Strainer": "£2"',
                'paragraph under "Pots": "Ships today"',
                'paragraph: "Call us"',
                'paragraph: "Free returns"',
            )
        ],
    ),
    "another-place": (
        both_sides(REPEATED.format("Delivery")),
        ['dom change: paragraph: "Free returns"', 'visual change: paragraph: "Free returns"'],
    ),
    "digit": (
        (page(), page().replace("12.00", "13.00")),
        [r'dom change: paragraph: ".*£12.00" → ".*£13.00"', "visual change: paragraph"],
    ),
    "word-beside-noise": (
        (beside_noise("Order {} sent"), beside_noise("Order {} lost")),
        ['dom change: paragraph: "Order … sent" → "Order … lost"', "visual change"],
    ),
    "noise-becomes-nan": (
        (beside_noise("Total {}"), beside_noise("Total NaN")),
        ['dom change: paragraph: "Total …" → "Total NaN"', "visual change"],
    ),
    "canvas-below-noise": ((below_advert(50), below_advert(90)), ["visual change: canvas: its pixels changed"]),
    "out-of-sight": (
        (out_of_sight("index", "; HttpOnly", "stock", 1), out_of_sight("noindex", "", "staff", 9)),
        [
            "network change: .*X-Robots-Tag.*noindex",
            "dom change: .*sid.*HttpOnly",
            "dom change: .*room.*staff",
            "network change: POST /event: .*staff",
            "network change: .*/live.*staff",
            "network change: .*/feed.*staff",
            "network change: POST /line: .*paired in another way",
            r"network change: POST /pay: body apiKey: .\[hidden:.*sessionTitle.*staff",
        ],
    ),
    "while-scrolling": (
        (scrolling("header { position: sticky; top: 0 }", "packed"), scrolling(".fades p { color: #800 }", "lost")),
        ["visual change: .*sticky", "visual change: .*#880000", "dom change: .*packed.*lost"],
    ),
    "no-scrolling": (
        styled('<div style="height:900px"></div>', "", "body { overflow: hidden }"),
        ["visual regression: .*no longer scrolls"],
    ),
    "inherited-color": (
        styled("<div class=box><p>One</p><p>Two <b>more</b></p></div>", "", ".box { color: #800 }"),
        ['visual change: div "One Two more": color #222222 → #880000$'],
    ),
    "like-changes": (
        styled(BUTTONS, "button { border-radius: 2px }", "button { border-radius: 9px }"),
        ["visual change: 2 buttons: border-radius 2px → 9px$"],
    ),
    "pseudo-element": (
        styled("", 'h1::after { content: "*"; color: #222 }', 'h1::after { content: "*"; color: #c00 }'),
        ['visual change: heading "Notebooks": ::after color #222222 → #cc0000$'],
    ),
    "one-column-moves": (
        (page(COLUMNS.format("")), page(COLUMNS.format("<p>Grid</p>"))),
        ['dom change: paragraph "Grid" added', 'visual change: paragraph "Grid" added'],
    ),
    "picture": (
        tuple({"/": page('<img src="/ink.svg" alt="Ink">'), "/ink.svg": square(color)} for color in ("navy", "teal")),
        ['visual change: image "Ink": its pixels changed'],
    ),
    "inner-scroller": (
        tuple(page(LOW_CANVAS, css=SHELL, js=bar(width)) for width in (50, 90)),
        ["visual change: canvas: its pixels changed"],
    ),
    "frame": (
        tuple({"/": FRAMED, "/terms": page(f"<p>{n} days</p>")} for n in (30, 14)),
        ['dom change: paragraph under "Notebooks": "30 days" → "14 days"', "visual change"],
    ),
    "untrimmed-value": (
        scripted("<label>Name <input></label>", '$("input").value = "Ada"', '$("input").value = " Ada "'),
        ['dom change: text box "Name": value "Ada" → "␣Ada␣"', 'visual change: text box "Name"'],
    ),
    "live-value": (
        scripted("<label>Copies <input></label>", '$("input").value = 1', '$("input").value = 10'),
        ['dom change: text box "Copies": value "1" → "10"', 'visual change: text box "Copies"'],
    ),
    "cut-off": (
        styled("", "", ".last { height: 24px; width: 90px; overflow: hidden }"),
        ["visual regression: paragraph .* is cut off", "visual change: paragraph .*width auto → 90px"],
    ),
    "off-screen": (
        styled("<button>Pay</button>", "", "button { position: relative; left: -900px }"),
        ['visual regression: button "Pay" is off screen', "a11y regression: .* no longer be seen", "visual change"],
    ),
    "worker": (scripted("", "", WORKER), ["console regression: New uncaught exception: .*ink ran out"]),
    "error-code": (
        scripted("", 'console.error("E1042")', 'console.error("E2077")'),
        ["console regression: .*E2077", "console improvement: .*E1042"],
    ),
    "intermittent": (
        scripted("", FLAKY.format("0"), FLAKY.format('console.error("torn page")'), flaky=flaky),
        ["console regression: New intermittent console error: torn page"],
    ),
    "api-version": (
        scripted("", 'fetch("/api/v1")', 'fetch("/api/v2")', api_v1="1", api_v2="2"),
        ["network change: No longer requested: GET /api/v1", "network change: New request: GET /api/v2"],
    ),
    "query": (
        scripted("", 'fetch("/list?size=20&at=" + Date.now())', 'fetch("/list?size=500&at=" + Date.now())', list="[]"),
        ["network change: /list: query size: 20 → 500$"],
    ),
    "operation": (
        scripted("", graphql("Basket"), graphql("Basket") + graphql("Offers"), graphql="{}"),
        [r"network change: New request: POST /graphql \(Offers\)"],
    ),
    "splash": (
        (SPLASH.format("Open"), SPLASH.format("Shut")),
        ['dom change: heading: "Open" → "Shut"', "visual change"],
    ),
    "late-error": (
        scripted("", "", "setTimeout(() => null.x, 6000)"),
        ["console regression: New uncaught exception: TypeError"],
    ),
    "late-text": (
        scripted("", "", 'setTimeout(() => $("h1").textContent = "Sign up now", 6000)'),
        ['dom change: text "Sign up now" now shows a few seconds after the load'],
    ),
    "cursor": (
        tuple(page("<button>Buy</button>", css=f"button {{ cursor: {name} }}") for name in ("pointer", "default")),
        ['visual change: button "Buy": cursor pointer → default'],
    ),
    "staged-text": (
        scripted("", STAGED.format("In stock"), STAGED.format("Sold out")),
        ['dom change: text "Sold out" now shows', 'dom change: text "In stock" no longer shows'],
    ),
    "late-request": (
        scripted("", "", 'setTimeout(() => fetch("/nowhere"), 4000)'),
        ["network regression: /nowhere is new, and fails: 404"],
    ),
    "behind-a-cold-answer": (
        tuple({"/": page(js=STOCK), "/stock": cold(text)} for text in ("In stock", "Sold out")),
        ['dom change: heading: "In stock" → "Sold out"', "visual change"],
    ),
    "canvas-in-a-panel": (
        tuple(page(PANEL, js=bar(width)) for width in (50, 90)),
        [r"visual change: canvas: pixels changed \(scrolled out of view\)"],
    ),
    "backdrop": (
        tuple({"/": page(BACKDROP), "/wall.svg": square(color)} for color in ("#eef", "#fee")),
        ['visual change: div "Paper": its pixels changed'],
    ),
    "error-on-a-tiny-page": (
        (SPLASH.partition("<script>")[0], SPLASH.partition("<script>")[0] + "<script>boom()</script>"),
        ["console regression: .*boom is not defined"],
    ),
    "button-becomes-span": (
        (page('<button style="all:unset">Pay</button>'), page('<span style="all:unset">Pay</span>')),
        ['a11y regression: The keyboard can no longer reach span "Pay"', "dom change: .*<button> → <span>"],
    ),
    "focus-ring": (
        styled(BUTTONS, "", "button:focus { outline: none }"),
        ["a11y regression: No focus indicator any more on 2 buttons"],
    ),
    "skip-link": (
        styled(SKIP, OFF_SCREEN, OFF_SCREEN + ".skip:focus { left: 0 }"),
        ['a11y improvement: link "Skip" now shows on focus'],
    ),
    "clipped-skip-link": (
        styled(SKIP, ".skip" + CLIPPED, ".skip:not(:focus)" + CLIPPED + ".skip { padding: 8px 16px }"),
        ['a11y improvement: link "Skip" now shows on focus'],
    ),
    "covered": (
        styled("<p><button>Pay</button></p>", "", ".last { margin-top: -55px; position: relative; height: 50px }"),
        ['visual regression: button "Pay" is covered by paragraph', "visual change"],
    ),
    "trap": (
        scripted(BUTTONS, "", '$("button").onkeydown = (event) => event.preventDefault()'),
        ['a11y regression: The keyboard is now trapped at button "Ruled"'],
    ),
    "respelt-around-a-change": (
        tuple(
            page(f'<p class="{outer}"><b class="{inner}">Ink</b></p>', css=".a, .b { margin: 9px } .y { color: #005 }")
            for outer, inner in ("ax", "by")
        ),
        ["visual change: .*color", "dom change: .*class x → y"],
    ),
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    cases = {name: sides for name, (sides, _) in CASES.items()}
    return compare_cases(tmp_path_factory.mktemp("changes"), cases, confirmationRuns=2)


@pytest.mark.parametrize("name", CASES)
def test_change_is_found_and_nothing_else(report, name):
    found, wanted = said(report, name), CASES[name][1]
    assert [pattern for pattern in wanted if not any(re.match(pattern, line) for line in found)] == [], found
    assert len(found) == len(wanted), found


def test_a_change_in_several_places_is_one_entry_that_lists_them(report):
    details = {finding.id: finding.details for finding in report.findings}
    (pages,) = (cause for cause in report.causes if "Free returns" in cause.title)
    assert details[pages.findings[0]] == ['places: under "Terms"', 'another-place: under "Delivery"']
    (rows,) = (cause for cause in report.causes if 'column "Stock"' in cause.title)
    assert [re.search(r'row "(\w+)"', line)[1] for line in details[rows.findings[0]]] == ["Sencha", "Oolong"]


def test_only_the_inserted_element_is_marked(report):
    (finding,) = (one for one in report.findings if one.page == "one-column-moves" and one.category == "visual")
    assert [(region.x, region.height) for region in finding.regions] == [(162, 24)]


def test_text_outside_the_landmarks_is_no_new_violation_when_a_link_joins_it(tmp_path):
    base, pr = (page().replace("</main>", f"</main><div><p>212 words</p>{more}</div>") for more in ("", SKIP_LINK))
    found = said(compare_cases(tmp_path, {"home": (base, pr)}))
    assert found
    assert [line for line in found if "(region)" in line] == []
