"""Takes the DOM snapshot and the screenshot that goes with it."""

from dataclasses import dataclass
from functools import cache
from xml.sax.saxutils import escape

from behaviordiff.capture.collectors.embeds import with_embeds
from behaviordiff.capture.driver import devtools
from behaviordiff.capture.driver.closed_roots import reveal_closed_roots
from behaviordiff.capture.driver.visit import Visit
from behaviordiff.model.findings.finding import Remark
from behaviordiff.model.sample import Snapshot
from behaviordiff.redaction.names import SECRET_NAME, is_secret

MAX_NODES = 150_000
MAX_DEPTH = 200
MAX_PIXELS = 64_000_000
MAX_WIDTH = 8000
CUTS = {
    "nodes": f"Only the first {MAX_NODES:,} DOM nodes were compared.",
    "depth": f"Elements nested more than {MAX_DEPTH} deep were compared as a flat list.",
    "closed": "The page has closed shadow roots that could not be read, and so were not compared.",
    "width": f"The screenshot stops {MAX_WIDTH:,} pixels from the left.",
    "height": f"Only the top {MAX_PIXELS // 1_000_000} million pixels were compared, and below them the DOM.",
}


@dataclass(frozen=True)
class SnapshotResult:
    snapshot: Snapshot
    elements: int
    area: dict[str, int] | None
    notes: list[Remark]
    dropped: list[Remark]
    hidden: int
    """How many elements the user's rules ignore or mask."""


async def take_snapshot(
    visit: Visit, selector: str | None = None, *, looks: bool = True, styled: bool = False
) -> SnapshotResult:
    """Writes the page down. With `looks` it has styles and boxes, and `take_screenshot` must follow.

    `styled` adds styles alone. A page whose rules a script writes always has styles.
    """
    config = visit.browser_side.config
    options = {
        "looks": looks,
        "mobile": visit.is_mobile,
        "styled": styled,
        "properties": visit.browser_side.extras.properties,
        "selector": selector,
        "ignore": config.ignore.selectors,
        "mask": config.mask,
        "watched": visit.browser_side.watched,
        "secretName": SECRET_NAME,
        "mostNodes": MAX_NODES,
        "mostDepth": MAX_DEPTH,
        "mostPixels": MAX_PIXELS,
        "mostWidth": MAX_WIDTH,
        "mostCharacters": 50_000,
    }
    revealed = await reveal_closed_roots(visit)
    taken = await visit.inspect("snapshot", options, seconds=90)
    if not revealed:
        taken["cuts"].append("closed")
    xml = taken["xml"]
    for place, (name, value) in enumerate(taken["secrets"]):
        visit.scrubber.learn_named(name, value)
        shown = visit.scrubber.mark(name, value) if is_secret(name, value) else escape(value, {'"': "&quot;"})
        xml = xml.replace(f'v="[hidden#{place}]"', 'v="' + "".join(filter(str.isprintable, shown)) + '"')
    await visit.learn_cookies()
    # Most styles have the same few quoted values, such as their fonts.
    scrub = cache(visit.scrubber.text)
    snapshot = Snapshot(
        xml=visit.scrubber.xml(xml),
        properties=taken["properties"],
        styles=[
            "\n".join(scrub(line) if '"' in line else line for line in style.split("\n")) for style in taken["styles"]
        ],
        classes=taken["classes"],
        viewport_width=taken["viewportWidth"],
        scroll_width=taken["scrollWidth"],
        focus=taken["focus"],
    )
    cuts = {
        cut: Remark(category="visual" if cut in ("width", "height") else "dom", text=CUTS[cut]) for cut in taken["cuts"]
    }
    notes = [cuts.pop("depth")] if "depth" in cuts else []
    hidden = taken["ignored"] + taken["masked"]
    return SnapshotResult(snapshot, taken["elements"], taken["area"], notes, [*cuts.values()], hidden)


async def take_screenshot(visit: Visit, taken: SnapshotResult) -> bytes:
    try:
        png = await devtools.screenshot(visit, taken.area)
        return await with_embeds(visit, png, taken.area) if taken.area else png
    finally:
        await visit.evaluate("bd.refold()")
