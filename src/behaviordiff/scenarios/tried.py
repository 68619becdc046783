"""What has been tried on a page, and how much a move would add to it."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations, takewhile

from behaviordiff.model.steps.scenario import Target
from behaviordiff.scenarios.actions.base import Move
from behaviordiff.scenarios.targets import kind_of
from behaviordiff.search import ranking


@dataclass
class PastMove:
    """A move that the current scenario has made, and the state that it was made in."""

    state: Hashable
    move: Move
    available: set[str]
    runs_change: bool = False
    is_near: bool = False
    """Whether it ran code that leads to the changed lines."""
    matters: bool = True
    noteworthy: bool = False
    sent_form: bool = False
    """Whether it sent a form that the page then took."""
    is_counter: bool = False
    """Whether it changed the page and left its state as it was, as a counter does."""


class TriedMoves:
    """Remembers the moves that were tried on a page, and scores a move by how new it is."""

    def __init__(self) -> None:
        self.used: set[str] = set()
        """The kinds of control, as the same control in every row of a list counts once."""
        self.effects: Counter[str] = Counter()
        self.survives_reload = False
        """Whether the page has kept a state through a reload, which makes reloads worth their time."""
        self.new_rows: dict[Hashable, Target] = {}
        """The untried controls in rows that the app brought with it. Their data may take them down another path."""
        self.barren: Counter[str] = Counter()
        """How often each family was chosen since it last ran new code. Empty where that is not measured."""
        self._marks: set[Hashable] = set()
        self._tries: Counter[str] = Counter()
        self._siblings: Counter[Hashable] = Counter()
        self._values: Counter[str] = Counter()
        """How often each kind of field was filled."""
        self._rows: Counter[str] = Counter()
        self._tries_after: Counter[str] = Counter()
        self._variants: Counter[str] = Counter()

    def note_rows(self, moves: list[Move]) -> None:
        """Remembers the untried controls in rows. To be called only before the scenario has typed rows of its own."""
        for move in moves:
            if (row := move.row) and row not in self._marks and move.action.target and not move.doubtful:
                self.new_rows[row] = move.action.target

    def record(self, before: list[PastMove], state: Hashable, move: Move, changed: bool, forms_sent: int) -> None:
        self._variants[move.family] += move.key not in self._marks
        self._marks.update(
            [
                move.key,
                move.row,
                (state, move.key),
                (min(forms_sent, ranking.MANY_FORMS), move.key),
                *_triples(before, move),
            ]
        )
        self._marks.update(("pair", last.move.family, move.family) for last in before[-1:])
        self._tries[move.family] += 1
        self._rows[move.family] += self.new_rows.pop(move.row, None) is not None
        self.effects[move.family] += changed
        if target := move.action.target:
            self._siblings[_sibling_key(move)] += kind_of(target) not in self.used
            self._values[kind_of(target)] += bool(move.entry)
            self.used.add(kind_of(target))

    def count_untried(self, moves: list[Move]) -> float:
        """Counts the families among these moves that were never tried, each by what trying it would gain."""
        untried = {move.family: move for move in moves if move.usual and not self._tries[move.family]}
        return sum(self.gain(None, move) for move in untried.values()) / ranking.NEW_CONTROL

    def gain(self, state: Hashable, move: Move) -> float:
        """Returns what the move would add in this state, whatever came before it."""
        return self._novelty(state, move) * move.urgency

    def _novelty(self, state: Hashable, move: Move) -> float:
        if not self._tries[move.family] and move.usual:
            siblings = self._siblings[_sibling_key(move)] if move.action.target else 0
            if siblings and _id_of(move) and move.action.target and kind_of(move.action.target) not in self.used:
                # It is a known control under another label, such as a translation.
                return ranking.NEW_VALUE * move.weight / siblings
            return (
                ranking.NEW_CONTROL * move.weight / (1 + max(0, siblings - ranking.FEW_SIBLINGS) / ranking.FEW_SIBLINGS)
            )
        if move.doubtful and not self.effects[move.family]:
            return 0
        if move.key not in self._marks:
            if move.entry and move.control:
                wear = self._values[kind_of(move.control.target)] / ranking.FEW_VALUES
            else:
                wear = max(0, self._variants[move.family] / ranking.FEW_ROWS - 1)
            return ranking.NEW_VALUE * (1 if move.doubtful else move.weight) * self._freshness(move) / (1 + wear)
        here = 0 if (state, move.key) in self._marks else ranking.NEW_HERE * self._repeat_weight(move)
        if self.new_rows and move.usual and move.row in self.new_rows:
            return max(here, ranking.NEW_VALUE * move.weight / (1 + self._rows[move.family] / ranking.FEW_ROWS))
        return here

    def gain_after(self, before: list[PastMove], state: Hashable, move: Move) -> float:
        """Returns what the move would add after these moves, since a page may keep their effects out of sight."""
        pair = sum(self.pair_gain(last.move, last.state != state, move) for last in before[-1:])
        triples = _triples(before, move)
        variety = ranking.NEW_TRIPLES * self._repeat_weight(move) * len(triples - self._marks) / max(1, len(triples))
        return self.gain(state, move) + pair + variety

    def gain_with_data(self, forms_sent: int, move: Move) -> float:
        """Returns what the move would add by being tried once more, now that the scenario has made data."""
        if (
            not forms_sent
            or not move.usual
            or move.fills
            or (min(forms_sent, ranking.MANY_FORMS), move.key) in self._marks
        ):
            return 0
        if move.doubtful and not self.effects[move.family]:
            return 0
        # Another page, or this one after a reload, shows whether the data was kept and how it is read.
        return ranking.NEW_WITH_DATA * (1 if move.loads else move.weight) * move.urgency * self._freshness(move)

    def gain_after_change(self, places_run: int, move: Move) -> float:
        """Returns what a near move would add now that the scenario has run so many changed places.

        They may differ only for a setting or a value that was so far tried without them.
        """
        if not places_run or move.pull is None or move.is_far or ("after", places_run, move.key) in self._marks:
            return 0
        return (
            ranking.NEW_AFTER_CHANGE
            * move.weight
            * move.urgency
            / (1 + self._tries_after[move.family] / ranking.FEW_VALUES)
        )

    def record_after_change(self, places_run: int, move: Move) -> None:
        if places_run:
            self._tries_after[move.family] += ("after", places_run, move.key) not in self._marks
            self._marks.add(("after", places_run, move.key))

    def pair_gain(self, first: Move, changed_state: bool, second: Move) -> float:
        """Returns what the second move would add by coming right after the first."""
        if (second.loads and second.action.use != "reload") or ("pair", first.family, second.family) in self._marks:
            return 0
        # Escape is for closing what has just opened, and for taking back what has just been typed.
        if second.action.use == "escape" and changed_state and not first.sends:
            return ranking.NEW_CONTROL
        return ranking.NEW_PAIR * self._repeat_weight(second)

    def _repeat_weight(self, move: Move) -> float:
        """Returns the weight of making a known move in new circumstances."""
        tries, effects = self._tries[move.family], self.effects[move.family]
        if not move.usual or (move.doubtful and not effects):
            return 0
        if move.action.use == "reload":
            return ranking.RELOAD_WITH_STORED_STATE if self.survives_reload else ranking.RELOAD
        effect = max(ranking.NO_EFFECT, effects / max(1, tries))
        return (1 if move.doubtful else move.weight) * effect * self._freshness(move)

    def _freshness(self, move: Move) -> float:
        """Returns what is left of a known move's worth, by its barren tries and the branches that are left."""
        openness = 1 if move.openness is None else move.openness
        patience = ranking.FEW_BARREN_TRIES * (1 + ranking.PATIENCE_IF_OPEN * (move.openness or 0))
        left = ranking.ALL_CODE_RAN + (1 - ranking.ALL_CODE_RAN) * openness if move.is_far else 1
        return max(ranking.MIN_FRESHNESS, left / (1 + self.barren[move.family] / patience))


def _id_of(move: Move) -> str:
    return move.action.target.shape.rpartition(" ")[2].partition("#")[2] if move.action.target else ""


def _sibling_key(move: Move) -> Hashable:
    """Returns a key that is equal for controls which run the same code, as the sliders of a mixer do."""
    if _id_of(move):
        return _id_of(move)
    # Every bound function has the same source.
    if move.control and any("[native code]" not in source for source in move.control.listeners):
        return move.control.target.role, tuple(move.control.listeners), tuple(move.control.owners[:3])
    return move.action.target and move.action.target.shape


def matters(move: Move, changed: bool) -> bool:
    """Whether the move changed the page, or is of a sort that is expected to."""
    return changed or not (move.doubtful or move.action.use == "escape")


def since_load(trail: Sequence[PastMove]) -> list[PastMove]:
    """Returns the steps since the last load that may have left something behind in the page."""
    recent = takewhile(lambda taken: not taken.move.loads, reversed(trail))
    return [taken for taken in recent if taken.matters][::-1]


def _triples(before: list[PastMove], move: Move) -> set[Hashable]:
    families = [] if move.loads else [taken.move.family for taken in before]
    return {(*two, move.family) for two in combinations(families, 2)}
