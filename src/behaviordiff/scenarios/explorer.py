"""Chooses each step of each scenario, steering toward what has not been seen."""

import random
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import takewhile

from behaviordiff.model.steps.scenario import Effect, PageControls, Target
from behaviordiff.scenarios.actions.base import Action, Move
from behaviordiff.scenarios.followups import FollowUps
from behaviordiff.scenarios.moves import button_after, list_moves, next_filling, state_of
from behaviordiff.scenarios.targets import kind_of
from behaviordiff.scenarios.tried import PastMove, TriedMoves, matters, since_load
from behaviordiff.scenarios.wording import label
from behaviordiff.search import ranking

MAX_FRUITLESS_SCENARIOS = 4
"""The exploration ends after so many in a row that brought nothing new."""


class Explorer:
    """Generates the scenarios for one page, a step at a time.

    Call `begin` for each scenario, then `choose` and `learn` for each of its steps.
    """

    def __init__(self, seed: str, max_steps: int, inputs: Sequence[str] = ()) -> None:
        """`inputs` are values to type, besides those that each field suggests."""
        self.max_steps, self.inputs = max_steps, inputs
        self.states: dict[Hashable, list[Move]] = {}
        self.tried = TriedMoves()
        self.follow_ups = FollowUps()
        self._seen: dict[str, Target] = {}
        self._random = random.Random(seed)
        self._refused: set[Hashable] = set()
        self._submitted: set[Hashable] = set()
        self._transitions: dict[Hashable, dict[Hashable, Hashable]] = {}
        """For each state, the state that each move's key has led to."""
        self._best_gains: dict[Hashable, tuple[float, float]] = {}
        """For each state, the most that one step from it gains, and a pair of steps."""
        self._diverging: set[Hashable] = set()
        self._longest_runs: Counter[str] = Counter()
        self._trail: list[PastMove] = []
        self._is_counting = False
        self._fruitless_scenarios = 0
        self._initial_states: set[Hashable] = set()
        """The states in which pages open."""

    @property
    def exhausted(self) -> bool:
        return self._fruitless_scenarios >= MAX_FRUITLESS_SCENARIOS

    @property
    def unused(self) -> list[str]:
        """The labels of the controls that were seen and never used."""
        used = self.tried.used
        rows = [target for target in self.tried.new_rows.values() if kind_of(target) in used]
        return [*(label(target) for kind, target in self._seen.items() if kind not in used), *map(label, rows)]

    def begin(self) -> None:
        self._trail = []
        self._fruitless_scenarios += 1
        self._best_gains = {}

    def choose(self, page_controls: PageControls) -> Action | None:
        """Returns the next step to take, or None to end the scenario."""
        if len(self._trail) >= self.max_steps:
            return None
        state = self._record_state(page_controls)
        moves = self.states[state]
        if all(taken.move.action.use != "type" for taken in self._trail):
            self.tried.note_rows(moves)
        if not self._trail or (self._trail[-1].move.loads and self._trail[-1].move.action.use != "reload"):
            self._initial_states.add(state)
        move = self.follow_ups.wait_after(self._trail[-1].move, page_controls) if self._trail else None
        move = move or self._repeat_counter(moves) or self._finish_form(moves) or self._choose_best_move(state)
        if not move:
            return None
        self._trail.append(PastMove(state, move, {one.family for one in moves}))
        return move.action

    def learn(self, page_controls: PageControls | None, effect: Effect) -> None:
        """Records what the last choice led to. `page_controls` is None if the scenario could not go on."""
        taken = self._trail.pop()
        move, changed = taken.move, effect > Effect.NONE
        before = since_load(self._trail)
        taken.noteworthy = self.tried.gain_after(before, taken.state, move) >= ranking.NOTEWORTHY_GAIN
        if taken.noteworthy:
            self._fruitless_scenarios = 0
        self.tried.record(before, taken.state, move, changed)
        taken.matters = matters(move, changed)
        if page_controls:
            self.follow_ups.note(move, page_controls)
            reached = self._record_state(page_controls)
            if move.action.use == "reload":
                self.tried.survives_reload |= reached == taken.state and reached not in self._initial_states
            if move.usual:
                self._transitions.setdefault(taken.state, {})[move.key] = reached
            is_button = move.action.use == "click" and move.weight == 1
            taken.is_counter = is_button and effect == Effect.SEEN and reached == taken.state
        self._best_gains.pop(taken.state, None)
        self._trail.append(taken)

    def refuse(self) -> None:
        """Takes back the last choice, which could not be carried out, and rules it out in that state."""
        taken = self._trail.pop()
        self._refused.add((taken.state, taken.move.family))

    def deprioritize(self, step: int) -> None:
        """Lowers the score of this step of the last scenario, at which the sides diverged."""
        self._diverging.update((taken.state, taken.move.key) for taken in self._trail[step - 1 : step])

    def _record_state(self, page_controls: PageControls) -> Hashable:
        state = state_of(page_controls)
        self.states[state] = self.follow_ups.with_accepting(list_moves(page_controls, self.inputs))
        self._seen |= {kind_of(control.target): control.target for control in page_controls.controls if control.uses}
        return state

    def _choose_best_move(self, state: Hashable) -> Move | None:
        """Returns the move that gains most, by itself or by where it is known to lead."""
        ahead = self._gains_within(self.max_steps - len(self._trail) - 1)
        # States are coarse, so a move may not lead where it once did. Trying it again would go round in circles.
        repeated = {(taken.state, taken.move.key) for taken in self._trail if not taken.noteworthy}
        scores = []
        moves = [move for move in self._possible_moves(state) if self._trail or move.action.use != "reload"]
        for move, score in zip(moves, self._score_own_gains(state, moves), strict=True):
            score *= self._random.uniform(ranking.MIN_RANDOM_FACTOR, 1)
            if (
                ahead
                and (state, move.key) not in repeated
                and (reached := self._transitions.get(state, {}).get(move.key))
            ):
                further = max(
                    ahead.get(reached, 0) if reached != state else 0, self._best_pair_gain(state, move, reached)
                )
                score = max(score, ranking.LATER_STEP * further + score * ranking.GAIN_ON_THE_WAY)
            scores.append(score * ranking.AFTER_DIVERGENCE if (state, move.key) in self._diverging else score)
        return moves[scores.index(max(scores))] if any(scores) else None

    def _score_own_gains(self, state: Hashable, moves: list[Move]) -> Iterator[float]:
        """Yields what each move gains as the next step of this scenario, wherever it leads."""
        last, before = self._trail[-1] if self._trail else None, since_load(self._trail)
        appeared = {move.family for move in self.states[state]} - last.available if last else set()
        for move in moves:
            score = self.tried.gain_after(before, state, move)
            if move.usual and not move.loads and self.tried.effects[move.family]:
                score += ranking.ANY_EFFECT
            if last and move.action.use == "escape" and last.state != state and appeared:
                # What has just opened may be further from the changed lines than what it covers.
                behind = (one for one in self._possible_moves(last.state) if one.urgency > 1)
                score = max([score, *(self.tried.gain(last.state, one) * ranking.LATER_STEP for one in behind)])
            if last and move.family in appeared:
                score *= ranking.APPEARED_BY_LOAD if last.move.loads else ranking.APPEARED_BY_STEP
            yield score

    def _repeat_counter(self, moves: list[Move]) -> Move | None:
        """Returns a counter's click again while steps are left, since its limit shows only after many clicks."""
        if not self._trail or not (last := self._trail[-1]).is_counter or last.move.is_far:
            self._is_counting = False
            return None
        reach = self.max_steps - len(self._trail) + 1
        if not self._is_counting and reach > self._longest_runs[last.move.family] + 1:
            self._is_counting, self._longest_runs[last.move.family] = True, reach
        return next((move for move in moves if self._is_counting and move.key == last.move.key), None)

    def _finish_form(self, moves: list[Move]) -> Move | None:
        """Returns the next field to fill, or else the form's button, since a value shows its effect only once sent."""
        entered = list(takewhile(lambda move: move.entry, (taken.move for taken in reversed(self._trail))))
        if not entered:
            return None
        tested = next((move for move in entered if move.variant is not None), entered[-1])
        if not (button := button_after(tested, moves)) or (mark := (tested.key, button.family)) in self._submitted:
            return None
        if len(self._trail) + 2 <= self.max_steps and (filling := next_filling(entered, button, moves)):
            return filling
        self._submitted.add(mark)
        return button

    def _best_pair_gain(self, state: Hashable, move: Move, reached: Hashable) -> float:
        """Returns the most that a second move gains by following this one."""
        if move.loads or not matters(move, reached != state):
            return 0
        return max(self.tried.pair_gain(move, reached != state, second) for second in self._possible_moves(reached))

    def _possible_moves(self, state: Hashable) -> list[Move]:
        return [move for move in self.states[state] if (state, move.family) not in self._refused]

    def _gains_within(self, steps: int) -> dict[Hashable, float]:
        """Returns for each state the best gain that known transitions lead to within so many steps."""
        if not steps:
            return {}
        for state in self.states.keys() - self._best_gains.keys():
            moves, leads_to = self._possible_moves(state), self._transitions.get(state, {})
            pairs = (self._best_pair_gain(state, move, leads_to[move.key]) for move in moves if move.key in leads_to)
            in_one = max(self.tried.gain(state, move) for move in moves)
            self._best_gains[state] = in_one, ranking.LATER_STEP * max(pairs, default=0)
        gains = {state: in_one for state, (in_one, _) in self._best_gains.items()}
        for _ in range(steps - 1):
            further = {
                state: ranking.LATER_STEP * max(gains[reached] for reached in leads_to.values())
                for state, leads_to in self._transitions.items()
            }
            gains = {state: max(*own, further.get(state, 0)) for state, own in self._best_gains.items()}
        return gains
