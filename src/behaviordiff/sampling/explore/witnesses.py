"""Turns the divergences of a page's scenarios into witnesses: repeated, shrunk, confirmed and merged."""

import asyncio
import time
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path

from behaviordiff.config.settings import Page
from behaviordiff.diff.network.backend import RESET_ADVICE
from behaviordiff.diff.result import NOISY_SAMPLES, RACE_SAMPLES
from behaviordiff.diff.steps.trace import TraceDiff
from behaviordiff.model.folder import file_name
from behaviordiff.model.record import SIDES
from behaviordiff.redaction.late import holds_secret
from behaviordiff.sampling.explore.divergences import ActionDivergence, compare
from behaviordiff.sampling.explore.paired_play import PairedTraces, TabPair
from behaviordiff.scenarios.actions.base import Scenario, last_action
from behaviordiff.scenarios.actions.table import SIMPLIFIER
from behaviordiff.scenarios.log import StoredWitness
from behaviordiff.search.confirm import Assessment, confirm
from behaviordiff.search.shrinker import shrink
from behaviordiff.workspace.workspace import Workspace

MAX_CONSEQUENCES = 2
"""How many changes are followed up that lie behind a known divergence, since most are only its consequence."""
MAX_CONSEQUENCE_SECONDS = 45
"""Where one witness takes longer than this, none of those is followed up. The time is worth more elsewhere."""
MAX_LATE_REGRESSIONS = 2
MAX_SIMPLIFYING_SECONDS = 10
MAX_MISSES = 2
"""How often a difference must fail to repeat before it is passed over. For a time or an id, once is enough."""


class WitnessFinder:
    """Keeps the witnesses of one page, and what was set aside on the way to them."""

    def __init__(
        self,
        workspace: Workspace,
        page: Page,
        tab_pairs: list[TabPair],
        deadline: float,
        max_witnesses: int,
        name: str = "",
        reported: Sequence[ActionDivergence] = (),
    ) -> None:
        self.workspace, self.page, self.tab_pairs = workspace, page, tab_pairs
        self.deadline, self.max_witnesses = deadline, max_witnesses
        self._name, self._reported = name, reported
        self.witnesses: list[StoredWitness] = []
        self.unstable: dict[str, str] = {}
        """For each divergence that did not repeat, by its key, the remark for the report."""
        self.unconfirmed: dict[str, str] = {}
        """Those of them that followed changed lines, and were not seen to be noise."""
        self.passed_over: set[str] = set()
        """The keys of divergences that were not followed up."""
        self._known: list[tuple[ActionDivergence, int]] = []
        """Divergences that have a witness, each with its index in `witnesses`."""
        self._misses: Counter[Hashable] = Counter()
        self._probes: dict[tuple[Scenario, bool], tuple[Scenario, list[ActionDivergence]]] = {}
        self.seconds_spent = 0.0
        """On making the witnesses."""
        self._consequences = 0
        self._slowest_seconds = 0.0
        self._late_witnesses = 0
        """How many confirmations have ended after the deadline."""

    @property
    def is_full(self) -> bool:
        return len(self.witnesses) >= self.max_witnesses

    @property
    def explained(self) -> list[ActionDivergence]:
        return [seen for seen, _ in self._known]

    async def examine(self, play: PairedTraces, number: int) -> int | None:
        """Makes witnesses of a play's new divergences. Returns the first step that has a witness, if any has."""
        divergences = [seen for seen in (await self._compare([play]))[0] if self._misses[seen.shape] < MAX_MISSES]
        # Component libraries draw ids at random, and it would take a replay to prove that of each.
        divergences = [seen for seen in divergences if not _is_made_up_id(seen, play)]
        began, count = time.monotonic(), len(self.witnesses)
        # Stop at a divergence that an earlier exploration has a witness for, since it causes most of what follows.
        reported = next((seen.step for seen in divergences if any(map(seen.is_like, self._reported))), None)
        divergences = [seen for seen in divergences if reported is None or seen.step < reported]
        if wanted := [seen for seen in divergences if self._needs_witness(seen, divergences)]:
            again = await self.tab_pairs[0].replay(play.actions[: wanted[-1].step], fresh=2)
            repeated, diff = await self._compare([play, again])
            survivors = {(seen.step, seen.divergence.key) for seen in repeated}
            for seen in divergences:
                if seen.step <= wanted[-1].step and (seen.step, seen.divergence.key) not in survivors:
                    self._mark_unstable(seen, diff, number, play)
            divergences = [seen for seen in divergences if (seen.step, seen.divergence.key) in survivors]
            for seen in divergences:
                if self._needs_witness(seen, divergences) and self._misses[seen.shape] < MAX_MISSES:
                    await self._make_witness(seen, play, number, self._is_behind(seen, divergences))
        if len(self.witnesses) > count:
            self.seconds_spent += time.monotonic() - began
        return next((seen.step for seen in divergences if self._witness_of(seen) is not None), reported)

    def _needs_witness(self, seen: ActionDivergence, divergences: list[ActionDivergence]) -> bool:
        """Tells whether a divergence is new and within the limits. One beyond them is noted in `passed_over`."""
        if self._witness_of(seen) is not None:
            return False
        is_consequence = not seen.is_regression and self._is_behind(seen, divergences)
        # A fault that has been seen is worth more than the search's time limit.
        is_late = self._late_witnesses > (MAX_LATE_REGRESSIONS if seen.is_regression else 0)
        has_had_enough = self._consequences >= MAX_CONSEQUENCES or self._slowest_seconds > MAX_CONSEQUENCE_SECONDS
        if self.is_full or is_late or (is_consequence and has_had_enough):
            self.passed_over.add(seen.divergence.key)
            return False
        return True

    def _is_behind(self, seen: ActionDivergence, divergences: list[ActionDivergence]) -> bool:
        """Tells whether a known divergence, or the use of a new control, comes before this one."""
        return seen.is_in_feature or self._witness_before(seen, divergences) is not None

    async def _make_witness(self, seen: ActionDivergence, play: PairedTraces, number: int, behind: bool) -> None:
        """Shrinks and confirms a divergence's scenario. `behind` is what `_is_behind` says of it."""
        whole = best = play.actions[: seen.step]
        began = time.monotonic()

        async def probe(batch: Sequence[Scenario]) -> list[Scenario | None]:
            nonlocal best
            # Fewer steps are worth waiting for, and a shorter text is not.
            if time.monotonic() - began > MAX_SIMPLIFYING_SECONDS and all(len(one) >= len(best) for one in batch):
                return [None for _ in batch]
            pairs = zip(self.tab_pairs, batch, strict=False)
            played = await asyncio.gather(*(self._probe(tabs, scenario, seen) for tabs, scenario in pairs))
            best = min(filter(None, [best, *played]), key=len)
            return played

        # Probes that write would disturb each other on the server.
        at_once = 1 if _wrote_to_server(play) else len(self.tab_pairs)
        start, idle = whole, play.idle
        # The steps that revealed the last control are often all that it takes, and one probe tells.
        way = play.ways[seen.step - 1] if 0 < seen.step <= len(play.ways) else whole
        if len(way) < len(whole) and (played := (await probe([way]))[0]):
            start, idle = played, frozenset()
        shrunk = await shrink(start, probe, SIMPLIFIER, at_once, idle)
        finished = time.monotonic() < self.deadline
        probed = (divergences for played, divergences in self._probes.values() if played[: len(shrunk)] == shrunk)
        last = next(
            (one for divergences in probed for one in divergences if one.step == len(shrunk) and one.is_like(seen)),
            seen,
        )
        stands_alone = False
        if (known := self._witness_of(last)) is not None:
            self._merge(seen, known)
        elif await self._store_if_confirmed(shrunk, seen, finished, at_once) or (
            shrunk != whole and await self._store_if_confirmed(whole, seen, False, at_once)
        ):
            stored = self.witnesses[-1]
            stands_alone = stored.follows is None and not any(step.taken_by for step in stored.pr[0].steps)
        else:
            self._mark_unstable(seen, TraceDiff(), number, play)
        if behind and not seen.is_regression and not stands_alone:
            self._consequences += 1
        self._slowest_seconds = max(self._slowest_seconds, time.monotonic() - began)
        self._late_witnesses += time.monotonic() >= self.deadline

    async def _probe(self, tabs: TabPair, scenario: Scenario, wanted: ActionDivergence) -> Scenario | None:
        """Plays a shrinker's candidate. Returns its steps up to the wanted divergence, or None if that is gone."""
        # Where there is noise, one play a side would always seem to diverge.
        twice = wanted.divergence.key in self.unstable
        if (scenario, twice) not in self._probes:
            if time.monotonic() >= self.deadline:
                return None
            plays = [await tabs.replay(scenario, fresh) for fresh in ((0, 2) if twice else (0,))]
            self._probes[scenario, twice] = plays[0].actions, (await self._compare(plays))[0]
        played, divergences = self._probes[scenario, twice]
        return next((played[: seen.step] for seen in divergences if seen.is_like(wanted)), None)

    async def _store_if_confirmed(
        self, scenario: Scenario, wanted: ActionDivergence, minimal: bool, at_once: int
    ) -> bool:
        """Stores a witness if new plays all show the divergence. The earlier ones were picked for showing it."""
        name = ".".join(filter(None, ("witness", self._name, str(len(self.witnesses) + 1))))
        folder = Path("videos", file_name(self.page.name), name)
        videos = {side: folder / f"{side}.mp4" for side in SIDES}
        files = {side: self.workspace.folder.root / path for side, path in videos.items()}

        async def take(number: int) -> PairedTraces:
            return await self.tab_pairs[0].replay(scenario, number, files if number == 1 else None)

        async def assess(rounds: list[PairedTraces]) -> Assessment[list[ActionDivergence]]:
            divergences, diff = await self._compare(rounds)
            if not diff.repeatable or not any(one.step == len(scenario) and one.is_like(wanted) for one in divergences):
                return Assessment([], differs=False)
            if wanted.divergence.key in self.unstable:
                return Assessment(divergences, True, RACE_SAMPLES)
            if diff.samples_wanted == NOISY_SAMPLES and await self._vary_together(rounds, divergences):
                return Assessment(divergences, True)
            return Assessment(divergences, True, min(diff.samples_wanted, RACE_SAMPLES))

        plays, divergences = await confirm(take, assess, self.workspace.config.confirmation_runs, at_once)
        if not divergences:
            for file in files.values():
                file.unlink(missing_ok=True)
            return False
        at_end = [seen for seen in divergences if seen.step == len(scenario)]
        found = next(seen for seen in at_end if seen.is_like(wanted))
        base, pr = [one.base for one in plays], [one.pr for one in plays]
        for side, traces in zip(SIDES, (base, pr), strict=True):
            if files[side].exists():
                traces[0] = traces[0].model_copy(update={"video": videos[side].as_posix()})
        self.unconfirmed.pop(wanted.divergence.key, None)
        follows = self._witness_before(found, divergences)
        self._known += [(seen, len(self.witnesses)) for seen in (*at_end, wanted)]
        self.witnesses.append(
            StoredWitness(
                actions=scenario, key=found.divergence.key, base=base, pr=pr, minimal=minimal, follows=follows
            )
        )
        if (announce := self.workspace.announce) and not holds_secret(repr(found)):
            sides = f"the base {found.divergence.base}, and the pr {found.divergence.pr}"
            announce(self.page.name, [f"{found.action.describe()}: {sides}"])
        return True

    async def _vary_together(self, rounds: list[PairedTraces], divergences: list[ActionDivergence]) -> bool:
        """Tells whether the sides agree in each round on all that is unstable, which is then due to its seed."""
        steady = {(one.step, one.divergence.key) for one in divergences}
        for play in rounds:
            if any((one.step, one.divergence.key) not in steady for one in (await self._compare([play]))[0]):
                return False
        return True

    def _merge(self, seen: ActionDivergence, index: int) -> None:
        """Files a divergence under an existing witness, and adds its action there if that is of a new family."""
        self._known.append((seen, index))
        witness = self.witnesses[index]
        if seen.action.family not in [one.family for one in (last_action(witness.actions), *witness.also_after)]:
            self.witnesses[index] = witness.model_copy(update={"also_after": [*witness.also_after, seen.action]})

    def _mark_unstable(self, seen: ActionDivergence, diff: TraceDiff, number: int, play: PairedTraces) -> None:
        self._misses[seen.shape] += MAX_MISSES if seen.is_token else 1
        varying = "; ".join(remark.text for remark in diff.unstable[:2])
        what = f"varies from play to play ({varying})" if varying else "differed, and then did not repeat itself"
        needs_reset = _wrote_to_server(play) and not self.workspace.data.reset
        advice = f". It writes to the server. {RESET_ADVICE}" if needs_reset else ""
        text = f"Scenario {number} {what} after: {seen.action.describe()}{advice}"
        self.unstable.setdefault(seen.divergence.key, text)
        is_meant = seen.is_in_feature and not seen.is_regression
        if not varying and not seen.is_token and not is_meant and _ran_changed_lines(play, seen.step):
            sides = f"the base {seen.divergence.base}, and the pr {seen.divergence.pr}"
            text = f"{seen.action.describe()} ran changed lines and differed, but not each time: {sides}."
            self.unconfirmed.setdefault(seen.divergence.key, text)

    def _witness_of(self, seen: ActionDivergence) -> int | None:
        return next((index for known, index in self._known if seen.is_like(known)), None)

    def _witness_before(self, seen: ActionDivergence, divergences: list[ActionDivergence]) -> int | None:
        """Returns the index of the witness whose divergence may have caused this one.

        A change that another control brought out at the same step is alike by chance, and does not count.
        """
        causes = (
            index
            for other in divergences
            if other.step <= seen.step and other is not seen
            for known, index in self._known
            if other.is_like(known)
            and (other.step < seen.step or other.is_regression or known.action.family == seen.action.family)
        )
        return next(causes, None)

    async def _compare(self, plays: Sequence[PairedTraces]) -> tuple[list[ActionDivergence], TraceDiff]:
        return await compare(plays, self.workspace.context.noise)


def _is_made_up_id(seen: ActionDivergence, play: PairedTraces) -> bool:
    """Only coverage can tell that a step has no part in the change, and a side that is a URL has none."""
    is_measured = any(step.ran for step in play.pr.steps)
    return seen.is_about_an_id and is_measured and not _ran_changed_lines(play, seen.step)


def _ran_changed_lines(play: PairedTraces, step: int) -> bool:
    return any(one.ran for one in play.pr.steps[step : step + 1])


def _wrote_to_server(play: PairedTraces) -> bool:
    """Tells whether a writing request got an answer. One that was held back has no status."""
    return any(
        call.method != "GET" and call.status for step in play.base.steps + play.pr.steps for call in step.requests
    )
