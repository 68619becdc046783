"""Lists a page's controls, and uses them with real mouse and key events."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import Error

from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.input import OFF_THE_PAGE, Point, click, move_mouse, press_key, tap, type_text
from behaviordiff.capture.driver.settle import settle
from behaviordiff.capture.driver.visit import ScriptError, Visit
from behaviordiff.model.steps.scenario import PICKED_TYPES, RETRIES_MS, WAIT_MS, Action, FieldRules, PageControls
from behaviordiff.safety.words import SIGN_OUT

MOST_CONTROLS = 300
MOST_RETRIES = 5
HELPERS = {
    "roleOf": "role",
    "usesOf": "uses",
    "hoverable": "hoverable",
    "reach": "reach",
    "codeOf": "code",
    "askedOf": "asked",
    "story": "story",
}


async def list_controls(visit: Visit, selector: str | None) -> PageControls:
    config = visit.browser_side.config
    avoid = [*config.ignore.selectors, *(config.explore.avoid if config.explore else [])]
    extras = visit.browser_side.extras.model_dump() | {"withCode": bool(visit.browser_side.meter)}
    options = json.dumps(
        {"avoid": avoid, "selector": selector, "mostControls": MOST_CONTROLS, "signOut": SIGN_OUT.pattern, **extras}
    )
    helpers = ",".join(f"{name}: ({scripts.source(file)})" for name, file in HELPERS.items())
    call = f"({scripts.source('controls')})({options}, {{listenersOf: getEventListeners, {helpers}}})"
    listed = PageControls.model_validate_json(await visit.evaluate_in_page(call))
    # Names and links reach the report, and must be the same on two origins.
    scrub = visit.scrubber.text
    controls = [
        control.model_copy(
            update={
                "href": visit.scrubber.url(visit.browser_side.server.origin + control.href) if control.href else "",
                "entry": control.entry and _without_secrets(control.entry, scrub),
                "target": control.target.model_copy(
                    update={"name": scrub(control.target.name), "row": scrub(control.target.row)}
                ),
            }
        )
        for control in listed.controls
    ]
    skipped = [(reason, scrub(name)) for reason, name in listed.skipped]
    path = visit.scrubber.url(visit.browser_side.server.origin + listed.path)
    reach = {scrub(spot): reached for spot, reached in listed.reach.items()}
    return listed.model_copy(update={"controls": controls, "skipped": skipped, "path": path, "reach": reach})


async def aim(visit: Visit, index: int) -> Point | None:
    """Scroll to a control of the last listing. None if the mouse cannot reach it there either."""
    point = await _handle(visit, index, "aim")
    return (point[0], point[1]) if point else None


async def perform(visit: Visit, action: Action, index: int, point: Point) -> None:
    """`index` is the target's place in the last listing. Nothing is waited for but the page's own handlers."""
    match action.use:
        case "retries":
            await _run_retries(visit)
        case "back" | "reload" | "fault":
            visit.api.fault = action.fault or visit.api.fault
            # Playwright would wait for a commit, which a page that calls the navigation off never makes.
            await visit.evaluate_in_page("history.back()" if action.use == "back" else "location.reload()")
        case "wait":
            # The settling after each step then waits for these timers, and no longer than they take.
            await visit.activity("wait", WAIT_MS)
            visit.release_slow_answers()
            await visit.inspect("hasten", {"withinMs": WAIT_MS})
        case "escape":
            await press_key(visit, "Escape")
        case "enter":
            await _handle(visit, index, "focus")
            await press_key(visit, "Enter")
        case "focus":
            await _handle(visit, index, "tab")
        case "hover":
            await move_mouse(visit, point)
        case "click" | "toggle" if action.tap:
            await tap(visit, point)
        case "click" | "toggle" | "dblclick":
            await click(visit, point, double=action.use == "dblclick")
        case "type" if action.target and action.target.input_type not in PICKED_TYPES:
            await _handle(visit, index, "clear")
            await type_text(visit, action.value, then_enter=action.then_enter)
        case _:
            await _handle(visit, index, "set", action.value)


async def late_timers(visit: Visit, fire: bool) -> int:
    """Counts the timers that are too long to wait for, and with `fire` runs them now."""
    await visit.activity("freeze")
    await visit.begin(visit.horizon_ms)
    return int(await visit.activity("late", {"withinMs": RETRIES_MS, "fire": fire}) or 0)


async def _run_retries(visit: Visit) -> None:
    """It ends once the page changes, since the timers that follow would take an error message away."""
    options = {"selector": None, "ignore": visit.browser_side.config.ignore.selectors}
    lines = await visit.inspect("lines", options)
    for _ in range(MOST_RETRIES):
        if not await late_timers(visit, fire=True):
            break
        await settle(visit, cap=5)
        if await visit.inspect("lines", options) != lines:
            break


async def end_stale_hover(visit: Visit) -> None:
    """Chromium may leave :hover on an element that was hidden under the mouse, until the mouse passes over it again."""
    with suppress(Error, ScriptError):
        if point := await visit.evaluate_in_page(scripts.call("stale")):
            await move_mouse(visit, point, OFF_THE_PAGE)


def _without_secrets(entry: FieldRules, scrub: Callable[[str], str]) -> FieldRules:
    """What is typed reaches the report."""
    return entry.model_copy(update={"asks_for": [text for text in entry.asks_for if scrub(text) == text]})


async def _handle(visit: Visit, index: int, task: str, value: str = "") -> Any:
    return await visit.evaluate_in_page(scripts.call("handle", {"index": index, "task": task, "value": value}))
