"""Turns the divergences of a page's scenarios into cases: repeated, shrunk, confirmed and merged."""

import asyncio
import time
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path

from behaviordiff.diff.result import RACE_SAMPLES
from behaviordiff.diff.trace import TraceDiff
from behaviordiff.model.folder import file_name
from behaviordiff.model.record import SIDES
from behaviordiff.model.scenario import Case, Scenario
from behaviordiff.model.settings import Page
from behaviordiff.sampling.explore_duet import Lane, Outcome
from behaviordiff.sampling.explore_signs import Sign, compare
from behaviordiff.sampling.session import Session
from behaviordiff.scenarios.shrinker import shrink
from behaviordiff.scenarios.targets import family, last_deed
from behaviordiff.scenarios.wording import in_words

MOST_SEQUELS = 2
"""How many changes are followed up that lie behind a known divergence, since most are only its consequence."""
STRIKES = 2
"""How often a difference must fail to repeat before it is passed over. For a time or an id, once is enough."""


class Casebook:
    def __init__(self, session: Session, page: Page, lanes: list[Lane], deadline: float, most_cases: int) -> None:
        self.session, self.page, self.lanes, self.deadline, self.most_cases = session, page, lanes, deadline, most_cases
        self.cases: list[Case] = []
        self.unstable: dict[str, str] = {}
        """By the divergence's key."""
        self.passed_over: set[str] = set()
        """The keys of divergences that were not followed up."""
        self._known: list[tuple[Sign, int]] = []
        self._strikes: Counter[Hashable] = Counter()
        self._probes: dict[tuple[Scenario, bool], tuple[Scenario, list[Sign]]] = {}
        self._sequels = 0
        self._pursued_late = False
        """The divergence in hand at the time limit is still confirmed, and no further one."""

    @property
    def is_full(self) -> bool:
        return len(self.cases) >= self.most_cases

    async def examine(self, outcome: Outcome, number: int) -> int | None:
        """Follow up what is new in a scenario. Return the first step at which the sides are known to part."""
        signs = [sign for sign in (await self._compare([outcome]))[0] if self._strikes[sign.shape] < STRIKES]
        if wanted := [sign for sign in signs if self._is_wanted(sign, signs)]:
            again = await self.lanes[0].replay(outcome.actions[: wanted[-1].step], fresh=2)
            repeated, diff = await self._compare([outcome, again])
            survivors = {(sign.step, sign.divergence.key) for sign in repeated}
            for sign in signs:
                if sign.step <= wanted[-1].step and (sign.step, sign.divergence.key) not in survivors:
                    self._set_aside(sign, diff, number)
            signs = [sign for sign in signs if (sign.step, sign.divergence.key) in survivors]
            for sign in signs:
                if self._is_wanted(sign, signs) and self._strikes[sign.shape] < STRIKES:
                    await self._pursue(sign, outcome, number, behind=self._case_before(sign, signs) is not None)
        return next((sign.step for sign in signs if self._case_of(sign) is not None), None)

    def _is_wanted(self, sign: Sign, signs: list[Sign]) -> bool:
        if self._case_of(sign) is not None:
            return False
        is_sequel = not sign.is_regression and self._case_before(sign, signs) is not None
        if self.is_full or self._pursued_late or (is_sequel and self._sequels >= MOST_SEQUELS):
            self.passed_over.add(sign.divergence.key)
            return False
        return True

    async def _pursue(self, sign: Sign, outcome: Outcome, number: int, behind: bool) -> None:
        whole = outcome.actions[: sign.step]

        async def probe(batch: Sequence[Scenario]) -> list[Scenario | None]:
            return await asyncio.gather(*(self._probe(*pair, sign) for pair in zip(self.lanes, batch, strict=False)))

        # Probes that write would disturb each other on the server.
        writes = any(call.method != "GET" for step in outcome.base.steps + outcome.pr.steps for call in step.requests)
        shrunk = await shrink(whole, probe, 1 if writes else len(self.lanes), outcome.idle)
        finished = time.monotonic() < self.deadline
        probed = (signs for played, signs in self._probes.values() if played[: len(shrunk)] == shrunk)
        last = next((one for signs in probed for one in signs if one.step == len(shrunk) and one.is_like(sign)), sign)
        stands_alone = False
        if (known := self._case_of(last)) is not None:
            self._merge(sign, known)
        elif await self._confirm(shrunk, sign, finished) or (
            shrunk != whole and await self._confirm(whole, sign, False)
        ):
            stands_alone = self.cases[-1].follows is None
        else:
            self._set_aside(sign, TraceDiff(), number)
        self._sequels += behind and not sign.is_regression and not stands_alone
        self._pursued_late = time.monotonic() >= self.deadline

    async def _probe(self, lane: Lane, scenario: Scenario, wanted: Sign) -> Scenario | None:
        # Where there is noise, one play a side would always seem to diverge.
        twice = wanted.divergence.key in self.unstable
        if (scenario, twice) not in self._probes:
            if time.monotonic() >= self.deadline:
                return None
            outcomes = [await lane.replay(scenario, fresh) for fresh in ((0, 2) if twice else (0,))]
            self._probes[scenario, twice] = outcomes[0].actions, (await self._compare(outcomes))[0]
        played, signs = self._probes[scenario, twice]
        return next((played[: sign.step] for sign in signs if sign.is_like(wanted)), None)

    async def _confirm(self, scenario: Scenario, wanted: Sign, minimal: bool) -> bool:
        """Only new plays count, because the earlier ones were picked for showing a difference."""
        folder = Path("videos", file_name(self.page.name), f"witness.{len(self.cases) + 1}")
        videos = {side: folder / f"{side}.mp4" for side in SIDES}
        files = {side: self.session.folder.root / path for side, path in videos.items()}
        runs = self.session.config.confirmation_runs
        needed = max(runs, RACE_SAMPLES) if runs > 1 and wanted.divergence.key in self.unstable else runs
        outcomes: list[Outcome] = []
        while True:
            outcomes.append(await self.lanes[0].replay(scenario, len(outcomes) + 1, None if outcomes else files))
            signs, diff = await self._compare(outcomes)
            at_end = [sign for sign in signs if sign.step == len(scenario)]
            found = next((sign for sign in at_end if sign.is_like(wanted)), None)
            if not found or not diff.repeatable:
                for file in files.values():
                    file.unlink(missing_ok=True)
                return False
            if len(outcomes) >= max(needed, min(diff.samples_wanted, RACE_SAMPLES) * (runs > 1)):
                break
        base, pr = [one.base for one in outcomes], [one.pr for one in outcomes]
        for side, traces in zip(SIDES, (base, pr), strict=True):
            traces[0] = traces[0].model_copy(
                update={"video": videos[side].as_posix() if files[side].exists() else None}
            )
        follows = self._case_before(found, signs)
        self._known += [(sign, len(self.cases)) for sign in (*at_end, wanted)]
        self.cases.append(
            Case(actions=scenario, key=found.divergence.key, base=base, pr=pr, minimal=minimal, follows=follows)
        )
        return True

    def _merge(self, sign: Sign, index: int) -> None:
        self._known.append((sign, index))
        case = self.cases[index]
        if family(sign.action) not in map(family, (last_deed(case.actions), *case.also_after)):
            self.cases[index] = case.model_copy(update={"also_after": [*case.also_after, sign.action]})

    def _set_aside(self, sign: Sign, diff: TraceDiff, number: int) -> None:
        self._strikes[sign.shape] += STRIKES if sign.is_token else 1
        varying = "; ".join(remark.text for remark in diff.unstable[:2])
        what = f"varies from play to play ({varying})" if varying else "differed, and then did not repeat itself"
        self.unstable.setdefault(sign.divergence.key, f"Scenario {number} {what} after: {in_words(sign.action)}")

    def _case_of(self, sign: Sign) -> int | None:
        return next((index for known, index in self._known if sign.is_like(known)), None)

    def _case_before(self, sign: Sign, signs: list[Sign]) -> int | None:
        """A change that another control brings out at the same step is alike by chance, and is no cause."""
        causes = (
            index
            for other in signs
            if other.step <= sign.step and other is not sign
            for known, index in self._known
            if other.is_like(known)
            and (other.step < sign.step or other.is_regression or family(known.action) == family(sign.action))
        )
        return next(causes, None)

    async def _compare(self, outcomes: Sequence[Outcome]) -> tuple[list[Sign], TraceDiff]:
        return await compare(outcomes, self.session.setting.noise)
