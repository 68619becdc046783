"""Chooses each step of each scenario, steering toward what has not been seen."""

import random
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import takewhile

from behaviordiff.model.steps.scenario import Effect, File, PageControls, Target
from behaviordiff.scenarios.actions.base import Action, Move, Scenario
from behaviordiff.scenarios.checkpoints import Checkpoints, find_planned_move, was_sent
from behaviordiff.scenarios.followups import FollowUps
from behaviordiff.scenarios.moves import RETREAT, button_after, list_moves, next_filling, state_of
from behaviordiff.scenarios.suggestions import Suggestions
from behaviordiff.scenarios.targets import kind_of
from behaviordiff.scenarios.tried import PastMove, TriedMoves, matters, since_load
from behaviordiff.scenarios.wording import label
from behaviordiff.search import ranking

MAX_FRUITLESS_SCENARIOS = 4
"""The exploration ends after so many in a row that brought nothing new."""
MAX_EXTRA_STEPS = 30
_STEPPER = re.compile(r"next|prev|zoom|more|less|larger|smaller|crease| \W{1,2}$|[.#]", re.IGNORECASE)


class Explorer:
    """Generates the scenarios for one page, a step at a time.

    Call `begin` for each scenario, then `choose` and `learn` for each of its steps.
    """

    def __init__(self, seed: str, max_steps: int, has_touch: bool = False) -> None:
        self.max_steps, self.has_touch = max_steps, has_touch
        self.suggestions = Suggestions()
        self.remembered: list[Scenario] = []
        """Scenarios from an earlier run. Each is the start of one scenario, before any other is made."""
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
        self._checkpoints = Checkpoints()
        self._plan: list[Action] = []
        """The steps to take next: to a checkpoint, or through a form for the second time."""
        self._planned_steps = 0
        """How many of the trail's steps were planned, or filled a long form. They do not count toward `max_steps`."""
        self._is_checkpoint_due = False
        self._downloads: dict[str, File] = {}
        self._is_counting, self._digest = False, ""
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
        self._end_plan()
        self._trail, self._planned_steps = [], 0
        self._plan = list(self.remembered.pop(0) if self.remembered else self._checkpoints.choose(self._random))
        self._fruitless_scenarios += 1
        self._best_gains = {}

    def choose(self, page_controls: PageControls) -> Action | None:
        """Returns the next step to take, or None to end the scenario."""
        state, self._digest = self._record_state(page_controls), page_controls.digest
        moves = self.states[state]
        if all(taken.move.action.use != "type" for taken in self._trail):
            self.tried.note_rows(moves)
        if not self._trail or (self._trail[-1].move.loads and self._trail[-1].move.action.use != "reload"):
            self._initial_states.add(state)
        move = self._follow_plan(page_controls, moves)
        if not move and self._trail and (move := self.follow_ups.wait_after(self._trail[-1].move, page_controls)):
            # The wait belongs to the step that started the timer, even if that was the last one allowed.
            self._planned_steps += 1
        if not move and self._steps_left > 0:
            move = self._repeat_counter(moves) or self._finish_form(moves) or self._choose_best_move(state)
        if not move:
            return None
        self._trail.append(PastMove(state, move, {one.family for one in moves}))
        return move.action.on_touch_screen() if self.has_touch else move.action

    def learn(self, page_controls: PageControls | None, effect: Effect) -> None:
        """Records what the last choice led to. `page_controls` is None if the scenario could not go on."""
        taken = self._trail.pop()
        move, changed = taken.move, effect > Effect.NONE
        before = since_load(self._trail)
        gain = self.tried.gain_after(before, taken.state, move) + self.tried.gain_with_data(self._forms_sent, move)
        taken.noteworthy = gain >= ranking.NOTEWORTHY_GAIN
        if taken.noteworthy:
            self._fruitless_scenarios = 0
        self.tried.record(before, taken.state, move, changed, self._forms_sent)
        taken.matters = matters(move, changed)
        if page_controls:
            self.follow_ups.note(move, page_controls)
            self._downloads |= {file.name: file for file in page_controls.downloads}
            taken.sent_form = changed and self._has_sent_form(move, page_controls)
            reached = self._record_state(page_controls)
            if move.action.use == "reload":
                self.tried.survives_reload |= reached == taken.state and reached not in self._initial_states
            if move.usual:
                self._transitions.setdefault(taken.state, {})[move.key] = reached
            is_button = move.action.use == "click" and move.weight == 1
            # A button that changes no text is more likely a switch, such as "Full screen", unless its name says not.
            counts = page_controls.digest != self._digest or bool(_STEPPER.search(move.family))
            taken.is_counter = is_button and counts and effect == Effect.SEEN and reached == taken.state
        self._best_gains.pop(taken.state, None)
        self._trail.append(taken)
        if page_controls and taken.sent_form and not self._plan:
            offered = {one.family for one in self.states[state_of(page_controls)]}
            again = self._checkpoints.plan_second_record(self._trail, page_controls.outline, offered)
            # A second record may itself lead to a page that looks new.
            self._plan = [] if self._is_checkpoint_due else list(again)
            self._is_checkpoint_due |= bool(again)

    def list_moves(self, page_controls: PageControls) -> list[Move]:
        """Lists the page's moves, with those that earlier steps have shown to be possible."""
        # A file that the app wrote is the likeliest to be one that it can read.
        suggestions = replace(self.suggestions, files=(*self._downloads.values(), *self.suggestions.files))
        moves = self.follow_ups.with_uploads(list_moves(page_controls, suggestions, self.has_touch), suggestions)
        return self.follow_ups.with_accepting(moves)

    def refuse(self) -> None:
        """Takes back the last choice, which could not be carried out, and rules it out in that state."""
        taken = self._trail.pop()
        self._refused.add((taken.state, taken.move.family))
        self._end_plan()

    def deprioritize(self, step: int) -> None:
        """Lowers the score of this step of the last scenario, at which the sides diverged."""
        self._diverging.update((taken.state, taken.move.key) for taken in self._trail[step - 1 : step])

    @property
    def _steps_left(self) -> int:
        return self.max_steps + self._planned_steps - len(self._trail)

    @property
    def _forms_sent(self) -> int:
        return sum(taken.sent_form for taken in self._trail)

    def _follow_plan(self, page_controls: PageControls, moves: list[Move]) -> Move | None:
        """Returns the next planned move. The plan ends where the page does not offer it."""
        if self._plan and (move := find_planned_move(self._plan.pop(0), page_controls, moves)):
            self._planned_steps += 1
            return move
        self._end_plan()
        return None

    def _end_plan(self) -> None:
        if self._is_checkpoint_due:
            self._checkpoints.add(self._trail)
        self._plan, self._is_checkpoint_due = [], False

    def _has_sent_form(self, move: Move, after: PageControls) -> bool:
        """Tells whether this move, which is not on the trail yet, sent the fields that were filled just before it."""
        is_button = move.action.use == "click" and move.action.target and move.action.target.role == "button"
        if not move.sends and not (is_button and move.action.target and not RETREAT.search(move.action.target.name)):
            return False
        filled = [move] if move.sends else self._list_filled()
        return any(was_sent(one, after) for one in filled) and all(one.usual for one in filled)

    def _list_filled(self) -> list[Move]:
        """Lists the moves at the end of the trail that filled a form, the last first."""
        unsent = takewhile(lambda taken: taken.move.fills and not taken.sent_form, reversed(self._trail))
        return [taken.move for taken in unsent]

    def _record_state(self, page_controls: PageControls) -> Hashable:
        state = state_of(page_controls)
        self.states[state] = self.list_moves(page_controls)
        self._seen |= {kind_of(control.target): control.target for control in page_controls.controls if control.uses}
        return state

    def _choose_best_move(self, state: Hashable) -> Move | None:
        """Returns the move that gains most, by itself or by where it is known to lead."""
        ahead = self._gains_within(self._steps_left - 1)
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
        forms_sent = self._forms_sent
        appeared = {move.family for move in self.states[state]} - last.available if last else set()
        for move in moves:
            score = self.tried.gain_after(before, state, move) + self.tried.gain_with_data(forms_sent, move)
            if move.usual and not move.loads and self.tried.effects[move.family]:
                score += ranking.ANY_EFFECT
            if last and move.action.use == "escape" and last.state != state and appeared:
                # What has just opened may be further from the changed lines than what it covers.
                behind = (one for one in self._possible_moves(last.state) if one.urgency > 1)
                score = max([score, *(self.tried.gain(last.state, one) * ranking.LATER_STEP for one in behind)])
            if last and move.family in appeared:
                score *= ranking.APPEARED_BY_LOAD if last.move.loads else ranking.APPEARED_BY_STEP
                if move.entry and move.usual and not last.move.loads:
                    score *= ranking.APPEARED_FIELD
            is_in_vain = last and not last.matters and last.move.key == move.key
            yield 0 if is_in_vain else score

    def _repeat_counter(self, moves: list[Move]) -> Move | None:
        """Returns a counter's click again while steps are left, since its limit shows only after many clicks."""
        if not self._trail or not (last := self._trail[-1]).is_counter or last.move.is_far:
            self._is_counting = False
            return None
        reach = self._steps_left + 1
        if not self._is_counting and reach > self._longest_runs[last.move.family] + 1:
            self._is_counting, self._longest_runs[last.move.family] = True, reach
        return next((move for move in moves if self._is_counting and move.key == last.move.key), None)

    def _finish_form(self, moves: list[Move]) -> Move | None:
        """Returns the next field to fill, or else the form's button, since a value shows its effect only once sent."""
        entered = self._list_filled()
        if not (fields := [move for move in entered if move.entry]):
            return None
        tested = next((move for move in fields if move.variant is not None), fields[-1])
        if not (button := button_after(tested, moves)) or (mark := (tested.key, button.family)) in self._submitted:
            return None
        if filling := next_filling(entered, button, moves):
            # A long form must not use up the steps that it takes to send it.
            if self._steps_left < 2 and self._planned_steps < MAX_EXTRA_STEPS:
                self._planned_steps += 1
            if self._steps_left >= 2:
                return filling
        self._submitted.add(mark)
        return button

    def _best_pair_gain(self, state: Hashable, move: Move, reached: Hashable) -> float:
        """Returns the most that a second move gains by following this one."""
        if move.loads or not matters(move, reached != state):
            return 0
        gains = (self.tried.pair_gain(move, reached != state, second) for second in self._possible_moves(reached))
        return max(gains, default=0)

    def _possible_moves(self, state: Hashable) -> list[Move]:
        return [move for move in self.states[state] if (state, move.family) not in self._refused]

    def _gains_within(self, steps: int) -> dict[Hashable, float]:
        """Returns for each state the best gain that known transitions lead to within so many steps."""
        if not steps:
            return {}
        for state in self.states.keys() - self._best_gains.keys():
            moves, leads_to = self._possible_moves(state), self._transitions.get(state, {})
            pairs = (self._best_pair_gain(state, move, leads_to[move.key]) for move in moves if move.key in leads_to)
            in_one = max((self.tried.gain(state, move) for move in moves), default=0)
            self._best_gains[state] = in_one, ranking.LATER_STEP * max(pairs, default=0)
        gains = {state: in_one for state, (in_one, _) in self._best_gains.items()}
        for _ in range(steps - 1):
            further = {
                state: ranking.LATER_STEP * max(gains[reached] for reached in leads_to.values())
                for state, leads_to in self._transitions.items()
            }
            gains = {state: max(*own, further.get(state, 0)) for state, own in self._best_gains.items()}
        return gains
