"""What every action has: its record, and how it is offered, performed, worded and simplified."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from behaviordiff.model.record import Record
from behaviordiff.model.steps.scenario import PROMPT_ANSWER, Control, Fault, FieldRules, PageControls, Target
from behaviordiff.scenarios.suggestions import Suggestions
from behaviordiff.scenarios.targets import kind_of, without_numbers
from behaviordiff.scenarios.wording import label, locator, quote

GUESS_WEIGHT, LINK_WEIGHT = 0.6, 0.4
MAX_PULL_BONUS = 25
NEAR_PULL = 0.4
"""A control with less pull than this has no part in the changed lines."""
FAR_ENTRY_URGENCY, LEADS_AWAY_URGENCY = 0.5, 0.2

Point = tuple[float, float]


class PageInput(Protocol):
    """What an action can do to a page. The mouse and the finger go to `point`, which is on the action's control."""

    point: Point
    destination: Point
    """A point on the action's second control, if it has one."""

    async def click(self, *, double: bool = False, button: str = "left") -> None: ...
    async def tap(self) -> None: ...
    async def hover(self) -> None: ...
    async def drag(self, to: Point) -> None: ...
    async def turn_wheel(self, at: Point, pixels: int) -> None: ...
    async def press_key(self, key: str) -> None: ...
    async def type_text(self, text: str, *, then_enter: bool) -> None: ...
    async def click_and_choose(self, name: str, mime_type: str, data: bytes) -> None: ...
    async def resize(self, width: int, height: int) -> None: ...
    async def call_on_control(self, function: str, argument: object = None) -> Any: ...
    async def evaluate(self, expression: str) -> Any: ...
    async def wait_for_timers(self, within_ms: int) -> None: ...
    async def move_clock(self, ms: int) -> None: ...
    async def run_retries(self) -> None: ...
    def set_fault(self, fault: Fault) -> None: ...


class Action(Record):
    """One step of a scenario. A direct subclass acts on the whole page, and a `ControlAction` on one control."""

    use: str
    """The tag that it is stored under. Each subclass gives its own as the default."""
    target: Target | None = None
    accepts: bool = False
    """Whether a dialog that it opens is accepted rather than dismissed."""
    answer: str = PROMPT_ANSWER
    """What a prompt is then answered with."""

    words: ClassVar[str]
    """What a witness says. `{control}` stands for the control's label."""
    call: ClassVar[str]
    """The Playwright call that does the same in a flow, without the `page` or the locator that it is called on."""
    weight: ClassVar[float] = 0
    """What trying it is worth beside a click on a button, which has 1. With 0, the explorer never picks it."""
    loads_page: ClassVar[bool] = False
    only_waits: ClassVar[bool] = False
    may_do_nothing: ClassVar[bool] = False
    """Whether the explorer gives it up if it does nothing."""
    needs_mouse: ClassVar[bool] = False
    """Whether it is left out on a touch screen."""

    @classmethod
    def is_possible(cls, page: PageControls) -> bool:
        return True

    @classmethod
    def moves_on_page(cls, page: PageControls, suggestions: Suggestions) -> Iterator["Move"]:
        """Yields the moves of this type that need no control."""
        if cls.weight and not issubclass(cls, ControlAction) and cls.is_possible(page):
            action = cls.model_validate({})
            yield Move(action, action.family, weight=cls.weight, doubtful=cls.may_do_nothing)

    async def perform(self, page: PageInput) -> None:
        """Does it, and waits only for the page's own handlers. The player then lets the page settle."""
        raise NotImplementedError

    def describe(self) -> str:
        """Returns the step as a witness words it, such as `Click button "Pay"`."""
        if self.accepts and self.answer != PROMPT_ANSWER:
            return f"{self.phrase()} and answer {quote(self.answer)}"
        return f"{self.phrase()} and accept the dialog" if self.accepts else self.phrase()

    def phrase(self) -> str:
        """Returns the words of `describe`, without the answer to a dialog."""
        return self.words.format(control=label(self.target)) if self.target else self.words

    def playwright_calls(self) -> list[str]:
        return [f"{locator(self.target) if self.target else 'page'}.{self.call}"]

    def simplify(self) -> Iterator["Action"]:
        """Yields what the shrinker may try in its place, the simplest first."""
        if self.accepts:
            yield self.model_copy(update={"accepts": False, "answer": PROMPT_ANSWER})
        if self.answer != PROMPT_ANSWER:
            yield self.model_copy(update={"answer": PROMPT_ANSWER})

    def complexity(self) -> tuple[int, int]:
        """Counts its options and its typed characters, which the shrinker minimizes in that order."""
        return self.accepts + (self.answer != PROMPT_ANSWER), 0

    def with_targets(self, first: Target, second: Target | None = None) -> "Action":
        """Returns the same action on the controls as they were found again."""
        return self.model_copy(update={"target": first})

    def on_touch_screen(self) -> "Action":
        """Returns the same action as a finger does it."""
        return self

    @property
    def uses(self) -> tuple[str, ...]:
        """The tags of which its control must have one."""
        return (self.use,)

    @property
    def is_for_pr_alone(self) -> bool:
        """Whether it would mean nothing on the base, though it needs no control."""
        return False

    @property
    def second_target(self) -> Target | None:
        """The control that it ends on, if it uses two."""
        return None

    @property
    def family(self) -> str:
        """A key that is equal for the same type of action on the same kind of control, whatever the row or value."""
        return f"{self.use} {kind_of(self.target)}" if self.target else self.use


class ControlAction(Action):
    """An action on one control. It is offered on the controls that have its tag among their `uses`."""

    target: Target

    weight = 1.0
    listeners: ClassVar[tuple[str, ...]] = ()
    """An element that listens for one of these events, or has one of these React props, gets the tag."""
    selector: ClassVar[str] = ""
    """An element that matches this gets the tag too. Native controls get theirs in capture/actions/js/uses.js."""

    @classmethod
    def moves_on_control(cls, control: Control, suggestions: Suggestions) -> Iterator["Move"]:
        """Yields the moves of this type on a control."""
        action = cls.model_validate({"target": control.target})
        guessed = action.use in control.guesses
        weight = GUESS_WEIGHT if guessed else LINK_WEIGHT if control.leaves else cls.weight
        # "Heading 1" and "Heading 2" are one kind of control, and may yet do different things.
        name = control.target.name
        place = control.target.selector if control.target.role and without_numbers(name) != name else ""
        variant = control.checked, control.target.nth > 0, control.query, control.icon, place
        yield Move(action, action.family, variant, weight, doubtful=guessed or cls.may_do_nothing, control=control)


class FieldAction(ControlAction):
    """An action that puts a value into a field."""

    value: str = ""


Scenario = tuple[Action, ...]


def list_typed(actions: Iterable[Action]) -> list[str]:
    """Returns the values that these actions put into fields."""
    return [action.value for action in actions if isinstance(action, FieldAction)]


def last_action(scenario: Scenario) -> Action:
    """Returns the action that caused the end of a scenario. A wait after it only lets its effect show."""
    return next((action for action in reversed(scenario) if not action.only_waits), scenario[-1])


@dataclass(frozen=True)
class Move:
    """An action that the explorer could take next, and what it is ranked by."""

    action: Action
    family: str
    """Shared by moves that run the same code of the app, as far as can be told from outside."""
    variant: Hashable = None
    weight: float = 1.0
    usual: bool = True
    """False for a value that is worth one try, but is unlikely to lead to another state."""
    doubtful: bool = False
    """Whether it is given up if it does nothing."""
    control: Control | None = None
    seen_pull: float = 0
    """How near to the changed lines it was seen to come, up to 1."""
    openness: float | None = None
    """How much of the code that it runs is in branches that nothing has taken, up to 1. None if that is not known."""

    @property
    def key(self) -> Hashable:
        return self.family, self.variant

    @property
    def entry(self) -> FieldRules | None:
        """The rules of the field that it fills, if it fills one."""
        return self.control.entry if self.control and isinstance(self.action, FieldAction) else None

    @property
    def fills(self) -> bool:
        """Whether it is part of filling in a form."""
        return bool(self.entry or (self.control and self.control.is_required))

    @property
    def sends(self) -> bool:
        """Whether it types and then presses Enter."""
        return bool(getattr(self.action, "then_enter", False))

    @property
    def urgency(self) -> float:
        """The factor by which it is preferred for being near the changed lines."""
        if self.pull is None:
            return 1
        # Far from the lines, opening something is worth more than typing.
        if self.is_far and (self.entry or self.doubtful or self.action.use == "enter"):
            return FAR_ENTRY_URGENCY if self.usual else FAR_ENTRY_URGENCY / 5
        return 1 + MAX_PULL_BONUS * self.pull**3 if self.pull >= 0 else LEADS_AWAY_URGENCY

    @property
    def is_far(self) -> bool:
        """Whether the search is after changed lines, and its control has no part in them."""
        return self.control is not None and self.pull is not None and self.pull < NEAR_PULL

    @property
    def pull(self) -> float | None:
        """As `Control.pull`, with what the move was seen to run."""
        if not self.control:
            return self.seen_pull or None
        guessed = self.control.pull
        return max(guessed, self.seen_pull) if guessed is not None and self.seen_pull else guessed

    @property
    def selector(self) -> str:
        return self.control.target.selector if self.control else ""

    @property
    def row(self) -> Hashable:
        """A key for its control's row in a list. Rows that differ only in their numbers share one."""
        target = self.action.target
        return ("row", kind_of(target), without_numbers(target.row)) if target and target.alike > 1 else None

    @property
    def loads(self) -> bool:
        """Whether it loads a page, which is slow and forgets what came before."""
        return self.action.loads_page or bool(self.control and self.control.leaves)
