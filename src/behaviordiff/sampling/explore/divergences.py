"""Tells whether a divergence has been met before: as a witness's, or as noise."""

import asyncio
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.steps.trace import Divergence, TraceDiff, diff_traces
from behaviordiff.sampling.explore.paired_play import PairedTraces
from behaviordiff.scenarios.actions.base import Action, last_action
from behaviordiff.scenarios.targets import without_numbers

_ID_ATTRIBUTE = re.compile(r"attribute (id|for|aria-(controls|describedby|labelledby|owns|activedescendant)) ")
_TOKEN = re.compile(r"(?=\S*\d)\S{8,}")
"""A time or an id, rather than a count."""
_TIMESTAMP = re.compile(r"\d{13}")


@dataclass(frozen=True)
class ActionDivergence:
    """A divergence, with the action that brought it out."""

    divergence: Divergence
    action: Action
    is_in_feature: bool = False
    """Whether the pull request had taken a step alone by then."""

    @property
    def step(self) -> int:
        return self.divergence.step

    @property
    def is_regression(self) -> bool:
        return self.divergence.kind == "regression"

    def is_like(self, other: "ActionDivergence") -> bool:
        """Tells whether both are the same fault. One element may show two, so the action or the values must agree."""
        own, theirs = self.divergence, other.divergence
        if own.key != theirs.key or own.kind != theirs.kind:
            return False
        is_event = own.findings[0].category in ("console", "network", "a11y")
        is_same_use = self.action.family == other.action.family and self.is_in_feature == other.is_in_feature
        return is_event or is_same_use or self._values() == other._values()

    @property
    def shape(self) -> Hashable:
        """A key for which words differ, without their digits. Noise keeps its key, and a real change has another."""
        words = tuple(
            (old == new, without_numbers(f"  {old}"), without_numbers(f"  {new}")) for old, new in self._words()
        )
        return _TIMESTAMP.sub("0", self.divergence.key), words, None if self.is_token else self.action.family

    @property
    def is_token(self) -> bool:
        """Whether the sides differ only in words that look like a time or an id."""
        if self.divergence.findings[0].category == "console" and _TIMESTAMP.search(self.divergence.key):
            # Each side has a message that the other lacks.
            return not self.is_regression
        differing = [word for pair in self._words() if pair[0] != pair[1] for word in pair]
        return bool(differing) and all(map(_TOKEN.fullmatch, differing))

    @property
    def is_about_an_id(self) -> bool:
        """Whether only an element's id differs, or a reference to one, and by no more than random letters would."""
        old, new = self._values()
        return bool(_ID_ATTRIBUTE.match(self.divergence.key)) and (self.is_token or len(old) == len(new) > 0)

    def _values(self) -> tuple[str, str]:
        finding = self.divergence.findings[0]
        both = finding.before is not None and finding.after is not None
        return (finding.before or "", finding.after or "") if both else (self.divergence.base, self.divergence.pr)

    def _words(self) -> list[tuple[str, str]]:
        old, new = self._values()
        return list(zip_longest(old.split(), new.split(), fillvalue=""))


async def compare(outcomes: Sequence[PairedTraces], noise: BuildNoise) -> tuple[list[ActionDivergence], TraceDiff]:
    """Returns the divergences that all these plays of one scenario show, in step order, and the whole diff."""
    diff = await asyncio.to_thread(diff_traces, [one.base for one in outcomes], [one.pr for one in outcomes], noise)
    steady = [one for one in diff.divergences if one.step and not one.findings[0].intermittent]
    actions, steps = outcomes[0].actions, outcomes[0].pr.steps
    found = []
    for one in steady:
        is_in_feature = any(step.taken_by == "pr" for step in steps[: one.step + 1])
        # A new feature is meant to differ after a wait, a reload or a fault. Only the old controls are compared.
        is_comparable = actions[one.step - 1].target and not steps[one.step].faulted
        if one.kind == "regression" or is_comparable or not is_in_feature:
            found.append(ActionDivergence(one, last_action(actions[: one.step]), is_in_feature))
    return found, diff
