"""The actions that drag: onto another element, or by some distance. Both work for HTML's drags and for a script's."""

from collections import defaultdict
from collections.abc import Iterator

from behaviordiff.model.steps.scenario import Control, PageControls, Target
from behaviordiff.scenarios.actions.base import GUESS_WEIGHT, Action, ControlAction, Move, PageInput
from behaviordiff.scenarios.suggestions import Suggestions
from behaviordiff.scenarios.targets import kind_of
from behaviordiff.scenarios.wording import label, locator, tab_of

OFFSETS = ((60, 35), (-45, -25), (300, 0))
"""In pixels. The last goes past the end of most sliders and panels."""
MAX_ZONES = 3


class DragOnto(ControlAction):
    """Drags an item onto another of its list, or onto a place that takes drops."""

    use: str = "drop"
    onto: Target

    listeners = ("dragstart", "onDragStart")
    selector = "[draggable=true]:not(a, img), [aria-roledescription=sortable], [aria-roledescription=draggable]"
    needs_mouse = True

    @classmethod
    def moves_on_control(cls, control: Control, suggestions: Suggestions) -> Iterator[Move]:
        """Yields nothing, since it takes the whole page to know where a control can be dropped."""
        yield from ()

    @classmethod
    def moves_on_page(cls, page: PageControls, suggestions: Suggestions) -> Iterator[Move]:
        lists: dict[str, list[Control]] = defaultdict(list)
        for control in page.controls:
            if "drop" in control.uses:
                lists[control.target.shape].append(control)
        zones = [control for control in page.controls if control.takes_drop and "drop" not in control.uses]
        for items in lists.values():
            # Down by one, down to the end and up to the top, since each way has its own off-by-one.
            pairs = {"next": (0, 1), "last": (0, -1), "first": (-1, 0)} if len(items) > 1 else {}
            ways = {name: (items[start], items[end]) for name, (start, end) in pairs.items()}
            ways |= {f"{kind_of(zone.target)} {at}": (items[0], zone) for at, zone in enumerate(zones[-MAX_ZONES:])}
            for name, (item, place) in ways.items():
                action = cls(target=item.target, onto=place.target)
                yield Move(action, action.family, name, control=item)

    async def perform(self, page: PageInput) -> None:
        await page.drag(page.destination)

    def phrase(self) -> str:
        return f"Drag {label(self.target)} onto {label(self.onto)}"

    def playwright_calls(self) -> list[str]:
        return [f"{locator(self.target)}.dragTo({locator(self.onto)}, {{ steps: 5 }})"]

    def with_targets(self, first: Target, second: Target | None = None) -> Action:
        return self.model_copy(update={"target": first, "onto": second or self.onto})

    @property
    def second_target(self) -> Target:
        return self.onto


class DragBy(ControlAction):
    """Drags from a control by some distance: a slider, a handle, a shape, or a stroke on a canvas."""

    use: str = "drag"
    right: int
    down: int

    listeners = ("pointermove", "mousemove", "onPointerMove", "onMouseMove")
    selector = "[role=slider], [role=separator][tabindex]"
    needs_mouse = True

    @classmethod
    def moves_on_control(cls, control: Control, suggestions: Suggestions) -> Iterator[Move]:
        is_guess = "drag" in control.guesses
        for right, down in OFFSETS:
            action = cls(target=control.target, right=right, down=down)
            yield Move(
                action, action.family, right, GUESS_WEIGHT if is_guess else 1, doubtful=is_guess, control=control
            )

    async def perform(self, page: PageInput) -> None:
        await page.drag((page.point[0] + self.right, page.point[1] + self.down))

    def phrase(self) -> str:
        ways = [f"{abs(self.right)} px {'right' if self.right > 0 else 'left'}"]
        if self.down:
            ways.append(f"{abs(self.down)} px {'down' if self.down > 0 else 'up'}")
        return f"Drag {label(self.target)} {' and '.join(ways)}"

    def playwright_calls(self) -> list[str]:
        control, mouse = locator(self.target), f"{tab_of(self.target)}.mouse"
        end = f"box.x + box.width / 2 + {self.right}, box.y + box.height / 2 + {self.down}"
        move = f"{control}.boundingBox().then((box) => {mouse}.move({end}, {{ steps: 5 }}))"
        return [f"{control}.hover()", f"{mouse}.down()", move, f"{mouse}.up()"]
