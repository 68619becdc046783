"""Lists the config's further viewports for each added page, and those that changed media queries ask for."""

import re
from collections.abc import Iterator
from functools import partial

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.conditions import queries_in_code, viewport_for, viewports_between
from behaviordiff.changes.syntax.tokens import Rule
from behaviordiff.config.settings import Page
from behaviordiff.model.coverage import AddedViewport
from behaviordiff.sampling.follow.state import FollowState
from behaviordiff.sampling.pages.capture import sample_pages
from behaviordiff.search.queue import Candidate
from behaviordiff.search.ranking import Kind

MAX_ADDED_VIEWPORTS = 20


def list_viewport_candidates(state: FollowState) -> Iterator[Candidate]:
    for page, further in state.views_left:
        # A style rule may hold in only one of the config's viewports.
        is_restyled = any(file.sample_rules for file in state.seen_on(page).nearness)
        kind = Kind.VIEWPORT if is_restyled and not state.budget.is_spent else Kind.FURTHER_VIEWPORT
        yield Candidate(kind, (page, further.name), partial(state.compare_view, page, further))
    if sum(map(len, state.added_viewports.values())) >= MAX_ADDED_VIEWPORTS:
        return
    configured = {viewport.name for viewport in state.workspace.config.viewports}
    for file in state.meter.tracker.files:
        for page, viewport in _find_viewports(state, file):
            if viewport and viewport.name not in configured:
                yield Candidate(Kind.VIEWPORT, (page, viewport.name), partial(_compare_in, state, page, viewport))


def _find_viewports(state: FollowState, file: ChangedFile) -> Iterator[tuple[Page, AddedViewport | None]]:
    """Yields each viewport that the file's changes ask for, with a page that has loaded the file."""
    usual, left = state.workspace.config.viewports[0], set(state.meter.tracker.left(file))
    rules = {place: token.proof for place, token in enumerate(file.changed) if isinstance(token.proof, Rule)}
    if page := _find_page_with(state, list(rules.values()), ("applied", "other-media")):
        yield from ((page, viewport) for viewport in viewports_between(file, usual))
    for rule in dict.fromkeys(rule for place, rule in rules.items() if place in left):
        if page := _find_page_with(state, [rule], ("other-media",)):
            yield page, viewport_for(rule.media, usual)
        # A theme's class usually follows the visitor's colour scheme.
        is_dark = any(re.search(r"\bdark\b", selector) for selector in rule.selectors)
        if is_dark and (page := _find_page_with(state, [rule], ("loaded", "other-state"))):
            yield page, viewport_for([*rule.media, "(prefers-color-scheme: dark)"], usual)
    nearest = max(state.shown, key=lambda page: state.seen_on(page).nearness.get(file, 0), default=None)
    if left and nearest and file in state.seen_on(nearest).nearness:
        yield from ((nearest, viewport_for([query], usual)) for query in queries_in_code(file))


def _find_page_with(state: FollowState, rules: list[Rule], rule_states: tuple[str, ...]) -> Page | None:
    """Returns the first page on which any of these rules was in one of these states."""
    pages = (page for page in state.shown if any(state.seen_on(page).rules.get(rule) in rule_states for rule in rules))
    return next(pages, None)


async def _compare_in(state: FollowState, page: Page, viewport: AddedViewport) -> None:
    if await state.compare_page(page):
        state.added_viewports.setdefault(page.name, []).append(viewport)
        await sample_pages(state.workspace, [page], viewports=[viewport])
        state.print_progress(f"added {page.name} ({viewport.name})")
