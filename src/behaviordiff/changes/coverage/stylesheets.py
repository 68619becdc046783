"""Tells whether the rules that a page has came from a changed file, or from a namesake in another."""

import posixpath
from collections.abc import Mapping
from typing import Literal
from urllib.parse import unquote, urlsplit

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.project import Project
from behaviordiff.changes.syntax.tokens import Rule

RuleState = Literal["applied", "other-media", "other-condition", "other-state", "loaded"]
"""A rule applies; or would under its media query, under a condition such as `@container`, or once something is
hovered or opened; or is only there."""
BEST_FIRST: tuple[RuleState, ...] = ("applied", "other-media", "other-condition", "other-state", "loaded")
FoundRules = Mapping[Rule, Mapping[str, RuleState]]
"""For each rule, its state by the address of each sheet that has one like it. An inline sheet's address is empty."""


def states_of(file: ChangedFile, found: FoundRules, project: Project) -> dict[Rule, RuleState]:
    """Those of the file's rules that the page has. Empty if it has not loaded the file."""
    states: dict[Rule, RuleState] = {}
    for rule in {one.proof for one in (*file.wanted, *file.sample_rules) if isinstance(one.proof, Rule)}:
        own = [state for sheet, state in found.get(rule, {}).items() if not _is_namesake(sheet, rule, file, project)]
        if own:
            states[rule] = min(own, key=BEST_FIRST.index)
    # What was removed, or is used by any rule, is no sign of the file. Its other rules are, if it has any.
    is_loaded = not file.sample_rules or any(rule.selectors and not rule.removed for rule in states)
    return states if is_loaded else {}


def _is_namesake(sheet: str, rule: Rule, file: ChangedFile, project: Project) -> bool:
    """Whether the sheet is another file of the project, served as it is, which has that selector itself."""
    address = unquote(urlsplit(sheet).path)
    if not address.endswith(".css") or not rule.selectors:
        return False
    name = posixpath.basename(address)
    shared = {path: _shared_parts(path, address) for path in project.sources if posixpath.basename(path) == name}
    if not shared:
        return False
    # A server may leave out a folder, such as public/, or add one, so the nearest path is the sheet's.
    fit = {path: (parts, parts == path.count("/") + 1) for path, parts in shared.items()}
    served = [path for path in fit if fit[path] == max(fit.values())]
    # A sheet that is compiled from the file may be committed beside it.
    stem = posixpath.splitext(posixpath.basename(file.path))[0]
    is_compiled = not file.path.endswith(".css") and name in (f"{stem}.css", f"{stem}.min.css")
    if is_compiled or any(path in project.distances(file.path) for path in served):
        return False
    texts = [" ".join(project.sources[path].split()) for path in served]
    has_selector = any(selector in text for selector in rule.selectors for text in texts)
    return has_selector and not _is_built_from(file, texts)


def _is_built_from(file: ChangedFile, texts: list[str]) -> bool:
    """A committed bundle is made anew with each change, and so holds the whole file."""
    whole = "".join(file.text.value.split())
    return len(file.sample_rules) > 2 and any(whole in text.replace(" ", "") for text in texts)


def _shared_parts(path: str, address: str) -> int:
    return len(posixpath.commonprefix([path.split("/")[::-1], address.split("/")[::-1]]))
