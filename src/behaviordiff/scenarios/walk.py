"""Chooses each step of one scenario, steering toward what has not been seen."""

import re
from collections.abc import Hashable, Iterator
from itertools import takewhile

from behaviordiff.changes.coverage.functions import Reach
from behaviordiff.model.steps.scenario import Effect, PageControls
from behaviordiff.scenarios.actions.base import NEAR_PULL, Action, Move, Scenario
from behaviordiff.scenarios.checkpoints import find_planned_move, was_sent
from behaviordiff.scenarios.explorer import Explorer
from behaviordiff.scenarios.leads import Lead, without_detours
from behaviordiff.scenarios.moves import RETREAT, button_after, next_filling
from behaviordiff.scenarios.tried import PastMove, matters, since_load
from behaviordiff.search import ranking

MAX_EXTRA_STEPS = 30
SETTINGS_AT_A_TIME = 2
MAX_LIKE_STEPPERS = 8
STEPS_AFTER_ADVANCE = 6
"""A scenario that has just come nearer to the changed lines goes on for at least so many."""
_STEPPER = re.compile(r"next|prev|zoom|more|less|larger|smaller|crease| \W{1,2}$|[.#]", re.IGNORECASE)


class Walk:
    """One scenario that is under way. Call `choose` and `learn` for each step. Several may share an explorer."""

    def __init__(self, explorer: Explorer, start: Scenario | None = None) -> None:
        """Without `start`, the explorer picks the first steps."""
        self._explorer = explorer
        self._lead: Lead | None = None
        """The one whose steps are being taken."""
        if start is None:
            start, self._lead = explorer.begin_scenario()
        self._trail: list[PastMove] = []
        self._plan = list(start)
        """The steps to take next: to a checkpoint or a lead, or through a form for the second time."""
        self._planned_steps = 0
        """How many of the trail's steps do not count toward `max_steps`: they were planned, or filled a long form."""
        self._is_checkpoint_due = self._is_counting = self._was_planned = False
        self._digests: list[str] = []
        """Of the page's text before each choice."""
        self._changed_places: set[Hashable] = set()
        """Those that its steps have run."""

    @property
    def shortest(self) -> Scenario:
        """The steps so far that seem to have been needed."""
        return without_detours(self._trail)

    @property
    def has_plan(self) -> bool:
        return bool(self._plan)

    def choose(self, page_controls: PageControls) -> Action | None:
        """Returns the next step to take, or None to end the scenario."""
        state = self._explorer.record_state(page_controls)
        self._digests.append(page_controls.digest)
        moves = self._explorer.states[state]
        if all(taken.move.action.use != "type" for taken in self._trail):
            self._explorer.tried.note_rows(moves)
        if not self._trail or (self._trail[-1].move.loads and self._trail[-1].move.action.use != "reload"):
            self._explorer.initial_states.add(state)
        move = self._follow_plan(page_controls, moves)
        self._was_planned = move is not None
        if (
            not move
            and self._trail
            and (move := self._explorer.follow_ups.wait_after(self._trail[-1].move, page_controls))
        ):
            # The wait belongs to the step that started the timer, even if that was the last one allowed.
            self._planned_steps += 1
        if not move and self._steps_left > 0:
            move = self._repeat_counter(moves) or self._finish_form(moves) or self._apply_settings(moves)
            move = move or self._choose_best_move(state)
        if not move:
            return None
        self._trail.append(PastMove(state, move, {one.family for one in moves}))
        return move.action.on_touch_screen() if self._explorer.has_touch else move.action

    def learn(self, page_controls: PageControls | None, effect: Effect, reach: Reach | None = None) -> None:
        """Records what the last choice led to. `page_controls` is None if the scenario could not go on."""
        taken = self._trail.pop()
        move, changed = taken.move, effect > Effect.NONE
        before = since_load(self._trail)
        gain = self._explorer.tried.gain_after(before, taken.state, move) + self._explorer.tried.gain_with_data(
            self._forms_sent, move
        )
        taken.noteworthy = gain >= ranking.NOTEWORTHY_GAIN
        if taken.noteworthy:
            self._explorer.fruitless_scenarios = 0
        self._explorer.tried.record(before, taken.state, move, changed, self._forms_sent)
        taken.matters = matters(move, changed)
        reached: Hashable = None
        if page_controls:
            self._explorer.follow_ups.note(move, page_controls)
            self._explorer.downloads |= {file.name: file for file in page_controls.downloads}
            taken.sent_form = changed and self._has_sent_form(move, page_controls)
            reached = self._explorer.record_state(page_controls)
            if move.action.use == "reload":
                self._explorer.tried.survives_reload |= (
                    reached == taken.state and reached not in self._explorer.initial_states
                )
            if move.usual:
                self._explorer.transitions.setdefault(taken.state, {})[move.key] = reached
            is_button = move.action.use == "click" and move.weight == 1
            # A button that changes no text is more likely a switch, such as "Full screen", unless its name says not.
            # So is one that goes back to an earlier text, and a cell of a grid is no stepper either.
            peers = {one.selector for one in self._explorer.states[reached] if one.family == move.family}
            is_stepper = len(peers) <= MAX_LIKE_STEPPERS and bool(_STEPPER.search(move.family))
            counts = page_controls.digest not in self._digests or (
                is_stepper and page_controls.digest == self._digests[-1]
            )
            taken.is_counter = is_button and counts and effect == Effect.SEEN and reached == taken.state
        self._explorer.best_gains.pop(taken.state, None)
        self._trail.append(taken)
        if reach:
            self._learn_reach(reach, reached)
        if page_controls and taken.sent_form and not self._plan:
            offered = {one.family for one in self._explorer.states[reached]}
            again = self._explorer.checkpoints.plan_second_record(self._trail, page_controls.outline, offered)
            # A second record may itself lead to a page that looks new.
            self._plan = [] if self._is_checkpoint_due else list(again)
            self._is_checkpoint_due |= bool(again)

    def _learn_reach(self, reach: Reach, state: Hashable) -> None:
        explorer, family = self._explorer, self._trail[-1].move.family
        explorer.tried.record_after_change(len(self._changed_places), self._trail[-1].move)
        if not self._trail[-1].move.loads:
            self._changed_places |= reach.changed
            self._trail[-1].runs_change = bool(reach.changed)
        if self._lead and not self._plan:
            self._lead.check(reach)
            self._lead = None
        nearest = explorer.leads.note(self._trail, reach, state, self._was_planned and bool(self._plan))
        if reach.advanced:
            explorer.tried.barren[family] = explorer.fruitless_scenarios = 0
        elif not self._was_planned:
            explorer.tried.barren[family] += 1
        if nearest >= NEAR_PULL and self._planned_steps < MAX_EXTRA_STEPS:
            self._planned_steps += max(0, STEPS_AFTER_ADVANCE - self._steps_left)

    def refuse(self) -> None:
        """Takes back the last choice, which could not be carried out, and rules it out in that state."""
        taken = self._trail.pop()
        self._explorer.refused.add((taken.state, taken.move.family))
        self._end_plan()

    def deprioritize(self, step: int) -> None:
        """Lowers the score of this step of the last scenario, at which the sides diverged."""
        self._explorer.diverging.update((taken.state, taken.move.key) for taken in self._trail[step - 1 : step])

    @property
    def _steps_left(self) -> int:
        return self._explorer.max_steps + self._planned_steps - len(self._trail)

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
            self._explorer.checkpoints.add(self._trail)
        if self._lead:
            self._lead.check(None)
        self._plan, self._lead, self._is_checkpoint_due = [], None, False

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

    def _choose_best_move(self, state: Hashable) -> Move | None:
        """Returns the move that gains most, by itself or by where it is known to lead."""
        ahead = self._explorer.gains_within(self._steps_left - 1)
        # States are coarse, so a move may not lead where it once did. Trying it again would go round in circles.
        repeated = {(taken.state, taken.move.key) for taken in self._trail if not taken.noteworthy}
        scores = []
        moves = [move for move in self._explorer.possible_moves(state) if self._trail or move.action.use != "reload"]
        for move, score in zip(moves, self._score_own_gains(state, moves), strict=True):
            score *= self._explorer.random.uniform(ranking.MIN_RANDOM_FACTOR, 1)
            if (
                ahead
                and (state, move.key) not in repeated
                and (reached := self._explorer.transitions.get(state, {}).get(move.key))
            ):
                further = max(
                    ahead.get(reached, 0) if reached != state else 0,
                    self._explorer.best_pair_gain(state, move, reached),
                )
                score = max(score, ranking.LATER_STEP * further + score * ranking.GAIN_ON_THE_WAY)
            scores.append(score * ranking.AFTER_DIVERGENCE if (state, move.key) in self._explorer.diverging else score)
        return moves[scores.index(max(scores))] if any(scores) else None

    def _score_own_gains(self, state: Hashable, moves: list[Move]) -> Iterator[float]:
        """Yields what each move gains as the next step of this scenario, wherever it leads."""
        last, before = self._trail[-1] if self._trail else None, since_load(self._trail)
        forms_sent = self._forms_sent
        appeared = {move.family for move in self._explorer.states[state]} - last.available if last else set()
        for move in moves:
            score = self._explorer.tried.gain_after(before, state, move) + self._explorer.tried.gain_with_data(
                forms_sent, move
            )
            score += self._explorer.tried.gain_after_change(len(self._changed_places), move)
            if move.usual and not move.loads and self._explorer.tried.effects[move.family]:
                score += ranking.ANY_EFFECT
            if last and move.action.use == "escape" and last.state != state and appeared:
                # What has just opened may be further from the changed lines than what it covers.
                behind = (one for one in self._explorer.possible_moves(last.state) if one.urgency > 1)
                score = max(
                    [score, *(self._explorer.tried.gain(last.state, one) * ranking.LATER_STEP for one in behind)]
                )
            if last and move.family in appeared and move.selector == last.move.selector and move.pull is not None:
                score *= ranking.RELABELLED
            elif last and move.family in appeared:
                score *= ranking.APPEARED_BY_LOAD if last.move.loads else ranking.APPEARED_BY_STEP
                if move.entry and move.usual and not last.move.loads:
                    score *= ranking.APPEARED_FIELD
            is_in_vain = last and not last.matters and last.move.key == move.key
            yield 0 if is_in_vain else score

    def _apply_settings(self, moves: list[Move]) -> Move | None:
        """Returns the last click that ran changed lines again once settings have changed, as it may read them."""
        since = list(takewhile(lambda taken: not taken.runs_change, reversed(self._trail)))
        if len(since) == len(self._trail) or (last := self._trail[-len(since) - 1].move).action.use != "click":
            return None
        since = list(takewhile(lambda taken: taken.move.key != last.key, since))
        if sum(bool(one.move.entry) or one.move.action.use == "toggle" for one in since) < SETTINGS_AT_A_TIME:
            return None
        return next((move for move in moves if move.key == last.key), None)

    def _repeat_counter(self, moves: list[Move]) -> Move | None:
        """Returns a counter's click again while steps are left, since its limit shows only after many clicks."""
        if not self._trail or not (last := self._trail[-1]).is_counter or last.move.is_far:
            self._is_counting = False
            return None
        reach = self._steps_left + 1
        if not self._is_counting and reach > self._explorer.longest_runs[last.move.family] + 1:
            self._is_counting, self._explorer.longest_runs[last.move.family] = True, reach
        return next((move for move in moves if self._is_counting and move.key == last.move.key), None)

    def _finish_form(self, moves: list[Move]) -> Move | None:
        """Returns the next field to fill, or else the form's button, since a value shows its effect only once sent."""
        entered = self._list_filled()
        if not (fields := [move for move in entered if move.entry]):
            return None
        tested = next((move for move in fields if move.variant is not None), fields[-1])
        if (
            not (button := button_after(tested, moves))
            or (mark := (tested.key, button.family)) in self._explorer.submitted
        ):
            return None
        if filling := next_filling(entered, button, moves):
            # A long form must not use up the steps that it takes to send it.
            if self._steps_left < 2 and self._planned_steps < MAX_EXTRA_STEPS:
                self._planned_steps += 1
            if self._steps_left >= 2:
                return filling
        self._explorer.submitted.add(mark)
        return button
