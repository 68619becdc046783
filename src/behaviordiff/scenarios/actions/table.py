"""The table of actions, through which they are offered and read back from a run folder."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from behaviordiff.scenarios.actions import (
    dragging,
    faults,
    fields,
    keyboard,
    mouse,
    navigation,
    uploading,
    waits,
    window,
)
from behaviordiff.scenarios.actions.base import Action, ControlAction
from behaviordiff.search.shrinker import Simplifier

ACTIONS: dict[str, type[Action]] = {
    "click": mouse.Click,
    "toggle": mouse.Toggle,
    "dblclick": mouse.DoubleClick,
    "hover": mouse.Hover,
    "type": fields.TypeText,
    "select": fields.Select,
    "focus": keyboard.Focus,
    "enter": keyboard.PressEnter,
    "escape": keyboard.PressEscape,
    "reload": navigation.Reload,
    "back": navigation.GoBack,
    "wait": waits.Wait,
    "retries": waits.WaitForRetries,
    "fault": faults.InjectFault,
    "rightclick": mouse.RightClick,
    "wheel": mouse.TurnWheel,
    "drop": dragging.DragOnto,
    "drag": dragging.DragBy,
    "upload": uploading.Upload,
    "paste": fields.Paste,
    "key": keyboard.PressKey,
    "shortcut": keyboard.PressShortcut,
    "scroll": window.ScrollPage,
    "resize": window.ResizeWindow,
    "clock": waits.MoveClock,
    "open": navigation.OpenPage,
}
"""By the tag in their `use`. Run folders and finding ids hold the tags, so a tag never changes.

The order is that of the moves on a page, so a new row goes last, or a seed would give other scenarios than before.
"""

SIMPLIFIER = Simplifier[Action](lambda action: action.simplify(), lambda action: action.complexity())


def control_actions() -> dict[str, type[ControlAction]]:
    return {use: kind for use, kind in ACTIONS.items() if issubclass(kind, ControlAction)}


def _read_action(stored: object) -> object:
    """Turns a stored action into the class that its tag names."""
    if not isinstance(stored, dict):
        return stored
    if (use := str(stored.get("use"))) not in ACTIONS:
        raise ValueError(f"use must be one of {', '.join(ACTIONS)}")
    return ACTIONS[use].model_validate(stored)


AnyAction = Annotated[SerializeAsAny[Action], BeforeValidator(_read_action)]
"""The type of a record's field that holds an action."""
