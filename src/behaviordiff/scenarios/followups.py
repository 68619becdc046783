"""What a step leaves undone: a timer that has not run, or a dialog that was turned down."""

from collections import Counter
from dataclasses import replace

from behaviordiff.model.steps.scenario import PageControls
from behaviordiff.scenarios.actions.base import Action, Move
from behaviordiff.scenarios.actions.waits import WAIT_MS, Wait

WAIT = Move(Wait(), "wait", usual=False)
MAX_WAITS_ALIKE = 3
"""Waiting is slow, and every card of a catalogue may show the same toast."""


class FollowUps:
    """Tracks the timers and dismissed dialogs that exploration has yet to come back to."""

    def __init__(self) -> None:
        self._owed: dict[tuple[str, str], Action] = {}
        """By reason and the move's family."""
        self._made: set[tuple[str, str]] = set()
        self._waits: Counter[str] = Counter()

    @property
    def skipped(self) -> set[tuple[str, str]]:
        """The follow-ups that were never made, each as a reason and the step that called for it."""
        return {(key[0], action.describe()) for key, action in self._owed.items() if key not in self._made}

    def note(self, move: Move, page_controls: PageControls) -> None:
        """Records the timers that a move started and the dialog that it opened."""
        if move.action.accepts:
            self._made.add(("dialog", move.family.removesuffix(" and accept")))
        elif page_controls.asked:
            self._owed.setdefault(("dialog", move.family), move.action)
        for delay in page_controls.delays:
            self._owed.setdefault(("timer" if delay <= WAIT_MS else "longTimer", move.family), move.action)

    def wait_after(self, move: Move, page_controls: PageControls) -> Move | None:
        """Returns a wait if the move started a short timer, once for each family of moves."""
        key, shape = ("timer", move.family), move.action.target.shape if move.action.target else move.family
        is_due = move is not WAIT and any(delay <= WAIT_MS for delay in page_controls.delays)
        if not is_due or key in self._made or self._waits[shape] >= MAX_WAITS_ALIKE:
            return None
        self._made.add(key)
        self._waits[shape] += 1
        return WAIT

    def with_accepting(self, moves: list[Move]) -> list[Move]:
        """Adds, for each move that is known to open a dialog, a copy that accepts it."""
        return moves + [
            replace(move, action=move.action.model_copy(update={"accepts": True}), family=f"{move.family} and accept")
            for move in moves
            if ("dialog", move.family) in self._owed
        ]
