"""What a step has the browser do, or keep, is compared although the page stays as it is."""

import pytest
from capture.flows.played import left_out, play, told
from shop import page, reply

from behaviordiff.model.steps.trace import Step

SCRIPT = """\
const clickEach = async (page) => {
  for (const button of await page.locator('button').all()) await button.click();
  await page.mouse.move(0, 0);
};
module.exports = { differs: clickEach, alike: clickEach, large: clickEach };
"""
HELPERS = """
const save = (download, text) =>
  Object.assign(document.createElement("a"), { download, href: URL.createObjectURL(new Blob([text])) }).click();
const keep = (value) => {
  const opening = indexedDB.open("shop");
  opening.onupgradeneeded = () => opening.result.createObjectStore("baskets");
  opening.onsuccess = () =>
    opening.result.transaction("baskets", "readwrite").objectStore("baskets").put(value, "mine");
};
const copyTheOldWay = (text) => {
  const field = document.body.appendChild(Object.assign(document.createElement("textarea"), { value: text }));
  field.select(); document.execCommand("copy"); field.remove(); $("#b1").focus();
};"""


def buttons(*handlers):
    markup = "".join(f'<button id="b{at}">Do {at}</button>' for at in range(len(handlers)))
    script = "".join(f'$("#b{at}").onclick = () => {{ {code} }};' for at, code in enumerate(handlers))
    return page(markup + '<canvas height="20"></canvas><div style="height:900px"></div>', js=HELPERS + script)


def attachment(name):
    return reply("Fern", headers={"Content-Disposition": f"attachment; filename={name}"})


DRAW = '$("canvas").getContext("2d").fillRect(0, 0, %d, 20)'
HOVERED = 'document.styleSheets[0].insertRule(".last:hover { color: %s }")'
STAMPED = "save(`prices-${Date.now()}.csv`, `${new Date().toISOString()},${Math.random()}`)"
BASE = {
    "/differs": buttons(
        r'save("prices.csv", "Fern\n12.5")',
        'navigator.clipboard.writeText("a%26b").catch(() => {})',
        "print()",
        "keep({ plants: 1 })",
        'location.href = "/export"',
        "",
        DRAW % 90,
        HOVERED % "red",
        DRAW % 99,
    ),
    "/export": attachment("list.txt"),
    "/alike": buttons(STAMPED, 'copyTheOldWay("Fern")'),
    "/large": buttons('save("all.txt", "x".repeat(2000))'),
}
PR = BASE | {
    "/differs": buttons(
        r'save("prices.csv", "Fern\n12")',
        'navigator.clipboard.writeText("a&b").catch(() => {})',
        "",
        "keep({ plants: NaN })",
        'location.href = "/export"',
        "scrollTo(0, 200)",
        DRAW % 9,
        HOVERED % "blue",
        DRAW % 99,
    ),
    "/export": attachment("undefined.txt"),
    "/alike": buttons(STAMPED, 'navigator.clipboard.writeText("Fern").catch(() => {})'),
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("behaviordiff.capture.collectors.effect_log.MAX_DOWNLOAD_BYTES", 1000)
        patch.setattr("behaviordiff.diff.visual.motion.RACE_SAMPLES", 2)
        return play(tmp_path_factory.mktemp("effects"), {"flows.js": SCRIPT}, BASE, PR, ["differs", "alike", "large"])


@pytest.mark.slow
def test_each_effect_is_reported_at_its_step(report):
    assert told(report, "differs") == [
        '1 interaction change: download "prices.csv": "Fern ⏎ 12.5" → "Fern ⏎ 12"',
        '2 interaction change: clipboard text: "a%26b" → "a&b"',
        "3 interaction change: call to print: removed",
        '4 dom change: IndexedDB shop/baskets.mine.plants: "1" → "(NaN)"',
        '5 interaction change: download: name "list.txt" → "undefined.txt"',
        "6 visual change: The page: stays at its start → scrolls 200 px down",
        "7 visual change: canvas: its pixels changed",
        '8 visual change: paragraph "Sewn by hand, in three sizes, from £12.00" on hover: color #ff0000 → #0000ff',
    ]


@pytest.mark.slow
def test_times_random_values_and_another_way_to_copy_stay_quiet(report):
    assert told(report, "alike") + left_out(report, "alike") == []


@pytest.mark.slow
def test_a_download_that_is_too_large_to_read_is_listed_as_not_compared(report):
    (reason,) = left_out(report, "large")
    assert reason.startswith('The download "all.txt" has more than')


def test_a_step_of_an_earlier_release_keeps_its_storage():
    step = Step.model_validate_json('{"action": "Click", "stored": {"values": {"cookie a": "1"}}}')
    assert step.records == {"storage": {"values": {"cookie a": "1"}}}
