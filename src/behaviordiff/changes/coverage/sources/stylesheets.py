"""Counts a piece of a style sheet once its rule applied to an element whose styles were compared."""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import get_args
from urllib.parse import unquote, urlsplit

from behaviordiff.changes.coverage.sources.interface import CoverageSource, PageEvidence, RuleState, Seen
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.syntax.tokens import Rule

NEARNESS_IF_ONE_STEP_AWAY, NEARNESS_IF_LOADED = 0.7, 0.1
"""A page is one step away if a rule would apply there once something is hovered or opened."""


class AppliedRules(CoverageSource[PageEvidence]):
    @cached_property
    def sought(self) -> list[Rule]:
        """The rules to look for on a page: the changed ones, and a few that show whether their file is loaded."""
        return list(dict.fromkeys(rule for file in self.files for rule in _list_rules(file) if rule.can_be_sought))

    def read(self, evidence: PageEvidence) -> Seen:
        seen = Seen()
        for file in self.files:
            if not (states := self._find_states(file, evidence)):
                continue
            seen.rules |= states
            seen.nearness[file] = NEARNESS_IF_ONE_STEP_AWAY if "other-state" in states.values() else NEARNESS_IF_LOADED
            applied = {rule for rule, state in states.items() if state == "applied"}
            for place, rule in file.proofs(Rule).items():
                if rule in applied or (applied and not rule.can_be_sought):
                    seen.ran[file].add(place)
        return seen

    def explain(self, file: ChangedFile, left: list[int], total: Seen) -> Iterator[str]:
        if any(total.rules.get(rule) == "other-condition" for rule in file.proofs(Rule, left).values()):
            yield "Its selector matched, but the condition around it, such as @container or @supports, never held."

    def _find_states(self, file: ChangedFile, page: PageEvidence) -> dict[Rule, RuleState]:
        """The best state of each of the file's rules that the page has. Empty if it has not loaded the file."""
        states: dict[Rule, RuleState] = {}
        for rule in set(_list_rules(file)):
            by_sheet = page.rules.get(rule, {})
            if own := [state for sheet, state in by_sheet.items() if not self._is_other_file(sheet, rule, file)]:
                states[rule] = min(own, key=get_args(RuleState).index)
        # What was removed, or is used by any rule, is no sign of the file. Its other rules are, if it has any.
        is_loaded = not file.sample_rules or any(rule.selectors and not rule.removed for rule in states)
        return states if is_loaded else {}

    def _is_other_file(self, sheet: str, rule: Rule, file: ChangedFile) -> bool:
        """Whether the sheet is another file of the project, served as it is, which has that selector itself."""
        address = unquote(urlsplit(sheet).path)
        if not address.endswith(".css") or not rule.selectors:
            return False
        name, stem = posixpath.basename(address), posixpath.splitext(posixpath.basename(file.path))[0]
        fits = {path: _rate_fit(path, address) for path in self.project.sources if posixpath.basename(path) == name}
        served = [path for path in fits if fits[path] == max(fits.values())]
        # A sheet that is compiled from the file may be committed beside it.
        is_compiled = not file.path.endswith(".css") and name in (f"{stem}.css", f"{stem}.min.css")
        if is_compiled or any(path in self.project.distances(file.path) for path in served):
            return False
        texts = [" ".join(self.project.sources[path].split()) for path in served]
        has_selector = any(selector in text for selector in rule.selectors for text in texts)
        return has_selector and not _is_bundled_into(file, texts)


def _list_rules(file: ChangedFile) -> list[Rule]:
    return [*file.proofs(Rule).values(), *file.sample_rules]


def _is_bundled_into(file: ChangedFile, sheets: list[str]) -> bool:
    """Whether a sheet holds the whole file, as a committed bundle does, which is made anew with each change."""
    whole = "".join(file.text.value.split())
    return len(file.sample_rules) > 2 and any(whole in sheet.replace(" ", "") for sheet in sheets)


def _rate_fit(path: str, address: str) -> tuple[int, bool]:
    """How many last parts the two share, and whether that is the whole path. A server may add or drop a folder."""
    shared = len(posixpath.commonprefix([path.split("/")[::-1], address.split("/")[::-1]]))
    return shared, shared == path.count("/") + 1
