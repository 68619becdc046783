"""What has been tried on a page, and how much a move would add to it."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations, takewhile

from behaviordiff.model.steps.scenario import Target
from behaviordiff.scenarios.moves import Move
from behaviordiff.scenarios.targets import kind_of

NEW_CONTROL, NEW_VALUE, NEW_HERE, NEW_PAIR, NEW_TRIPLES = 10.0, 5.0, 3.0, 2.5, 2.0
"""What a move gains: by its control, its value, its state, the move just before it, and any two moves before it."""


@dataclass
class PastMove:
    """A move that the current scenario has made, and the state that it was made in."""

    state: Hashable
    move: Move
    available: set[str]
    matters: bool = True
    noteworthy: bool = False
    counts: bool = False
    """Whether it changed the page and left its state as it was, as a counter does."""


class TriedMoves:
    """Remembers the moves that were tried on a page, and scores a move by how new it is."""

    def __init__(self) -> None:
        self.used: set[str] = set()
        """The kinds of control, as the same control in every row of a list counts once."""
        self.effects: Counter[str] = Counter()
        self.remembers = False
        """Whether the page has kept a state through a reload, which makes reloads worth their time."""
        self.new_rows: dict[Hashable, Target] = {}
        """The untried controls in rows that the app brought with it. Their data may take them down another path."""
        self._marks: set[Hashable] = set()
        self._tries: Counter[str] = Counter()
        self._siblings: Counter[str] = Counter()
        self._rows: Counter[str] = Counter()

    def note_rows(self, moves: list[Move]) -> None:
        for move in moves:
            if (row := move.row) and row not in self._marks and move.action.target and not move.doubtful:
                self.new_rows[row] = move.action.target

    def record(self, before: list[PastMove], state: Hashable, move: Move, changed: bool) -> None:
        self._marks.update([move.key, move.row, (state, move.key), *_triples(before, move)])
        self._marks.update(("pair", last.move.family, move.family) for last in before[-1:])
        self._tries[move.family] += 1
        self._rows[move.family] += self.new_rows.pop(move.row, None) is not None
        self.effects[move.family] += changed
        if target := move.action.target:
            self._siblings[target.shape] += kind_of(target) not in self.used
            self.used.add(kind_of(target))

    def gain(self, state: Hashable, move: Move) -> float:
        """Whatever came before it."""
        return self._novelty(state, move) * move.urgency

    def _novelty(self, state: Hashable, move: Move) -> float:
        if not self._tries[move.family] and move.usual:
            # The fiftieth card of a catalogue has less to teach than the first.
            siblings = self._siblings[move.action.target.shape] if move.action.target else 0
            return NEW_CONTROL * move.weight / (1 + max(0, siblings - 3) / 3)
        if move.doubtful and not self.effects[move.family]:
            return 0
        if move.key not in self._marks:
            return NEW_VALUE * (1 if move.doubtful else move.weight)
        here = NEW_HERE * self._repeat_weight(move) * ((state, move.key) not in self._marks)
        if self.new_rows and move.usual and move.row in self.new_rows:
            return max(here, NEW_VALUE * move.weight / (1 + self._rows[move.family] / 4))
        return here

    def gain_after(self, before: list[PastMove], state: Hashable, move: Move) -> float:
        """With the moves before it, since a page may hold what they did where it cannot be seen."""
        pair = sum(self.pair_gain(last.move, last.state != state, move) for last in before[-1:])
        triples = _triples(before, move)
        variety = NEW_TRIPLES * self._repeat_weight(move) * len(triples - self._marks) / max(1, len(triples))
        return self.gain(state, move) + pair + variety

    def pair_gain(self, first: Move, changed_state: bool, second: Move) -> float:
        if (second.loads and second.action.use != "reload") or ("pair", first.family, second.family) in self._marks:
            return 0
        # Escape is for closing what has just opened, and for taking back what has just been typed.
        if second.action.use == "escape" and changed_state and not first.action.then_enter:
            return NEW_CONTROL
        return NEW_PAIR * self._repeat_weight(second)

    def _repeat_weight(self, move: Move) -> float:
        """How much it is worth to make a known move in new circumstances."""
        tries, effects = self._tries[move.family], self.effects[move.family]
        if not move.usual or (move.doubtful and not effects):
            return 0
        if move.action.use == "reload":
            return 1.2 if self.remembers else 0.3
        # A move that does nothing on base may be the very one that a guard was holding back.
        return (1 if move.doubtful else move.weight) * max(0.5, effects / max(1, tries))


def matters(move: Move, changed: bool) -> bool:
    """False if it did nothing and was not expected to."""
    return changed or not (move.doubtful or move.action.use == "escape")


def since_load(trail: Sequence[PastMove]) -> list[PastMove]:
    """The steps that the page may still know of."""
    recent = takewhile(lambda taken: not taken.move.loads, reversed(trail))
    return [taken for taken in recent if taken.matters][::-1]


def _triples(before: list[PastMove], move: Move) -> set[Hashable]:
    families = [] if move.loads else [taken.move.family for taken in before]
    return {(*two, move.family) for two in combinations(families, 2)}
