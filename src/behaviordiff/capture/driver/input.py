"""Sends real mouse, touch and key events to a page. Nothing is waited for but the page's own handlers."""

import asyncio

from behaviordiff.capture.driver.visit import ANSWER_SECONDS, Visit

KEY_CODES = {"Enter": 13, "Escape": 27, "Backspace": 8}
OFF_THE_PAGE = (-1, -1)

Point = tuple[float, float]
_Event = tuple[str, dict[str, object]]


async def move_mouse(visit: Visit, *points: Point) -> None:
    await _send(visit, [_mouse_event("mouseMoved", point) for point in points])


async def click(visit: Visit, point: Point, *, double: bool = False) -> None:
    """Click, and take the mouse off the page: what slides under a resting mouse depends on the layout."""
    counts = (1, 2) if double else (1,)
    clicks = [_mouse_event(kind, point, count) for count in counts for kind in ("mousePressed", "mouseReleased")]
    await _send(visit, [*clicks, _mouse_event("mouseMoved", OFF_THE_PAGE)])


async def tap(visit: Visit, point: Point) -> None:
    # On a page that overflows, a phone shows only a part of the window, and a finger is placed within that part.
    left, top = (
        await visit.evaluate("[visualViewport.offsetLeft, visualViewport.offsetTop]") if visit.is_mobile else (0, 0)
    )
    touches = {"touchStart": [{"x": point[0] - left, "y": point[1] - top}], "touchEnd": []}.items()
    await _send(
        visit, [("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points}) for kind, points in touches]
    )


async def press_key(visit: Visit, key: str) -> None:
    await _send(visit, _key_events(key))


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


def _mouse_event(kind: str, point: Point, count: int = 0) -> _Event:
    event = {"type": kind, "x": point[0], "y": point[1], "button": "left" if count else "none", "clickCount": count}
    return "Input.dispatchMouseEvent", {**event, "buttons": int(kind == "mousePressed")}


async def _send(visit: Visit, events: list[_Event]) -> None:
    async with asyncio.timeout(ANSWER_SECONDS):
        for method, parameters in events:
            await visit.cdp.send(method, parameters)
