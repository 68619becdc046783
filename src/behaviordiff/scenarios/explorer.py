"""Chooses each step of each scenario, steering toward what has not been seen."""

import random
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import takewhile

from behaviordiff.model.scenario import Action, Effect, Offer, Target
from behaviordiff.scenarios.moves import Move, button_after, list_moves, next_filling, state_of
from behaviordiff.scenarios.targets import kind_of
from behaviordiff.scenarios.wording import label

NEW_CONTROL, NEW_VALUE, NEW_HERE, NEW_PAIR, NEW_TRIPLE = 10.0, 5.0, 3.0, 2.0, 0.5
"""What a move gains: by its control, its value, the state it is made in, and the one or two moves before it."""
AIMLESS = 0.05
DISCOUNT = 0.85
"""For each step that it takes to reach a gain."""
DRY_SCENARIOS = 2
"""The exploration ends after so many in a row that brought nothing new."""


@dataclass
class Taken:
    state: Hashable
    move: Move
    offered: set[str]
    matters: bool = True
    """False if it did nothing and was not expected to."""
    counts: bool = False
    """Whether it changed the page and left its state as it was, as a counter does."""


class Explorer:
    """Call `begin` for each scenario, then `choose` and `learn` for each of its steps."""

    def __init__(self, seed: str, most_steps: int) -> None:
        self.most_steps = most_steps
        self.states: dict[Hashable, list[Move]] = {}
        self.used: set[str] = set()
        """The kinds of control, as the same control in every row of a list counts once."""
        self._seen: dict[str, Target] = {}
        self._dice = random.Random(seed)
        self._covered: set[Hashable] = set()
        self._tries: Counter[str] = Counter()
        self._effects: Counter[str] = Counter()
        self._siblings: Counter[str] = Counter()
        self._roads: dict[Hashable, dict[Hashable, Hashable]] = {}
        self._worth: dict[Hashable, float] = {}
        self._shunned: set[Hashable] = set()
        self._longest_runs: Counter[str] = Counter()
        self._trail: list[Taken] = []
        self._running = False
        self._dry = 0

    @property
    def exhausted(self) -> bool:
        return self._dry >= DRY_SCENARIOS

    @property
    def unused(self) -> list[str]:
        return [label(target) for kind, target in self._seen.items() if kind not in self.used]

    def begin(self) -> None:
        self._trail = []
        self._dry += 1
        self._worth = {state: self._best_gain(state) for state in self.states}

    def choose(self, offer: Offer) -> Action | None:
        """None ends the scenario."""
        if len(self._trail) >= self.most_steps:
            return None
        state = self._visit(offer)
        moves = self.states[state]
        move = self._count_on(moves) or self._finish_form(moves) or self._most_promising(state, moves)
        if not move:
            return None
        self._trail.append(Taken(state, move, {one.family for one in moves}))
        return move.action

    def learn(self, offer: Offer | None, effect: Effect) -> None:
        """Take in what the last choice led to. With no offer, the scenario could not go on."""
        taken = self._trail.pop()
        move, changed = taken.move, effect > Effect.NONE
        marks = self._marks(taken.state, move)
        news = {name for name, mark in marks.items() if mark not in self._covered}
        if "value" in news or (news & {"here", "pair"} and move.promise == 1 and (changed or "here" in news)):
            self._dry = 0
        self._covered.update(marks.values())
        self._tries[move.family] += 1
        self._effects[move.family] += changed
        if target := move.action.target:
            self._siblings[target.shape] += kind_of(target) not in self.used
            self.used.add(kind_of(target))
        taken.matters = changed or not (move.doubtful or move.action.use == "escape")
        if offer:
            reached = self._visit(offer)
            if move.usual:
                self._roads.setdefault(taken.state, {})[move.key] = reached
            is_button = move.action.use == "click" and move.promise == 1
            taken.counts = is_button and effect == Effect.SEEN and reached == taken.state
        self._worth[taken.state] = self._best_gain(taken.state)
        self._trail.append(taken)

    def refuse(self) -> None:
        """The last choice could not be carried out. It takes no step, and is not made in that state again."""
        taken = self._trail.pop()
        self._covered.add(("refused", taken.state, taken.move.family))

    def shun(self, step: int) -> None:
        """The sides parted at this step of the last scenario, so what comes after it tells little."""
        self._shunned.update((taken.state, taken.move.key) for taken in self._trail[step - 1 : step])

    def _visit(self, offer: Offer) -> Hashable:
        state = state_of(offer)
        self.states[state] = list_moves(offer)
        self._seen |= {kind_of(control.target): control.target for control in offer.controls if control.uses}
        return state

    def _most_promising(self, state: Hashable, moves: list[Move]) -> Move | None:
        ahead = self._worth_within(self.most_steps - len(self._trail) - 1)
        roads = self._roads.get(state, {})
        last = self._trail[-1] if self._trail else None
        appeared = {move.family for move in moves} - last.offered if last else set()
        best, best_score = None, 0.0
        for move in moves:
            if ("refused", state, move.family) in self._covered or (move.action.use == "reload" and not last):
                continue
            # A step is cheap beside a load, so a scenario with nothing to aim for goes on at random.
            idling = AIMLESS * (move.usual and not move.loads and self._effects[move.family] > 0)
            score = self._gain(state, move, in_turn=True) + idling
            if move.action.use == "escape":
                # It is for closing what has just opened, and for taking back what has just been typed.
                opened = last and appeared and not last.move.loads and last.move.action.use != "type"
                if opened and self._marks(state, move).get("pair") not in self._covered:
                    score = NEW_CONTROL
                score *= 1.5 if last and (appeared or last.move.action.use == "type") else 0.2
            elif move.family in appeared and last:
                score *= 0.7 if last.move.loads else 1.5
            score *= self._dice.uniform(0.6, 1)
            if roads.get(move.key, state) != state:
                # Small gains by the wayside only break ties, or a long road would never be walked to its end.
                score = max(score, DISCOUNT * ahead.get(roads[move.key], 0) + score / 50)
            score *= 0.3 if (state, move.key) in self._shunned else 1
            if score > best_score:
                best, best_score = move, score
        return best

    def _count_on(self, moves: list[Move]) -> Move | None:
        """A limit shows only at the end of a run of one click, so each counter is run as far as steps allow."""
        if not self._trail or not (last := self._trail[-1]).counts:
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
        if (
            not (button := button_after(tested, moves))
            or (mark := ("sent", tested.key, button.family)) in self._covered
        ):
            return None
        if len(self._trail) + 2 <= self.most_steps and (filling := next_filling(entered, button, moves)):
            return filling
        self._covered.add(mark)
        return button

    def _gain(self, state: Hashable, move: Move, *, in_turn: bool = False) -> float:
        """`in_turn` counts the moves before it too."""
        marks = self._marks(state, move) if in_turn else {"value": move.key, "here": (state, move.key)}
        tries, effects = self._tries[move.family], self._effects[move.family]
        if not tries and move.usual:
            # The fiftieth card of a catalogue has less to teach than the first.
            siblings = self._siblings[move.action.target.shape] if move.action.target else 0
            return NEW_CONTROL * move.promise / (1 + max(0, siblings - 3) / 3)
        if move.doubtful and not effects:
            return 0
        promise = 1 if move.doubtful else move.promise
        if move.key not in self._covered:
            return NEW_VALUE * promise
        if not move.usual:
            return 0
        gains = {"here": NEW_HERE, "pair": NEW_PAIR, "triple": NEW_TRIPLE}
        gain = sum(gains.get(name, 0) for name, mark in marks.items() if mark not in self._covered)
        # A move that does nothing on base may be the very one that a guard was holding back.
        return gain * promise * max(0.5, effects / tries)

    def _marks(self, state: Hashable, move: Move) -> dict[str, Hashable]:
        marks: dict[str, Hashable] = {"value": move.key, "here": (state, move.key)}
        before = [taken.move for taken in self._trail if taken.matters]
        if not before or before[-1].loads:
            return marks
        if not move.loads or move.action.use == "reload":
            marks["pair"] = "pair", before[-1].family, move.family
        if not move.loads:
            marks["triple"] = "triple", *(one.family for one in before[-2:]), move.family
        return marks

    def _best_gain(self, state: Hashable) -> float:
        moves = (move for move in self.states[state] if ("refused", state, move.family) not in self._covered)
        return max((self._gain(state, move) for move in moves if move.action.use != "escape"), default=0)

    def _worth_within(self, steps: int) -> dict[Hashable, float]:
        """For each state, the most that known roads lead to in so many steps."""
        if not steps:
            return {}
        for state in self.states.keys() - self._worth.keys():
            self._worth[state] = self._best_gain(state)
        worth = self._worth
        for _ in range(steps - 1):
            further = {
                state: DISCOUNT * max(worth[reached] for reached in roads.values())
                for state, roads in self._roads.items()
            }
            worth = {state: max(own, further.get(state, 0)) for state, own in worth.items()}
        return worth
