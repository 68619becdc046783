"""Finds the pages, and the viewports, in which changed lines run."""

import re

from behaviordiff.changes.coverage.tracker import Seen
from behaviordiff.changes.hints.conditions import queries_in_code, viewport_for, viewports_between
from behaviordiff.changes.hints.routes import route_of, routes_declared_at
from behaviordiff.changes.syntax.tokens import Rule
from behaviordiff.concurrency import count_workers
from behaviordiff.config.settings import Page
from behaviordiff.diff.page import MISSING
from behaviordiff.model.coverage import AddedViewport
from behaviordiff.sampling.follow.scouting import Scouted, scout
from behaviordiff.sampling.follow.search import Search
from behaviordiff.sampling.pages.capture import sample_view

RELEVANT = 0.25
FEW_PAGES = 6
"""So few are cheaper to load than to guess about."""
MOST_ADDED_VIEWPORTS = 20


async def compare_named_pages(search: Search) -> None:
    """Those whose file was deleted, or whose entry in a router changed. No line that is left would lead to them."""
    project = search.meter.tracker.project
    routes = (route for path in project.deleted if (route := route_of(path, project)) and "*" not in route)
    search.candidates.offer(routes)
    search.candidates.offer(url for file in search.meter.tracker.files for url in routes_declared_at(file, project))
    for page in search.candidates.take([], len(search.candidates)):
        if search.may_go_on() and shows_itself(await scout(search.workspace.sides["base"], page)):
            await search.compare(page)


async def find_pages(search: Search, only_likely: bool) -> None:
    """With `only_likely`, it stops early if every file that is left has a page on which exploration could start."""
    tracker, began_with, tried = search.meter.tracker, search.seconds_left, 0
    # What the server ran cannot be told apart by page.
    at_once = 1 if tracker.sees_server else count_workers() // 2
    while (aims := search.aims()) and search.settings.pages and not search.obstacles.page_limit_hit:
        for look in search.meter.looks.values():
            search.candidates.offer(look.links)
            look.links.clear()
        placed = [any(file in _seen_on(search, page).nearness for page in search.shown) for file in aims]
        share_for_later = 0.65 if all(placed) else 0.4 if any(placed) else 0
        if not search.candidates or not search.may_go_on() or search.seconds_left < began_with * share_for_later:
            return
        least = 0.0
        if only_likely and all(placed) and tried + len(search.candidates) > FEW_PAGES:
            # No page is worth a look that is far less likely than one which is known.
            known = min(max(search.candidates.relevance(page, file.path) for page in search.shown) for file in aims)
            least = max(RELEVANT, known * 0.7) + (tried >= FEW_PAGES) * 0.5
        if not (batch := search.candidates.take([file.path for file in aims], at_once, least)):
            return
        tried += len(batch)
        scouted = await search.workspace.for_each(batch, lambda page: scout(search.workspace.sides["pr"], page))
        for page, result in zip(batch, scouted, strict=True):
            await _consider(search, page, result)


async def compare_pages_reached(search: Search) -> None:
    """Those on which a scenario ran changed lines and saw no difference. A step compares no pixels, and a page does."""
    sides = search.workspace.sides
    for url, files in list(search.meter.first_run_at.items()):
        page = search.candidates.take_at(url) if files - search.explained and search.settings.pages else None
        if page and search.may_go_on() and shows_itself(await scout(sides["pr"], page)):
            runs_on_load = any(_seen_on(search, page).ran.get(file) for file in files)
            # The address may hold an id that only the pull request's server knows.
            if runs_on_load and shows_itself(await scout(sides["base"], page)):
                await search.compare(page)


async def find_viewports(search: Search) -> None:
    usual, tracker = search.workspace.config.viewports[0], search.meter.tracker
    for file in tracker.files:
        rules = {place: one.proof for place, one in enumerate(file.changed) if isinstance(one.proof, Rule)}
        if page := _page_with(search, list(rules.values()), ("applied", "other-media")):
            for viewport in viewports_between(file, usual):
                await _compare_in(search, page, viewport)
        for place, rule in rules.items():
            if place in tracker.left(file) and (page := _page_with(search, [rule], ("other-media",))):
                await _compare_in(search, page, viewport_for(rule.media, usual))
            # A theme's class usually follows the visitor's colour scheme.
            is_dark = any(re.search(r"\bdark\b", selector) for selector in rule.selectors)
            if (
                is_dark
                and place in tracker.left(file)
                and (page := _page_with(search, [rule], ("loaded", "other-state")))
            ):
                await _compare_in(search, page, viewport_for([*rule.media, "(prefers-color-scheme: dark)"], usual))
        nearest = max(search.shown, key=lambda one: _seen_on(search, one).nearness.get(file, 0), default=None)
        for query in queries_in_code(file):
            if nearest and tracker.left(file) and file in _seen_on(search, nearest).nearness:
                await _compare_in(search, nearest, viewport_for([query], usual))


async def _consider(search: Search, page: Page, result: Scouted) -> None:
    side, tracker = search.workspace.sides["pr"], search.meter.tracker
    likely = max((search.candidates.relevance(page, file.path) for file in search.aims()), default=0) >= RELEVANT
    if result.led_to and likely and side.session.storage and not result.asks_for_password:
        # A sign-in form sends away whoever is signed in already.
        search.meter.looks.pop(page.name, None)
        page = page.model_copy(update={"signed_in": False})
        result = await scout(side, page)
    if result.led_to:
        search.obstacles.sign_in_pages += [page.url] * result.asks_for_password
        search.candidates.offer([result.led_to.partition("?")[0]])
    seen = _seen_on(search, page)
    seen |= tracker.prerendered_for(page.url, search.meter.prerendered)
    gains = any(
        seen.ran.get(file, set()).intersection(places) or (not places and file in seen.nearness)
        for file, places in search.aims().items()
    )
    if result.led_to and (result.asks_for_password or not result.led_to.startswith("/")):
        return
    if result.loads:
        search.shown += [page] * (not result.led_to)
    elif search.may_go_on():
        # A page that fails alike on both sides was a wrong guess. One that fails on one side is worth any finding.
        old = await scout(search.workspace.sides["base"], page)
        is_new = old.status in MISSING and result.status not in MISSING
        gains = shows_itself(old) or (is_new and gains)
    if gains and search.may_go_on():
        await search.compare(page)
    else:
        search.say(f"looked at {page.name}")


async def _compare_in(search: Search, page: Page, viewport: AddedViewport | None) -> None:
    known = [*search.workspace.config.viewports, *search.added_viewports.get(page.name, [])]
    room = sum(map(len, search.added_viewports.values())) < MOST_ADDED_VIEWPORTS
    is_new = viewport and all(one.name != viewport.name for one in known)
    if viewport and is_new and room and search.may_go_on() and await search.compare(page):
        search.added_viewports.setdefault(page.name, []).append(viewport)
        await sample_view(search.workspace, page, viewport)
        search.say(f"added {page.name} ({viewport.name})")


def _page_with(search: Search, rules: list[Rule], states: tuple[str, ...]) -> Page | None:
    return next(
        (one for one in search.shown if any(_seen_on(search, one).rules.get(rule) in states for rule in rules)), None
    )


def _seen_on(search: Search, page: Page) -> Seen:
    return search.meter.looks[page.name].seen


def shows_itself(result: Scouted) -> bool:
    return result.loads and not result.led_to
