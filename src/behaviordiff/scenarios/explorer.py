"""What the scenarios on one page have learnt: its states, what was tried in them, and where to start the next."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace
from functools import cache

from behaviordiff.model.steps.scenario import Control, File, PageControls, Target
from behaviordiff.scenarios.actions.base import Move, Scenario, list_typed
from behaviordiff.scenarios.checkpoints import Checkpoints
from behaviordiff.scenarios.followups import FollowUps
from behaviordiff.scenarios.leads import Lead, Leads
from behaviordiff.scenarios.moves import list_moves, state_of
from behaviordiff.scenarios.suggestions import Suggestions
from behaviordiff.scenarios.targets import kind_of
from behaviordiff.scenarios.tried import TriedMoves, matters
from behaviordiff.scenarios.wording import label
from behaviordiff.search import ranking

MAX_FRUITLESS_SCENARIOS = 4
"""The exploration ends after so many in a row that brought nothing new."""
MAX_EXAMPLES = 3


class Explorer:
    """Shared by the `Walk` of each scenario."""

    def __init__(self, seed: str, max_steps: int, has_touch: bool = False) -> None:
        self.max_steps, self.has_touch = max_steps, has_touch
        self.suggestions = Suggestions()
        self.remembered: list[Scenario] = []
        """Scenarios from an earlier run. Each is the start of one scenario, before any other is made."""
        self.states: dict[Hashable, list[Move]] = {}
        self.initial_states: set[Hashable] = set()
        """The states in which pages open."""
        self.transitions: dict[Hashable, dict[Hashable, Hashable]] = {}
        """For each state, the state that each move's key has led to."""
        self.best_gains: dict[Hashable, tuple[float, float]] = {}
        """For each state, the most that one step from it gains, and a pair of steps."""
        self.tried, self.follow_ups = TriedMoves(), FollowUps()
        self.checkpoints, self.leads = Checkpoints(), Leads()
        self.random = random.Random(seed)
        self.refused: set[Hashable] = set()
        self.submitted: set[Hashable] = set()
        self.diverging: set[Hashable] = set()
        self.longest_runs: Counter[str] = Counter()
        self.downloads: dict[str, File] = {}
        self.fruitless_scenarios = 0
        self._seen: dict[str, Target] = {}
        self._examples: dict[str, dict[str, None]] = defaultdict(dict)
        """For each kind of field, the values that the page has shown for it in any state."""
        self._typed: set[str] = set()

    @property
    def exhausted(self) -> bool:
        return self.fruitless_scenarios >= MAX_FRUITLESS_SCENARIOS

    @property
    def unused(self) -> list[str]:
        """The labels of the controls that were seen and never used."""
        used = self.tried.used
        rows = [target for target in self.tried.new_rows.values() if kind_of(target) in used]
        return [*(label(target) for kind, target in self._seen.items() if kind not in used), *map(label, rows)]

    def begin_scenario(self) -> tuple[Scenario, Lead | None]:
        """Returns the steps to start with, and the lead that they are those of."""
        self.fruitless_scenarios += 1
        self.best_gains = {}
        if self.remembered:
            return self.remembered.pop(0), None
        if lead := self.leads.choose(self.random, cache(lambda state: self.tried.count_untried(self.states[state]))):
            return lead.steps, lead
        return self.checkpoints.choose(self.random), None

    def list_moves(self, page_controls: PageControls) -> list[Move]:
        """Lists the page's moves, with those that earlier steps have shown to be possible."""
        # A file that the app wrote is the likeliest to be one that it can read.
        suggestions = replace(self.suggestions, files=(*self.downloads.values(), *self.suggestions.files))
        page = page_controls.model_copy(update={"controls": list(map(self._with_examples, page_controls.controls))})
        moves = self.follow_ups.with_uploads(list_moves(page, suggestions, self.has_touch), suggestions)
        moves = self.follow_ups.with_accepting(moves)
        self._typed.update(list_typed(move.action for move in moves))
        return list(map(self.leads.annotate, moves))

    def _with_examples(self, control: Control) -> Control:
        """A value that the app itself put into a field is one that it can read, however strict its format is."""
        if not (entry := control.entry) or entry.options:
            return control
        # What one text area shows as an export, another may take as an import.
        examples = self._examples[kind_of(control.target) if control.target.input_type else "text area"]
        if (
            entry.may_copy_value
            and entry.value.strip()
            and entry.value not in self._typed
            and len(examples) < MAX_EXAMPLES
        ):
            examples[entry.value] = None
        if not (others := [value for value in examples if value != entry.value]):
            return control
        return control.model_copy(update={"entry": entry.model_copy(update={"examples": [*entry.examples, *others]})})

    def record_state(self, page_controls: PageControls) -> Hashable:
        state = state_of(page_controls)
        self.states[state] = self.list_moves(page_controls)
        self._seen |= {kind_of(control.target): control.target for control in page_controls.controls if control.uses}
        return state

    def best_pair_gain(self, state: Hashable, move: Move, reached: Hashable) -> float:
        """Returns the most that a second move gains by following this one."""
        if move.loads or not matters(move, reached != state):
            return 0
        gains = (self.tried.pair_gain(move, reached != state, second) for second in self.possible_moves(reached))
        return max(gains, default=0)

    def possible_moves(self, state: Hashable) -> list[Move]:
        return [move for move in self.states[state] if (state, move.family) not in self.refused]

    def gains_within(self, steps: int) -> dict[Hashable, float]:
        """Returns for each state the best gain that known transitions lead to within so many steps."""
        if not steps:
            return {}
        for state in self.states.keys() - self.best_gains.keys():
            moves, leads_to = self.possible_moves(state), self.transitions.get(state, {})
            pairs = (self.best_pair_gain(state, move, leads_to[move.key]) for move in moves if move.key in leads_to)
            in_one = max((self.tried.gain(state, move) for move in moves), default=0)
            self.best_gains[state] = in_one, ranking.LATER_STEP * max(pairs, default=0)
        gains = {state: in_one for state, (in_one, _) in self.best_gains.items()}
        for _ in range(steps - 1):
            further = {
                state: ranking.LATER_STEP * max(gains[reached] for reached in leads_to.values())
                for state, leads_to in self.transitions.items()
            }
            gains = {state: max(*own, further.get(state, 0)) for state, own in self.best_gains.items()}
        return gains
