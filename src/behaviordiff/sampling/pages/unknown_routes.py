"""Recognises a new page of a single-page app, whose base answers 200 for any address."""

import re
from collections.abc import Mapping

from behaviordiff.capture.collectors.snapshot import take_snapshot
from behaviordiff.capture.driver.loading import load_page
from behaviordiff.capture.driver.page_visit import open_page_visit
from behaviordiff.capture.driver.visit import PAGE_ERRORS
from behaviordiff.config.settings import Page
from behaviordiff.diff.dom.tree import Tree
from behaviordiff.model.record import Side
from behaviordiff.model.sample import Sample, Snapshot
from behaviordiff.workspace.workspace import UnknownRoute, Workspace

MADE_UP_NAME = "no-such-page"
_LAST_PART = re.compile(r"(?<=/)([^/?#]+)(?=/?(\?[^#]*)?$)")


async def is_unknown_to_base(workspace: Workspace, page: Page, samples: Mapping[Side, Sample]) -> bool:
    """Tells whether the base shows the same as for a made-up address beside this one, and the pull request does not."""
    base, pr = samples["base"].snapshot, samples["pr"].snapshot
    if not base or not pr or not (last := _LAST_PART.search(page.url)) or "viewMode=story" in page.url:
        return False
    old, new = _text_of(base, last[1]), _text_of(pr, last[1])
    if old == new:
        return False
    made_up = Page(url=page.url[: last.start()] + MADE_UP_NAME, name=MADE_UP_NAME, signed_in=page.signed_in)
    on_base = await _read_made_up(workspace, "base", made_up)
    # An app may send unknown addresses to this very page.
    if not on_base or on_base.url == page.url or on_base.text.replace(last[1], "") != old:
        return False
    on_pr = await _read_made_up(workspace, "pr", made_up)
    return on_pr is not None and on_pr.text.replace(last[1], "") != new


async def _read_made_up(workspace: Workspace, side: Side, page: Page) -> UnknownRoute | None:
    """Returns what a made-up address shows, which is loaded once a side. None if it does not load."""
    known = workspace.captured.unknown_routes
    if (side, page.url) not in known:
        shown = None
        async with open_page_visit(workspace.sides[side], page, workspace.config.viewports[0], 1) as visit:
            try:
                if (await load_page(visit, page)).outcome == "ok":
                    text = _text_of((await take_snapshot(visit, None, looks=False)).snapshot, MADE_UP_NAME)
                    shown = UnknownRoute(visit.scrubber.url(visit.page.url), text)
            except PAGE_ERRORS:
                shown = None
        known[side, page.url] = shown
    return known[side, page.url]


def _text_of(snapshot: Snapshot, name: str) -> str:
    """Returns a page's text without the last part of its address, which a page for unknown addresses may quote."""
    return " ".join(node.text for node in Tree(snapshot).nodes if node.text).replace(name, "")
