"""Lists the pages to explore toward the changed lines, and explores each for a share of the time."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.steering import Steering
from behaviordiff.changes.syntax.tokens import Code
from behaviordiff.config.settings import Explore, Page, Viewport
from behaviordiff.model.steps.scenario import Control
from behaviordiff.model.wording import format_count
from behaviordiff.sampling.explore.generating import Goal
from behaviordiff.sampling.explore.pages import list_arrivals, make_explorer, open_exploration
from behaviordiff.sampling.explore.paired_play import PairedTraces
from behaviordiff.sampling.follow.state import FollowState, WantedCode
from behaviordiff.scenarios.suggestions import suggest_for_changes
from behaviordiff.search import ranking
from behaviordiff.search.queue import Candidate
from behaviordiff.search.ranking import Kind

EXTRA_SCENARIOS = 16
"""For lines that have run and shown no difference, which another input may still bring out."""
EXTRA_PULLS = (0.0, 0.5, 0.0, 1.0)
"""How much each of those is steered, in turn. Such lines may differ only after a control that is far from them."""
MAX_PAGES_FOR_A_FILE = 3
MAX_TURNS = 3
MAX_DATA_TURNS = 2
MAX_STEPS = 12
"""More than usual, since a load takes as long as five steps."""
MIN_TURN_SECONDS = 25

View = tuple[Page, Viewport]


@dataclass
class _Turn:
    """One exploration of a page in a viewport, with the code that it would go after."""

    view: View
    score: float = 0
    wanted: WantedCode = field(default_factory=dict)


class ScenarioSource:
    def __init__(self, state: FollowState, on_played: Callable[[Page, PairedTraces], None]) -> None:
        self._state, self._on_played = state, on_played
        self._turns_taken: Counter[View] = Counter()
        self._sought: set[ChangedFile] = set()
        """The files that some turn has gone after."""
        self._data_turns = 0
        self._extra_turns: Counter[ChangedFile] = Counter()
        """For each file, the turns that went on after all its lines had run."""

    def list_candidates(self) -> Iterator[Candidate]:
        state = self._state
        left, ran = state.list_code_left(), state.list_code_without_difference(state.refactored)
        # Each changed place gets a turn before any gets a second, whether or not its lines ran as a page loaded.
        waiting = {file: places for file, places in (ran | left).items() if file not in state.obstacles.explored}
        for kind, wanted in (
            (Kind.FIRST_EXPLORATION, waiting),
            (Kind.EXPLORATION, left),
            (Kind.EXTRA_EXPLORATION, ran),
        ):
            turns = self._plan_turns(wanted)
            for turn in turns:
                if kind is Kind.EXTRA_EXPLORATION and not self._deserves_extra(turn):
                    continue
                key = turn.view, self._turns_taken[turn.view]
                gain = 0 if self._sought.issuperset(turn.wanted) else ranking.FILE_WITHOUT_TURN
                yield Candidate(kind, key, partial(self._take_turn, turn, turns, kind), turn.score + gain)
        yield from self._list_data_turns()
        yield from self._list_feature_turns()

    def _list_feature_turns(self) -> Iterator[Candidate]:
        """Lists the pages on which something came or went that no explored page has too."""
        state, workspace = self._state, self._state.workspace
        arrivals = {page: list_arrivals(workspace, page) for page in state.shown}
        tried = {key for page, keys in arrivals.items() if page.name in workspace.features.opened for key in keys}
        for page, keys in arrivals.items():
            if untried := keys - tried:
                turn = _Turn((page, workspace.config.viewports[0]), 1)
                take = partial(self._take_turn, turn, [turn], Kind.NEW_FEATURE)
                yield Candidate(Kind.NEW_FEATURE, ("feature", page), take, len(untried))

    def _deserves_extra(self, turn: _Turn) -> bool:
        """Code that showed no difference on one page gets a second, since it may show only where it is used there."""
        page, viewport = turn.view
        fewest = min(self._extra_turns[file] for file in turn.wanted)
        is_cheap = page.name in self._state.compared and viewport == self._state.workspace.config.viewports[0]
        return fewest == 0 or (fewest == 1 and is_cheap and not self._turns_taken[turn.view])

    def _list_data_turns(self) -> Iterator[Candidate]:
        """Lists the pages with a form, from which a scenario may bring data to lines that were explored in vain."""
        state, viewport = self._state, self._state.workspace.config.viewports[0]
        left = state.list_code_left()
        wanted = {
            file: left[file] for file in left if file in state.obstacles.explored and file.proofs(Code, left[file])
        }
        # Nothing tells which form leads to a file that cannot be measured.
        blind = [file for file in state.list_server_files() if not file.changed and file not in state.explained]
        wanted |= {file: [] for file in blind}
        for page in state.shown if blind or (wanted and self._data_turns < MAX_DATA_TURNS) else ():
            if state.meter.looks[page.name].has_fields and not self._turns_taken[page, viewport]:
                turn = _Turn((page, viewport), 1, wanted)
                yield Candidate(Kind.DATA_EXPLORATION, (turn.view, 0), partial(self._take_data_turn, turn))

    async def _take_data_turn(self, turn: _Turn) -> None:
        self._data_turns += 1
        await self._take_turn(turn, [turn], Kind.DATA_EXPLORATION)

    def _plan_turns(self, wanted: WantedCode) -> list[_Turn]:
        """Returns a turn for each view that fits one of these files well, the best first."""
        state, viewports = self._state, self._state.workspace.config.viewports
        # A page that is added this late would be compared and then not explored.
        is_late = state.budget.seconds_left < MIN_TURN_SECONDS and self._turns_taken.total() > 0
        turns: dict[View, _Turn] = {}
        for file in (file for file, places in wanted.items() if places):
            fits = {page: self._score_fit(page, file) for page in state.shown}
            best = sorted(fits, key=fits.__getitem__, reverse=True)[:MAX_PAGES_FOR_A_FILE]
            min_fit = fits[best[0]] * ranking.SHARE_OF_BEST_FIT if best else 0
            # Once the best page has been explored in vain, any other that uses the file is worth a turn.
            is_in_vain = bool(best) and self._turns_taken[best[0], viewports[0]] >= MAX_TURNS
            in_use = [page for page in best if is_in_vain and state.seen_on(page).nearness.get(file)]
            best = [page for page in best if fits[page] and (fits[page] >= min_fit or page in in_use)]
            scores = {(page, viewports[0]): fits[page] for page in best}
            if best and len(viewports) > 1:
                scores[best[0], viewports[1]] = fits[best[0]] * ranking.SECOND_VIEWPORT
            for view, score in scores.items():
                if self._turns_taken[view] < MAX_TURNS and (not is_late or view[0].name in state.compared):
                    turn = turns.setdefault(view, _Turn(view))
                    turn.score += score / (1 + self._turns_taken[view] * ranking.EARLIER_TURN)
                    turn.wanted[file] = wanted[file]
        return sorted(turns.values(), key=lambda turn: turn.score, reverse=True)

    def _score_fit(self, page: Page, file: ChangedFile) -> float:
        """Scores how likely scenarios on this page are to run the file, which only a click may load."""
        seen = self._state.seen_on(page)
        fit = ranking.FIT_BY_RELEVANCE * self._state.frontier.relevance(page.url, file.path)
        fit += ranking.FIT_BY_IMPORTERS * seen.around.get(file, 0)
        if file in seen.nearness:
            fit += ranking.FIT_IF_LOADED + ranking.FIT_BY_USE * seen.nearness[file]
        return fit * ranking.ALREADY_COMPARED if page.name in self._state.compared else fit

    async def _take_turn(self, turn: _Turn, turns: list[_Turn], kind: Kind) -> None:
        """Compares the page if it is new, and explores it for the share of the time that the other turns leave it."""
        state, (page, viewport) = self._state, turn.view
        rivals = sum(
            other.score * (ranking.RIVAL_FOR_SAME_FILES if other.wanted.keys() <= turn.wanted.keys() else 1)
            for other in [other for other in turns if other is not turn][: ranking.MAX_RIVALS]
        )
        share = max(ranking.MIN_TURN_SHARE, turn.score / (turn.score + rivals))
        if kind is Kind.FIRST_EXPLORATION and state.frontier.waiting and not self._all_have_good_pages():
            share *= ranking.SHARE_BEFORE_SCOUTING_ENDS
        self._turns_taken[turn.view] += 1
        self._sought.update(turn.wanted)
        if await state.compare_page(page):
            await state.compare_view(page, viewport)
        if page.name in state.compared and state.can_explore(page, viewport):
            seconds_left = state.budget.seconds_left
            await self._explore(turn, min(seconds_left, max(MIN_TURN_SECONDS, share * seconds_left)))
        else:
            self._turns_taken[turn.view] = MAX_TURNS

    def _all_have_good_pages(self) -> bool:
        """Whether each file that is left has a page that is unlikely to be bettered."""
        pages, files = self._state.shown, self._state.list_code_left()
        return all(any(self._score_fit(page, file) >= ranking.GOOD_FIT for page in pages) for file in files)

    async def _explore(self, turn: _Turn, seconds: float) -> None:
        state, (page, viewport), wanted = self._state, turn.view, turn.wanted
        tracker, is_extra, extra_scenarios, advances = state.meter.tracker, False, 0, 0

        def is_left(has_witness: bool) -> bool:
            for file, places in wanted.items():
                left = set(tracker.left(file, with_uses=not has_witness)).intersection(places)
                if left - tracker.v8.list_blurred(file) if has_witness else left:
                    return True
            return False

        def is_reached(has_witness: bool) -> bool:
            nonlocal is_extra
            if is_left(has_witness):
                return False
            is_extra = True
            return has_witness or not wanted or extra_scenarios >= EXTRA_SCENARIOS

        def on_played(play: PairedTraces) -> None:
            nonlocal extra_scenarios, advances
            # One that has found a new way through the code around the lines is not counted.
            extra_scenarios += is_extra and advances == explorer.leads.near_advances
            advances = explorer.leads.near_advances
            self._on_played(page, play)

        settings = state.workspace.config.explore or Explore(max_steps=MAX_STEPS)
        steering = Steering(tracker, wanted, page.url)
        if turn.view not in state.explorers:
            seed = f"{settings.seed} {page.name}"
            state.explorers[turn.view] = make_explorer(state.workspace, seed, settings.max_steps, viewport)
            entries = (entry for own in state.recall(wanted).values() for entry in own if entry.url == page.url)
            state.explorers[turn.view].remembered = list(dict.fromkeys(one.actions for one in entries if one.actions))
        explorer = state.explorers[turn.view]
        explorer.suggestions = suggest_for_changes(tracker.project, steering)
        explorer.leads.score_function = steering.nearness.score_line
        # Styles and markup count as run only in a snapshot, which a scout does not take.
        can_scout = all(len(file.proofs(Code, places)) == len(places) for file, places in wanted.items())
        can_scout &= not any(map(tracker.v8.list_blurred, wanted))

        def score_control(control: Control) -> float | None:
            score = steering.score_control(control)
            if not is_extra or score < 0:
                return score
            return score * pull if (pull := EXTRA_PULLS[extra_scenarios % len(EXTRA_PULLS)]) else None

        budget = settings.scenario_budget
        goal = Goal(
            explorer,
            budget,
            score_control,
            is_reached,
            on_played,
            lambda: is_extra,
            returns_to_change=True,
            can_scout=can_scout,
            is_guided=True,
        )
        name = f"{state.file_prefix}{self._turns_taken.total()}"
        state.print_progress(f"exploring {page.name} ({viewport.name})")
        grace = min(MIN_TURN_SECONDS, state.settings.time_limit / 4)
        # A new feature may be on every page, or be reached from one by a link.
        elsewhere = [one for own in state.reported.values() for one in own if one.is_in_feature and one.is_regression]
        reported = [*state.reported[page], *elsewhere]
        opening = open_exploration(state.workspace, page, viewport, name, seconds, reported, grace_seconds=grace)
        async with opening as exploration:
            await exploration.pursue(goal)
        state.refund(exploration.finder.seconds_spent)
        log = exploration.summarize(explorer)
        if is_extra and not log.cases:
            self._extra_turns.update(wanted.keys())
        if log.cases:
            state.note_witnesses(log.cases, wanted)
            state.reported[page] += exploration.finder.explained
        # After a witness, the page may still have something to show of its other files.
        if not log.time_limit_hit and (not log.cases or state.explained.issuperset(wanted)):
            self._turns_taken[turn.view] = MAX_TURNS
            state.obstacles.exhausted.update(wanted)
        else:
            state.obstacles.exhausted.difference_update(wanted)
        if "write" in exploration.guard.held:
            state.obstacles.held_writes.update(wanted)
        for file in wanted:
            # A witness of another file ends the turn early, so this one still has its first turn to come.
            if not log.cases or file in state.explained or self._turns_taken[turn.view] > 1:
                state.obstacles.explored.setdefault(file, page.name)
        # Nobody asked for this page to be explored, so to stop early leaves lines unrun and nothing uncompared.
        skipped = [*log.skipped, f"the rest: {log.problem}"] if log.problem else log.skipped
        if wanted or log.scenarios or log.uses:
            exploration.save(log.model_copy(update={"skipped": skipped, "problem": "", "time_limit_hit": False}))
        state.print_progress(f"explored {page.name} in {format_count(len(log.scenarios) + log.scouted, 'scenario')}")
