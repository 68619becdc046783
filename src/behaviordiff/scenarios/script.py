"""Writes a scenario as a function that can be pasted into the interactions file."""

import re

from behaviordiff.config.settings import Page
from behaviordiff.scenarios.actions.base import Scenario
from behaviordiff.scenarios.actions.mouse import Click
from behaviordiff.scenarios.wording import js_string

RESERVED = {"case", "class", "default", "delete", "export", "import", "new", "package", "private", "public", "return"}
"""Words that a page may well be called, and a function may not."""


def as_script(scenario: Scenario, page: Page) -> str:
    """Returns the source of a flow, which has its page's name and starts with that page loaded."""
    first, *others = re.findall(r"[^\W_]+", page.name) or ["flow"]
    name = first + "".join(word.title() for word in others)
    if name in RESERVED or name[0].isdigit():
        name = f"_{name}"
    lines = [f"export async function {name}(page: Page) {{"]
    if any(isinstance(action, Click) and action.tap for action in scenario):
        # A flow runs in every viewport, and only some have a touch screen.
        lines.append("  if (!(await page.evaluate(() => navigator.maxTouchPoints))) return;")
    for action in scenario:
        if action.accepts:
            lines.append(f'  page.once("dialog", (dialog) => dialog.accept({js_string(action.answer)}));')
        lines += [f"  await {call};" for call in action.playwright_calls()]
    return "\n".join([*lines, "}"])
