"""The rules that tie a finding to the one that explains it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from behaviordiff.model.findings.evidence import (
    AfterAction,
    ConsoleChange,
    Evidence,
    MetricChange,
    RequestChange,
    at_place,
    place_in,
)
from behaviordiff.model.findings.finding import Finding

Test = Callable[[Finding], bool]


@dataclass(frozen=True)
class LinkRule:
    """A sort of cause, a sort of effect, and the test that ties the two."""

    cause: Test
    effect: Test
    holds: Callable[[Finding, Finding], bool]
    evidence: str
    """What the test showed. It never says "only" or "no other": a rule sees just the findings that fit it."""
    same_edit: bool = False
    probable: bool = False
    after_a_fault: bool = False
    """Whether it holds only for a cause that is a fault, or follows from one."""


def named(finding: Finding, prefix: str) -> set[str]:
    """The finding's subjects of one sort, without their prefix."""
    return {subject.removeprefix(prefix) for subject in finding.subjects if subject.startswith(prefix)}


def _is(category: str, *rules: str) -> Test:
    return lambda finding: finding.category == category and (not rules or finding.rule in rules)


def _new(category: str, *rules: str) -> Test:
    return lambda finding: finding.kind == "regression" and _is(category, *rules)(finding)


def _either(*tests: Test) -> Test:
    return lambda finding: any(test(finding) for test in tests)


def _share_node(cause: Finding, effect: Finding) -> bool:
    return bool(named(cause, "node:") & named(effect, "node:"))


def _share_node_and_rule(cause: Finding, effect: Finding) -> bool:
    return cause.rule == effect.rule and _share_node(cause, effect)


def _covers_nodes(cause: Finding, effect: Finding) -> bool:
    """An edit to one element does not explain a change to eleven."""
    nodes = named(effect, "node:")
    return bool(nodes) and nodes <= named(cause, "node:")


def _holds_nodes(cause: Finding, effect: Finding) -> bool:
    """Whether the effect lies wholly on or inside the cause's elements. A node is named by its path."""
    paths = tuple(f"{node} > " for node in named(cause, "node:"))
    nodes = named(effect, "node:")
    return bool(nodes) and all(f"{node} > ".startswith(paths) for node in nodes)


def _share_parent(cause: Finding, effect: Finding) -> bool:
    return bool(named(cause, "within:") & (named(effect, "within:") | named(effect, "node:")))


def _share_url(cause: Finding, effect: Finding) -> bool:
    """Markup may leave out the scheme, or the folder of its page."""
    own, theirs = ({re.sub("^https?:", "", url) for url in named(one, "url:")} for one in (cause, effect))
    is_markup = cause.category == "dom"
    return bool(own & theirs) or (is_markup and any(url.endswith(tuple(own)) and url[:2] != "//" for url in theirs))


def _is_main_file(cause: Finding, effect: Finding) -> bool:
    """Whether the cause loads the only file that differs, or the one that makes up most of the difference."""
    files = named(effect, "url:")
    if len(files) > 1:
        files &= {effect.evidence.main_file} if isinstance(effect.evidence, MetricChange) else set()
    return bool(named(cause, "url:") & files)


def _came_after(cause: Finding, effect: Finding) -> bool:
    return bool(named(cause, "url:") & named(effect, "after:url:"))


def _same_direction(cause: Finding, effect: Finding) -> bool:
    fewer = isinstance(seen := cause.evidence, RequestChange) and seen.pr_count < seen.base_count
    shrinks = fewer or cause.rule == "removed" or cause.kind == "improvement"
    return shrinks == (effect.kind == "improvement")


def _not_later(cause: Finding, effect: Finding) -> bool:
    return cause.step is None or effect.step is None or cause.step <= effect.step


def _tells_the_same(scripted: Finding, explored: Finding) -> bool:
    """Whether exploration saw, after its last action, what the flow saw."""
    witnessed = explored.evidence
    if scripted.page != explored.page or not isinstance(witnessed, AfterAction):
        return False
    return _is_alike(witnessed.seen, scripted.evidence)


def _is_told_again(cause: Finding, effect: Finding) -> bool:
    return (cause.step, cause.subjects) == (effect.step, effect.subjects) and _is_alike(cause.evidence, effect.evidence)


def _is_alike(one: Evidence | None, other: Evidence | None) -> bool:
    """A change that several pages have may have lost its place."""
    if not one or not other:
        return one is other
    places = place_in(one), place_in(other)
    return one == other if all(places) else at_place(one, None) == at_place(other, None)


def _is_drawn(finding: Finding) -> bool:
    """Whether a DOM edit is of a sort that can change how its element looks."""
    attributes = named(finding, "attribute:")
    return _EDIT(finding) and not (attributes and attributes <= {"alt", "title", "href", "rel", "target", "aria-label"})


def _moves_a_link(finding: Finding) -> bool:
    return _is("dom", "attribute")(finding) and named(finding, "attribute:") == {"href"}


def _misses_something(finding: Finding) -> bool:
    """Whether an exception is what code throws when an element or a script that it needs is gone."""
    text = finding.evidence.text if isinstance(finding.evidence, ConsoleChange) else ""
    return _new("console", "exception")(finding) and bool(re.search(r"of null|is not defined", text))


def is_fault(finding: Finding) -> bool:
    """Whether it is a new failure that may take a part of the page with it."""
    return _stops_scripts(finding) or _new("network")(finding)


def _is_style_sheet(finding: Finding) -> bool:
    return finding.category == "network" and "type:stylesheet" in finding.subjects


def _follows_from_styles(finding: Finding) -> bool:
    loaded_by_styles = bool(named(finding, "type:") & {"stylesheet", "font", "image"})
    looks = _is("visual")(finding) and not _SEEN_EDIT(finding)
    return looks or _is("a11y")(finding) or _PAINTING(finding) or (_TRAFFIC(finding) and loaded_by_styles)


def _restyles(finding: Finding) -> bool:
    return _is("dom", "attribute")(finding) and bool(named(finding, "attribute:") & {"class", "style"})


def _stops_scripts(finding: Finding) -> bool:
    """A picture or a font that fails takes nothing else with it."""
    if _new("network")(finding):
        return not _is_style_sheet(finding) and not any(_DECORATION.search(url) for url in named(finding, "url:"))
    # An error boundary logs what it has caught.
    text = finding.evidence.text if isinstance(finding.evidence, ConsoleChange) else ""
    return _new("console", "exception")(finding) or (
        _new("console", "error")(finding) and bool(re.search(r"\b[A-Z]\w*Error: ", text))
    )


def _vanished(finding: Finding) -> bool:
    """Whether content is missing. A tag that loads something is removed by an author, not by a fault."""
    removed = _is("dom", "removed")(finding) or _is("visual", "removed", "hidden")(finding)
    return removed and tag_of(finding) not in ("script", "link", "meta", "style")


def tag_of(finding: Finding) -> str:
    return re.split("[.#:]", finding.element.selector.split(" ")[-1])[0] if finding.element else ""


_DECORATION = re.compile(r"\.(avif|gif|ico|jpe?g|png|svg|webp|woff2?|[ot]tf|mp[34]|webm)$", re.IGNORECASE)
_EDIT = _is("dom", "text", "attribute", "added", "removed", "moved", "wrapped", "unwrapped", "tag", "value")
_SEEN_EDIT = _is("visual", "text", "added", "removed", "moved")
_TRAFFIC = _is("network", "added", "removed", "count")
_PAINTING = _is("performance", "cls", "lcp", "fcp")
SAME_LINES = LinkRule(
    _is("function"),
    _is("function"),
    lambda cause, effect: (
        bool(cause.changed_lines)
        and cause.changed_lines == effect.changed_lines
        and directness(cause) < directness(effect)
    ),
    "It runs the same changed lines.",
)
AFTER_NEW_FEATURE = LinkRule(
    lambda finding: bool(finding.uses),
    lambda finding: finding.kind != "regression" and bool(named(finding, "feature:")),
    lambda cause, effect: (
        cause.page == effect.page
        and (
            cause.category == "page"
            or bool((named(cause, "node:") | named(cause, "arrival:")) & named(effect, "feature:"))
        )
    ),
    "It shows once that has been used.",
)
FOUND_TWICE = LinkRule(
    lambda finding: bool(finding.flow),
    lambda finding: bool(finding.witness),
    _tells_the_same,
    "Exploration finds the same.",
)


def directness(finding: Finding) -> tuple[int, str]:
    """Lower for the shorter witness."""
    return len("".join(finding.witness.steps if finding.witness else [])), finding.id


# In order of strength: a finding keeps the first link that it gets.
RULES = [
    LinkRule(_EDIT, _is("interaction", "first-divergence"), _is_told_again, "It is the same edit.", same_edit=True),
    LinkRule(_EDIT, _SEEN_EDIT, _share_node_and_rule, "It is the same edit.", same_edit=True),
    LinkRule(_is_drawn, _SEEN_EDIT, _share_node, "It is the same edit.", same_edit=True),
    # The property says more to a reviewer than the class that sets it.
    LinkRule(_is("visual", "style"), _restyles, _covers_nodes, "It is the same edit.", same_edit=True),
    LinkRule(_is("dom", "dead-link"), _moves_a_link, _share_node, "It is the same edit.", same_edit=True),
    LinkRule(_is("dom", "added", "wrapped"), _is("dom", "dead-link"), _holds_nodes, "The link is in what was added."),
    LinkRule(_EDIT, _is("network"), _share_url, "The edited markup names this URL."),
    LinkRule(_is("network", "failed", "status", "fixed"), _is("console"), _share_url, "It is about that request."),
    LinkRule(_new("network"), _is("console"), _came_after, "It came after that request failed."),
    LinkRule(_is("network", "added"), _is("console"), _share_url, "It comes from that new request, or is about it."),
    LinkRule(_either(_TRAFFIC, _EDIT), _is("bundle"), _is_main_file, "That script is most of the difference."),
    LinkRule(_is("bundle"), _either(_TRAFFIC, _EDIT), _share_url, "It is one of the files that differ."),
    LinkRule(_is_drawn, _is("visual"), _covers_nodes, "It is on the edited element."),
    LinkRule(_restyles, _is("visual", "style"), _holds_nodes, "It is on or inside the edited element."),
    LinkRule(
        _is("visual", "style"),
        _either(_new("visual"), _is("a11y", "color-contrast", "link-in-text-block", "target-size")),
        _covers_nodes,
        "It is on the restyled element.",
    ),
    LinkRule(
        _either(_is("visual", "hidden", "shown"), _is("dom", "added", "removed")),
        _is("a11y"),
        _holds_nodes,
        "It is on or inside that element.",
    ),
    LinkRule(_EDIT, _is("a11y"), _covers_nodes, "It is on the edited element."),
    LinkRule(
        _either(_is_drawn, _is("visual")),
        _is("performance", "cls", "lcp"),
        _share_node,
        "The browser names that element for this metric.",
    ),
    LinkRule(
        _either(_is("dom", "added", "removed"), _is("visual", "shown")),
        _is("performance", "lcp"),
        _holds_nodes,
        "The element that the browser names for this metric is in it.",
    ),
    LinkRule(
        lambda finding: _is_style_sheet(finding) and finding.kind == "regression",
        _follows_from_styles,
        _not_later,
        "That style sheet fails to load, and styles can cause this.",
    ),
    LinkRule(
        lambda finding: _is_style_sheet(finding) and finding.rule in ("added", "removed"),
        lambda finding: _follows_from_styles(finding) and not _is_style_sheet(finding),
        _not_later,
        "That style sheet came or went, and styles can cause this.",
        probable=True,
    ),
    LinkRule(
        _is("visual", "added", "shown"),
        _new("performance", "cls"),
        _not_later,
        "Content that appears can push the rest aside.",
        probable=True,
    ),
    LinkRule(
        _is("bundle"),
        _is("performance", "tbt", "tti", "scriptTime", "bytes", "domContentLoaded", "fcp", "lcp"),
        _same_direction,
        "The page's scripts changed size in the same direction.",
        probable=True,
    ),
    LinkRule(
        _TRAFFIC,
        _is("performance", "requests", "bytes"),
        _same_direction,
        "That request and this figure changed in the same direction.",
        probable=True,
    ),
    LinkRule(
        _is("dom", "removed"),
        _misses_something,
        _not_later,
        "Code throws such an error when something that it needs is gone.",
        probable=True,
    ),
    LinkRule(
        lambda finding: _stops_scripts(finding) and not _misses_something(finding),
        _vanished,
        _not_later,
        "It went missing, and a script or a request that fails can leave content out.",
        probable=True,
    ),
    LinkRule(
        _vanished,
        _is("dom", "added", "text"),
        _share_parent,
        "It is in the element that lost that content.",
        probable=True,
        after_a_fault=True,
    ),
    LinkRule(
        _vanished,
        lambda finding: finding.kind == "improvement",
        _not_later,
        "A part of the page is missing.",
        probable=True,
        after_a_fault=True,
    ),
    LinkRule(
        _stops_scripts,
        _is("interaction", "broken", "diverged"),
        _not_later,
        "That script or request fails in the same flow.",
        probable=True,
    ),
]
