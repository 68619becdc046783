"""Chooses each step of each scenario, steering toward what has not been seen."""

import random
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import takewhile

from behaviordiff.model.steps.scenario import Action, Effect, PageControls, Target
from behaviordiff.scenarios.followups import FollowUps
from behaviordiff.scenarios.moves import Move, button_after, list_moves, next_filling, state_of
from behaviordiff.scenarios.targets import kind_of
from behaviordiff.scenarios.tried import PastMove, TriedMoves, matters, since_load
from behaviordiff.scenarios.wording import label

NOTEWORTHY = 1.1
"""A scenario with no step that gains so much has brought nothing new."""
AIMLESS = 0.05
DISCOUNT = 0.85
"""For each step that it takes to reach a gain."""
DRY_SCENARIOS = 4
"""The exploration ends after so many in a row that brought nothing new."""


class Explorer:
    """Generates the scenarios for one page, a step at a time.

    Call `begin` for each scenario, then `choose` and `learn` for each of its steps.
    """

    def __init__(self, seed: str, most_steps: int, inputs: Sequence[str] = ()) -> None:
        """`inputs` are values to type, besides those that each field suggests."""
        self.most_steps, self.inputs = most_steps, inputs
        self.states: dict[Hashable, list[Move]] = {}
        self.tried = TriedMoves()
        self.follow_ups = FollowUps()
        self._seen: dict[str, Target] = {}
        self._dice = random.Random(seed)
        self._refused: set[Hashable] = set()
        self._sent: set[Hashable] = set()
        self._roads: dict[Hashable, dict[Hashable, Hashable]] = {}
        self._worth: dict[Hashable, tuple[float, float]] = {}
        """For each state, the most that one step from it gains, and a pair of steps."""
        self._shunned: set[Hashable] = set()
        self._longest_runs: Counter[str] = Counter()
        self._trail: list[PastMove] = []
        self._running = False
        self._dry = 0
        self._landings: set[Hashable] = set()
        """The states in which pages open."""

    @property
    def exhausted(self) -> bool:
        return self._dry >= DRY_SCENARIOS

    @property
    def unused(self) -> list[str]:
        used = self.tried.used
        rows = [target for target in self.tried.new_rows.values() if kind_of(target) in used]
        return [*(label(target) for kind, target in self._seen.items() if kind not in used), *map(label, rows)]

    def begin(self) -> None:
        self._trail = []
        self._dry += 1
        self._worth = {}

    def choose(self, page_controls: PageControls) -> Action | None:
        """None ends the scenario."""
        if len(self._trail) >= self.most_steps:
            return None
        state = self._visit(page_controls)
        moves = self.states[state]
        if all(taken.move.action.use != "type" for taken in self._trail):
            self.tried.note_rows(moves)
        if not self._trail or (self._trail[-1].move.loads and self._trail[-1].move.action.use != "reload"):
            self._landings.add(state)
        move = self.follow_ups.wait_after(self._trail[-1].move, page_controls) if self._trail else None
        move = move or self._count_on(moves) or self._finish_form(moves) or self._most_promising(state)
        if not move:
            return None
        self._trail.append(PastMove(state, move, {one.family for one in moves}))
        return move.action

    def learn(self, page_controls: PageControls | None, effect: Effect) -> None:
        """Take in what the last choice led to. With no controls, the scenario could not go on."""
        taken = self._trail.pop()
        move, changed = taken.move, effect > Effect.NONE
        before = since_load(self._trail)
        taken.noteworthy = self.tried.gain_after(before, taken.state, move) >= NOTEWORTHY
        if taken.noteworthy:
            self._dry = 0
        self.tried.record(before, taken.state, move, changed)
        taken.matters = matters(move, changed)
        if page_controls:
            self.follow_ups.note(move, page_controls)
            reached = self._visit(page_controls)
            if move.action.use == "reload":
                self.tried.remembers |= reached == taken.state and reached not in self._landings
            if move.usual:
                self._roads.setdefault(taken.state, {})[move.key] = reached
            is_button = move.action.use == "click" and move.weight == 1
            taken.counts = is_button and effect == Effect.SEEN and reached == taken.state
        self._worth.pop(taken.state, None)
        self._trail.append(taken)

    def refuse(self) -> None:
        """The last choice could not be carried out. It takes no step, and is not made in that state again."""
        taken = self._trail.pop()
        self._refused.add((taken.state, taken.move.family))

    def shun(self, step: int) -> None:
        """The sides parted at this step of the last scenario, so what comes after it tells little."""
        self._shunned.update((taken.state, taken.move.key) for taken in self._trail[step - 1 : step])

    def _visit(self, page_controls: PageControls) -> Hashable:
        state = state_of(page_controls)
        self.states[state] = self.follow_ups.with_accepting(list_moves(page_controls, self.inputs))
        self._seen |= {kind_of(control.target): control.target for control in page_controls.controls if control.uses}
        return state

    def _most_promising(self, state: Hashable) -> Move | None:
        ahead = self._worth_within(self.most_steps - len(self._trail) - 1)
        roads = self._roads.get(state, {})
        last = self._trail[-1] if self._trail else None
        appeared = {move.family for move in self.states[state]} - last.available if last else set()
        # States are coarse, so a road may not lead where it once did. Trying it again would go round in circles.
        walked = {(taken.state, taken.move.key) for taken in self._trail if not taken.noteworthy}
        before = since_load(self._trail)
        best, best_score = None, 0.0
        for move in self._open_moves(state):
            if move.action.use == "reload" and not last:
                continue
            # A step is cheap beside a load, so a scenario with nothing to aim for goes on at random.
            idling = AIMLESS * (move.usual and not move.loads and self.tried.effects[move.family] > 0)
            score = self.tried.gain_after(before, state, move) + idling
            if last and move.action.use == "escape" and last.state != state and appeared:
                # What has just opened may be further from the changed lines than what it covers.
                behind = (one for one in self._open_moves(last.state) if one.urgency > 1)
                score = max([score, *(self.tried.gain(last.state, one) * DISCOUNT for one in behind)])
            if move.family in appeared and last:
                score *= 0.7 if last.move.loads else 1.5
            score *= self._dice.uniform(0.6, 1)
            if ahead and (state, move.key) not in walked and (reached := roads.get(move.key)):
                further = max(ahead.get(reached, 0) * (reached != state), self._best_pair(state, move, reached))
                # Small gains by the wayside only break ties, or a long road would never be walked to its end.
                score = max(score, DISCOUNT * further + score / 50)
            score *= 0.3 if (state, move.key) in self._shunned else 1
            if score > best_score:
                best, best_score = move, score
        return best

    def _count_on(self, moves: list[Move]) -> Move | None:
        """A limit shows only at the end of a run of one click, so each counter is run as far as steps allow."""
        if not self._trail or not (last := self._trail[-1]).counts or last.move.is_far:
            self._running = False
            return None
        reach = self.most_steps - len(self._trail) + 1
        if not self._running and reach > self._longest_runs[last.move.family] + 1:
            self._running, self._longest_runs[last.move.family] = True, reach
        return next((move for move in moves if self._running and move.key == last.move.key), None)

    def _finish_form(self, moves: list[Move]) -> Move | None:
        """A value shows its effect only once the other fields are filled and the button after them is pressed."""
        entered = list(takewhile(lambda move: move.entry, (taken.move for taken in reversed(self._trail))))
        if not entered:
            return None
        tested = next((move for move in entered if move.variant is not None), entered[-1])
        if not (button := button_after(tested, moves)) or (mark := (tested.key, button.family)) in self._sent:
            return None
        if len(self._trail) + 2 <= self.most_steps and (filling := next_filling(entered, button, moves)):
            return filling
        self._sent.add(mark)
        return button

    def _best_pair(self, state: Hashable, move: Move, reached: Hashable) -> float:
        """The most that a second move gains by following this one."""
        if move.loads or not matters(move, reached != state):
            return 0
        return max(self.tried.pair_gain(move, reached != state, second) for second in self._open_moves(reached))

    def _open_moves(self, state: Hashable) -> list[Move]:
        return [move for move in self.states[state] if (state, move.family) not in self._refused]

    def _worth_within(self, steps: int) -> dict[Hashable, float]:
        """For each state, the most that known roads lead to in so many steps."""
        if not steps:
            return {}
        for state in self.states.keys() - self._worth.keys():
            moves, roads = self._open_moves(state), self._roads.get(state, {})
            pairs = (self._best_pair(state, move, roads[move.key]) for move in moves if move.key in roads)
            self._worth[state] = (
                max(self.tried.gain(state, move) for move in moves),
                DISCOUNT * max(pairs, default=0),
            )
        worth = {state: in_one for state, (in_one, _) in self._worth.items()}
        for _ in range(steps - 1):
            further = {
                state: DISCOUNT * max(worth[reached] for reached in roads.values())
                for state, roads in self._roads.items()
            }
            worth = {state: max(*own, further.get(state, 0)) for state, own in self._worth.items()}
        return worth
