"""Writes a scenario out: as steps for a person, and as a function for the interactions file."""

import json
import re

from behaviordiff.config.settings import Page
from behaviordiff.model.steps.scenario import (
    PICKED_TYPES,
    PROMPT_ANSWER,
    RETRIES_MS,
    WAIT_MS,
    Action,
    FaultKind,
    Scenario,
    Target,
)

NOUNS = {
    "textbox": "text box", "searchbox": "search box", "spinbutton": "number field", "combobox": "drop-down",
    "radio": "radio button", "menuitem": "menu item", "listbox": "list box",
}  # fmt: skip
ON_THE_PAGE = {
    "escape": ("Press Escape", 'page.keyboard.press("Escape")'),
    "back": ("Go back", "page.goBack()"),
    "reload": ("Reload the page", "page.reload()"),
    "retries": ("Wait for the page's retries", f"page.waitForTimeout({RETRIES_MS})"),
    "wait": (f"Wait {WAIT_MS // 1000} seconds", f"page.waitForTimeout({WAIT_MS})"),
}
"""The words and the call for each step that has no control."""
FAULTS: dict[FaultKind, tuple[str, str]] = {
    "500": ("answers 500", 'route.fulfill({ status: 500, json: { message: "Internal Server Error" } })'),
    "401": ("answers 401", 'route.fulfill({ status: 401, json: { message: "Unauthorized" } })'),
    "dropped": ("loses its connection", 'route.abort("connectionreset")'),
    "slow": ("answers slowly", f"setTimeout(() => route.continue(), {WAIT_MS})"),
    "empty": (
        "answers with empty lists",
        "route.fetch().then(async (real) => route.fulfill({ response: real, "
        "json: JSON.parse(await real.text(), (_, value) => (Array.isArray(value) ? [] : value)) }))",
    ),
}
"""The words and the route handler for each fault."""
MOST_QUOTED = 60
RESERVED = {"case", "class", "default", "delete", "export", "import", "new", "package", "private", "public", "return"}
"""Words that a page may well be called, and a function may not."""


def in_words(action: Action) -> str:
    return _action_words(action) + " and press Enter" * action.then_enter + " and accept the dialog" * action.accepts


def _action_words(action: Action) -> str:
    if action.fault:
        return f"{action.fault.request} {FAULTS[action.fault.kind][0]}"
    if not action.target:
        return ON_THE_PAGE[action.use][0]
    control = label(action.target)
    match action.use:
        case "type" if action.target.input_type in PICKED_TYPES and action.value:
            return f"Set {control} to {action.value}"
        case "type":
            return f"Type {_quoted(action.value)} into {control}" if action.value else f"Clear {control}"
        case "select":
            return f"Select {_quoted(action.value)} in {control}"
        case "click" if action.tap:
            return f"Tap {control}"
        case _:
            verbs = {"dblclick": "Double-click", "hover": "Hover over", "enter": "Press Enter on"}
            return f"{verbs.get(action.use, action.use.title())} {control}"


def label(target: Target) -> str:
    """Such as `button "Remove" in "Boston fern"`."""
    last = target.shape.rpartition(" ")[2]
    noun = NOUNS.get(target.role, target.role) or last.partition(".")[0].partition("#")[0]
    hook = last.lstrip("abcdefghijklmnopqrstuvwxyz0123456789-")
    words = f"{noun} {_quoted(target.name)}" if target.name else f"{noun} {hook}".rstrip()
    if target.row:
        return f"{words} in {_quoted(target.row)}"
    return words + f" (number {target.nth + 1})" * bool(target.name and target.alike > 1)


def as_script(scenario: Scenario, page: Page) -> str:
    """A flow has its page's name, and starts with that page loaded."""
    first, *others = re.findall(r"[^\W_]+", page.name) or ["flow"]
    name = first + "".join(word.title() for word in others)
    name = "_" * (name in RESERVED or name[0].isdigit()) + name
    # A flow runs in every viewport.
    body = "  if (!(await page.evaluate(() => navigator.maxTouchPoints))) return;\n" * any(one.tap for one in scenario)
    for action in scenario:
        body += f'  page.once("dialog", (dialog) => dialog.accept("{PROMPT_ANSWER}"));\n' * action.accepts
        body += "".join(f"  await {call};\n" for call in _calls(action))
    return f"export async function {name}(page: Page) {{\n{body}}}"


def _calls(action: Action) -> list[str]:
    if fault := action.fault:
        method, url, *operation = fault.request.split(" ", 2)
        tests = [f"route.request().method() === {_literal(method)}"]
        tests += [f"route.request().postData()?.includes({_literal(name.strip('()'))})" for name in operation]
        matches = f"(url) => (url.origin + url.pathname).endsWith({_literal(url)})"
        handler = f"(route) => {' && '.join(tests)} ? {FAULTS[fault.kind][1]} : route.fallback()"
        return [f"page.route({matches}, {handler})", "page.reload()"]
    if not action.target:
        return [ON_THE_PAGE[action.use][1]]
    control, value = _locator(action.target), _literal(action.value)
    match action.use:
        case "type" if action.target.input_type in PICKED_TYPES or not action.value:
            calls = [f"{control}.fill({value})"]
        case "type":
            # Unlike `fill`, this sends the key events that a page may listen for.
            calls = [f"{control}.selectText()", f"page.keyboard.type({value})"]
        case "select":
            calls = [f"{control}.selectOption({{ label: {value} }})"]
        case "enter":
            calls = [f'{control}.press("Enter")']
        case _ if action.tap:
            calls = [f"{control}.tap()"]
        case _:
            calls = [f"{control}.{'click' if action.use == 'toggle' else action.use}()"]
    return calls + ['page.keyboard.press("Enter")'] * action.then_enter


def _locator(target: Target) -> str:
    if not target.role or not target.name or target.name.endswith("…"):
        return f"page.locator({_literal(target.selector)})"
    by_role = f"page.getByRole({_literal(target.role)}, {{ name: {_literal(target.name)}, exact: true }})"
    return by_role + f".nth({target.nth})" * (target.alike > 1)


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _quoted(text: str) -> str:
    if len(text) > MOST_QUOTED and not text.endswith("…"):
        return f'"{text[:20]}…" ({len(text)} characters)'
    # A comment shows a run of spaces as one, or as none.
    return f'"{text}"' if text == " ".join(text.split()) else f'"{text.replace(" ", "␣")}"'
