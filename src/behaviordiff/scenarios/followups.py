"""What a step leaves undone: a timer that has not run, a dialog that was turned down, or an open file picker."""

from collections import Counter
from dataclasses import replace

from behaviordiff.model.steps.scenario import PageControls
from behaviordiff.scenarios.actions.base import Action, Move
from behaviordiff.scenarios.actions.uploading import Upload
from behaviordiff.scenarios.actions.waits import MAX_MOVE_MS, WAIT_MS, MoveClock, Wait
from behaviordiff.scenarios.suggestions import Suggestions
from behaviordiff.scenarios.values import MARKUP

WAIT = Move(Wait(), "wait", usual=False)
ODD_ANSWERS = (MARKUP, "", "42")
MAX_WAITS_ALIKE = 3
"""Waiting is slow, and every card of a catalogue may show the same toast."""


class FollowUps:
    """Tracks the timers and dismissed dialogs that exploration has yet to come back to."""

    def __init__(self) -> None:
        self._owed: dict[tuple[str, str], Action] = {}
        """By reason and the move's family."""
        self._made: set[tuple[str, str]] = set()
        self._prompting: set[str] = set()
        self._waits: Counter[str] = Counter()
        self._file_pickers: dict[str, str] = {}
        """By the family of the move that opens it, the types of file that a picker takes."""

    @property
    def skipped(self) -> set[tuple[str, str]]:
        """The follow-ups that were never made, each as a reason and the step that called for it."""
        return {(key[0], action.describe()) for key, action in self._owed.items() if key not in self._made}

    def note(self, move: Move, page_controls: PageControls) -> None:
        """Records the timers that a move started, and the dialog or file picker that it opened."""
        if move.action.accepts:
            self._made.add(("dialog", move.family.removesuffix(" and accept")))
        elif page_controls.asked:
            self._owed.setdefault(("dialog", move.family), move.action)
            if page_controls.asked == "prompt":
                self._prompting.add(move.family)
        for reason in _plan_waits(move, page_controls):
            self._owed.setdefault((reason, move.family), move.action)
        if any(delay > MAX_MOVE_MS for delay in page_controls.delays) and not move.action.only_waits:
            self._owed.setdefault(("days", move.family), move.action)
        if page_controls.file_picker is not None and move.action.use == "click":
            self._file_pickers[move.family] = page_controls.file_picker

    def wait_after(self, move: Move, page_controls: PageControls) -> Move | None:
        """Returns a wait for the timers that the move started, once for each family of moves."""
        shape = move.action.target.shape if move.action.target else move.family
        for reason, wait in _plan_waits(move, page_controls).items():
            if (reason, move.family) not in self._made and self._waits[shape] < MAX_WAITS_ALIKE:
                self._made.add((reason, move.family))
                self._waits[shape] += 1
                return wait
        return None

    def with_uploads(self, moves: list[Move], suggestions: Suggestions) -> list[Move]:
        """Adds, for each click that is known to open a file picker, the moves that choose a file there."""
        uploads: list[Move] = []
        for move in moves:
            if move.control and move.family in self._file_pickers:
                control = move.control.model_copy(update={"accept": self._file_pickers[move.family]})
                uploads += Upload.moves_on_control(control, suggestions)
        return moves + uploads

    def with_accepting(self, moves: list[Move]) -> list[Move]:
        """Adds a copy that accepts it for each move that is known to open a dialog, and odd answers for a prompt."""
        added = []
        for move in (one for one in moves if ("dialog", one.family) in self._owed):
            action = move.action.model_copy(update={"accepts": True})
            added.append(accepting := replace(move, action=action, family=f"{move.family} and accept"))
            for answer in ODD_ANSWERS if move.family in self._prompting else ():
                answering = action.model_copy(update={"answer": answer})
                added.append(replace(accepting, action=answering, variant=answer, usual=False))
        return moves + added


def _plan_waits(move: Move, page_controls: PageControls) -> dict[str, Move]:
    """Returns the waits that a move's timers call for, each by the reason under which it is listed if never made."""
    waits: dict[str, Move] = {}
    if move.action.only_waits:
        return waits
    if any(delay <= WAIT_MS for delay in page_controls.delays):
        waits["timer"] = WAIT
    if long_delays := MoveClock.select_reachable(page_controls.delays):
        waits["clock"] = MoveClock.move_past(min(long_delays))
    return waits
