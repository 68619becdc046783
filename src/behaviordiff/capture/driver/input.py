"""Sends real mouse, touch and key events to a page. Nothing is waited for but the page's own handlers."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error

from behaviordiff.capture.driver.visit import ANSWER_SECONDS, ScriptError, Visit

BUTTONS = {"left": 1, "right": 2, "middle": 4}
KEY_CODES = {"Enter": 13, "Backspace": 8}
DRAG_STEPS = 5
OFF_THE_PAGE = (-1, -1)

Point = tuple[float, float]
_Event = tuple[str, dict[str, object]]


async def move_mouse(visit: Visit, *points: Point) -> None:
    await _send(visit, [_mouse_event("mouseMoved", point) for point in points])


async def click(visit: Visit, point: Point, *, double: bool = False, button: str = "left") -> None:
    """Click, and take the mouse off the page: what slides under a resting mouse depends on the layout."""
    counts = (1, 2) if double else (1,)
    clicks = [
        _mouse_event(kind, point, count, button) for count in counts for kind in ("mousePressed", "mouseReleased")
    ]
    await visit.activity("clicking", True)
    await _send(visit, [*clicks, _mouse_event("mouseMoved", OFF_THE_PAGE)])
    # The click may have taken the document away.
    with suppress(Error, ScriptError):
        await visit.activity("clicking", False)


async def tap(visit: Visit, point: Point) -> None:
    # On a page that overflows, a phone shows only a part of the window, and a finger is placed within that part.
    left, top = (
        await visit.evaluate("[visualViewport.offsetLeft, visualViewport.offsetTop]") if visit.is_mobile else (0, 0)
    )
    touches = {"touchStart": [{"x": point[0] - left, "y": point[1] - top}], "touchEnd": []}.items()
    await _send(
        visit, [("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points}) for kind, points in touches]
    )


async def drag(visit: Visit, start: Point, end: Point) -> None:
    """Drag through Playwright, which takes over from the browser once one of HTML's own drags has begun."""
    mouse = visit.page.mouse
    async with asyncio.timeout(ANSWER_SECONDS):
        await mouse.move(*start)
        await mouse.down()
        await mouse.move(*end, steps=DRAG_STEPS)
        # A script may wait for a frame before it takes a place for the target, and then needs one more move there.
        await visit.evaluate("new Promise((done) => { requestAnimationFrame(done); setTimeout(done, 100); })")
        await mouse.move(*end)
        await mouse.up()
    await move_mouse(visit, OFF_THE_PAGE)


async def turn_wheel(visit: Visit, point: Point, pixels: int) -> None:
    method, event = _mouse_event("mouseWheel", point)
    await _send(visit, [(method, event | {"deltaX": 0, "deltaY": pixels}), _mouse_event("mouseMoved", OFF_THE_PAGE)])


async def press_key(visit: Visit, key: str) -> None:
    """Press a key or a shortcut, as Playwright names them."""
    await asyncio.wait_for(visit.page.keyboard.press(key), ANSWER_SECONDS)


async def type_text(visit: Visit, text: str, *, then_enter: bool = False) -> None:
    """Type over the selection in the focused field. An empty text deletes it."""
    await _send(visit, _typing_events(text) + (_key_events("Enter") if then_enter else []))


def _typing_events(text: str) -> list[_Event]:
    """Only the last character is a key press, which is enough for a page that listens for keys."""
    if not text:
        return _key_events("Backspace")
    pasted, last = (text[:-1], text[-1]) if text[-1].isascii() else (text, "")
    insert: _Event = ("Input.insertText", {"text": pasted})
    return ([insert] if pasted else []) + (_key_events(last) if last else [])


def _key_events(key: str) -> list[_Event]:
    code = KEY_CODES.get(key) or (ord(key.upper()) if key.isalnum() or key == " " else 0)
    text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
    event = {"key": key, "code": key if key in KEY_CODES else "", "windowsVirtualKeyCode": code}
    return [
        ("Input.dispatchKeyEvent", {"type": "keyDown", "text": text, **event}),
        ("Input.dispatchKeyEvent", {"type": "keyUp", **event}),
    ]


def _mouse_event(kind: str, point: Point, count: int = 0, button: str = "left") -> _Event:
    event = {"type": kind, "x": point[0], "y": point[1], "button": button if count else "none", "clickCount": count}
    return "Input.dispatchMouseEvent", {**event, "buttons": BUTTONS[button] if kind == "mousePressed" else 0}


async def _send(visit: Visit, events: list[_Event]) -> None:
    async with asyncio.timeout(ANSWER_SECONDS):
        for method, parameters in events:
            await visit.cdp.send(method, parameters)
