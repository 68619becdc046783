"""Lists a page's controls, and uses them with real mouse and key events."""

import asyncio
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from playwright.async_api import Error
from playwright.async_api import TimeoutError as PlaywrightTimeoutError

from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.input import (
    OFF_THE_PAGE,
    Point,
    click,
    drag,
    move_mouse,
    press_key,
    tap,
    turn_wheel,
    type_text,
)
from behaviordiff.capture.driver.settle import settle
from behaviordiff.capture.driver.visit import ANSWER_SECONDS, ScriptError, Visit
from behaviordiff.model.icons import name_icon
from behaviordiff.model.steps.scenario import Control, Fault, FieldRules, PageControls, Target
from behaviordiff.redaction.names import SECRET_NAME, is_secret
from behaviordiff.safety.words import SIGN_OUT
from behaviordiff.scenarios.actions.table import control_actions
from behaviordiff.scenarios.actions.waits import RETRIES_MS

MAX_CONTROLS = 300
MAX_COPIED_CHARACTERS = 5000
MAX_RETRIES = 5
PICKER_MS = 3000
LISTED = 'window[Symbol.for("behaviordiff.controls")]'
"""Where js/controls.js keeps its last listing."""
HELPERS = {
    "roleOf": "role",
    "usesOf": "uses",
    "findHoverable": "hoverable",
    "listenersOf": "listeners",
    "pointOn": "reach",
    "codeOf": "code",
    "wordsAskedBy": "asked",
    "examplesFor": "examples",
    "keyListenersOf": "keys",
    "findVueOwners": "vue",
    "findOpeners": "openers",
    "story": "story",
}


async def list_controls(visit: Visit, selector: str | None, is_popup: bool = False) -> PageControls:
    """Lists the controls within `selector`. Their names and links are scrubbed, since they reach the report."""
    side, scrubber = visit.browser_side, visit.scrubber
    options = side.extras.model_dump() | {
        "avoid": [*side.config.ignore.selectors, *(side.config.explore.avoid if side.config.explore else [])],
        "sought": side.extras.sought,
        "soughtTexts": side.extras.sought_texts,
        "selector": selector,
        "maxControls": MAX_CONTROLS,
        "signOut": SIGN_OUT.pattern,
        "withCode": bool(side.meter),
        "useByListener": {name: use for use, kind in control_actions().items() for name in kind.listeners},
        "selectorByUse": {use: kind.selector for use, kind in control_actions().items() if kind.selector},
    }
    call = f"({scripts.source('controls')})({json.dumps(options)}, {_spell_helpers()})"
    listed = PageControls.model_validate_json(await visit.evaluate_in_page(call))
    scrubbed = {
        "controls": [_scrub_control(control, visit, is_popup) for control in listed.controls],
        "skipped": [(reason, scrubber.text(name)) for reason, name in listed.skipped],
        "path": scrubber.url(side.server.origin + listed.path),
        "is_popup": is_popup,
        "reach": {scrubber.text(spot): reached for spot, reached in listed.reach.items()},
    }
    return listed.model_copy(update=scrubbed)


@cache
def _spell_helpers() -> str:
    return "{" + ",".join(f"{name}: ({scripts.source(file)})" for name, file in HELPERS.items()) + "}"


async def adopt_elements(visit: Visit, targets: list[Target]) -> list[int | None]:
    """Adds to the last listing the elements that are these controls on the other side, and returns their indexes.

    The index is -1 for an element that cannot be used, and None if the page has no such element.
    """
    wanted = json.dumps([target.model_dump() for target in targets])
    indexes: list[int | None] = await visit.evaluate_in_page(f"{wanted}.map((one) => {LISTED}?.adopt(one) ?? null)")
    return indexes


def _scrub_control(control: Control, visit: Visit, is_popup: bool) -> Control:
    scrub, target, entry = visit.scrubber.text, control.target, control.entry
    if entry:
        shown = {"asks_for": entry.asks_for, "examples": entry.examples}
        entry = entry.model_copy(update={name: [one for one in shown[name] if scrub(one) == one] for name in shown})
        if _may_copy(control, entry, visit):
            entry = entry.model_copy(update={"may_copy_value": True})
    target = target.model_copy(update={"name": scrub(target.name), "row": scrub(target.row), "in_popup": is_popup})
    if control.icon_clues is not None:
        icon = name_icon([(attribute, scrub(value)) for attribute, value in control.icon_clues])
        target = target.model_copy(update={"icon": icon[:60], "beside": scrub(target.beside)})
    href = control.href and visit.scrubber.url(visit.browser_side.server.origin + control.href)
    return control.model_copy(update={"href": href, "entry": entry, "target": target, "icon_clues": None})


def _may_copy(control: Control, entry: FieldRules, visit: Visit) -> bool:
    """Whether a field's value is one that any visitor sees, and nothing about it speaks of a secret."""
    value, label = entry.value, control.target.name
    if not value or len(value) > MAX_COPIED_CHARACTERS or visit.browser_side.session.storage:
        return False
    names = [control.target.input_type, *entry.hint.split(), *label.split(), label.replace(" ", "_")]
    if any(is_secret(name, value) for name in names if name) or re.search(SECRET_NAME, value, re.IGNORECASE):
        return False
    return visit.scrubber.text(value) == value


@dataclass
class ControlInput:
    """The `PageInput` that actions are performed through, for the control at `index` in the last listing."""

    visit: Visit
    index: int
    point: Point = (0, 0)
    destination: Point = (0, 0)

    async def click(self, *, double: bool = False, button: str = "left") -> None:
        await click(self.visit, self.point, double=double, button=button)

    async def click_and_choose(self, name: str, mime_type: str, data: bytes) -> None:
        """Clicks, and chooses this file if that opens a file picker."""
        with suppress(PlaywrightTimeoutError):
            async with self.visit.page.expect_file_chooser(timeout=PICKER_MS) as opening:
                await self.click()
            await (await opening.value).set_files({"name": name, "mimeType": mime_type, "buffer": data})

    async def drag(self, to: Point) -> None:
        await drag(self.visit, self.point, to)

    async def turn_wheel(self, at: Point, pixels: int) -> None:
        await turn_wheel(self.visit, at, pixels)

    async def resize(self, width: int, height: int) -> None:
        await asyncio.wait_for(self.visit.page.set_viewport_size({"width": width, "height": height}), ANSWER_SECONDS)

    async def move_clock(self, ms: int) -> None:
        await self.visit.activity("skip", ms)

    async def tap(self) -> None:
        await tap(self.visit, self.point)

    async def hover(self) -> None:
        await move_mouse(self.visit, self.point)

    async def press_key(self, key: str) -> None:
        await press_key(self.visit, key)
        if key.endswith("Tab"):
            # The next key would go to whatever Tab has reached.
            await self.evaluate(f"{LISTED}?.leaveIfBarred()")

    async def type_text(self, text: str, *, then_enter: bool) -> None:
        await type_text(self.visit, text, then_enter=then_enter)

    async def call_on_control(self, function: str, argument: object = None) -> Any:
        """Calls a JavaScript function with the element and the argument, unless the element is gone."""
        return await self.evaluate(f"{LISTED}?.call({self.index}, ({function}), {json.dumps(argument)})")

    async def locate(self, scrolls: bool) -> Point | None:
        """Returns where the mouse reaches the control, after scrolling to it if asked. None if it is covered there."""
        point = await self.call_on_control(f"{LISTED}.locate", scrolls)
        return (point[0], point[1]) if point else None

    async def evaluate(self, expression: str) -> Any:
        return await self.visit.evaluate_in_page(expression)

    async def wait_for_timers(self, within_ms: int) -> None:
        """Makes the settling after this step wait for the timers that are due so soon, and no longer than they take."""
        await self.visit.activity("wait", within_ms)
        self.visit.release_slow_answers()
        await self.visit.inspect("hasten", {"withinMs": within_ms})

    async def run_retries(self) -> None:
        """Runs late timers until the page's text changes. Any further ones would take an error message away."""
        options = {"selector": None, "ignore": self.visit.browser_side.config.ignore.selectors}
        lines = await self.visit.inspect("lines", options)
        for _ in range(MAX_RETRIES):
            if not await count_late_timers(self.visit, fire=True):
                break
            await settle(self.visit, cap=5)
            if await self.visit.inspect("lines", options) != lines:
                break

    def set_fault(self, fault: Fault) -> None:
        self.visit.api.fault = fault


async def count_late_timers(visit: Visit, fire: bool) -> int:
    """Counts the timers that are too long to wait for, and with `fire` runs them now."""
    await visit.activity("freeze")
    await visit.begin(visit.horizon_ms)
    return int(await visit.activity("late", {"withinMs": RETRIES_MS, "fire": fire}) or 0)


async def end_stale_hover(visit: Visit) -> None:
    """Moves the mouse over and off an element that Chromium left hovered because it was hidden under the mouse."""
    with suppress(Error, ScriptError):
        if point := await visit.evaluate_in_page(scripts.call("stale")):
            await move_mouse(visit, point, OFF_THE_PAGE)
