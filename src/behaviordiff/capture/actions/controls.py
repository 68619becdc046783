"""Lists a page's controls, and uses them with real mouse and key events."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from playwright.async_api import Error

from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.visit import ANSWER_SECONDS, ScriptError, Visit
from behaviordiff.model.scenario import PICKED_TYPES, WAIT_MS, Action, PageControls

MOST_CONTROLS = 300
HELPERS = {"roleOf": "role", "usesOf": "uses", "hoverable": "hoverable", "reach": "reach"}
KEY_CODES = {"Enter": 13, "Escape": 27, "Backspace": 8}
OFF_THE_PAGE = (-1, -1)

Point = tuple[float, float]
Command = tuple[str, dict[str, object]]


async def survey(visit: Visit, selector: str | None) -> PageControls:
    config = visit.browser_side.config
    avoid = [*config.ignore.selectors, *(config.explore.avoid if config.explore else [])]
    options = json.dumps({"avoid": avoid, "selector": selector, "mostControls": MOST_CONTROLS})
    helpers = ",".join(f"{name}: ({scripts.source(file)})" for name, file in HELPERS.items())
    call = f"({scripts.source('controls')})({options}, {{listenersOf: getEventListeners, {helpers}}})"
    offer = PageControls.model_validate_json(await _in_page(visit, call))
    # Names and links reach the report, and must be the same on two origins.
    scrub = visit.scrubber.text
    controls = [
        control.model_copy(
            update={
                "href": visit.scrubber.url(visit.browser_side.server.origin + control.href) if control.href else "",
                "target": control.target.model_copy(
                    update={"name": scrub(control.target.name), "row": scrub(control.target.row)}
                ),
            }
        )
        for control in offer.controls
    ]
    skipped = [(reason, scrub(name)) for reason, name in offer.skipped]
    path = visit.scrubber.url(visit.browser_side.server.origin + offer.path)
    reach = {scrub(spot): reached for spot, reached in offer.reach.items()}
    return offer.model_copy(update={"controls": controls, "skipped": skipped, "path": path, "reach": reach})


async def aim(visit: Visit, index: int) -> Point | None:
    """Scroll to a control of the last survey. None if the mouse cannot reach it there either."""
    point = await _handle(visit, index, "aim")
    return (point[0], point[1]) if point else None


async def perform(visit: Visit, action: Action, index: int, point: Point) -> None:
    """`index` is the target's place in the last survey. Nothing is waited for but the page's own handlers."""
    match action.use:
        case "back" | "reload":
            # Playwright would wait for a commit, which a page that calls the navigation off never makes.
            await _in_page(visit, "history.back()" if action.use == "back" else "location.reload()")
        case "wait":
            # The settling after each step then waits for these timers, and no longer than they take.
            await visit.activity("wait", WAIT_MS)
            await visit.inspect("hasten", {"withinMs": WAIT_MS})
        case "escape":
            await _send(visit, _press("Escape"))
        case "enter":
            await _handle(visit, index, "focus")
            await _send(visit, _press("Enter"))
        case "hover":
            await _send(visit, [_mouse("mouseMoved", point)])
        case "click" | "toggle" | "dblclick":
            counts = (1, 2) if action.use == "dblclick" else (1,)
            clicks = [_mouse(kind, point, count) for count in counts for kind in ("mousePressed", "mouseReleased")]
            # What slides under a resting mouse depends on the layout, which the sides need not share.
            await _send(visit, [*clicks, _mouse("mouseMoved", OFF_THE_PAGE)])
        case "type" if action.target and action.target.input_type not in PICKED_TYPES:
            await _handle(visit, index, "clear")
            await _send(visit, _typing(action.value) + _press("Enter") * action.then_enter)
        case _:
            await _handle(visit, index, "set", action.value)


async def end_stale_hover(visit: Visit) -> None:
    """Chromium may leave :hover on an element that was hidden under the mouse, until the mouse passes over it again."""
    with suppress(Error, ScriptError):
        if point := await _in_page(visit, scripts.call("stale")):
            await _send(visit, [_mouse("mouseMoved", point), _mouse("mouseMoved", OFF_THE_PAGE)])


def _typing(text: str) -> list[Command]:
    """Only the last character is a key press, which is enough for a page that listens for keys."""
    if not text:
        return _press("Backspace")
    pasted, last = (text[:-1], text[-1]) if text[-1].isascii() else (text, "")
    insert: Command = ("Input.insertText", {"text": pasted})
    return [insert] * bool(pasted) + (_press(last) if last else [])


def _press(key: str) -> list[Command]:
    code = KEY_CODES.get(key) or (ord(key.upper()) if key.isalnum() or key == " " else 0)
    text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
    event = {"key": key, "code": key if key in KEY_CODES else "", "windowsVirtualKeyCode": code}
    return [
        ("Input.dispatchKeyEvent", {"type": "keyDown", "text": text, **event}),
        ("Input.dispatchKeyEvent", {"type": "keyUp", **event}),
    ]


def _mouse(kind: str, point: Point, count: int = 0) -> Command:
    event = {"type": kind, "x": point[0], "y": point[1], "button": "left" if count else "none", "clickCount": count}
    return "Input.dispatchMouseEvent", {**event, "buttons": int(kind == "mousePressed")}


async def _send(visit: Visit, commands: list[Command]) -> None:
    async with asyncio.timeout(ANSWER_SECONDS):
        for method, parameters in commands:
            await visit.cdp.send(method, parameters)


async def _handle(visit: Visit, index: int, task: str, value: str = "") -> Any:
    return await _in_page(visit, scripts.call("handle", {"index": index, "task": task, "value": value}))


async def _in_page(visit: Visit, expression: str) -> Any:
    parameters = {"expression": expression, "returnByValue": True, "includeCommandLineAPI": True, "userGesture": True}
    async with asyncio.timeout(ANSWER_SECONDS):
        reply = await visit.cdp.send("Runtime.evaluate", parameters)
    if thrown := reply.get("exceptionDetails"):
        raise ScriptError(thrown.get("exception", {}).get("description", thrown["text"]).splitlines()[0])
    return reply["result"].get("value")
