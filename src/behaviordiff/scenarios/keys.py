"""Guesses from code and from a page's hints which keys are worth pressing. Keys are named as Playwright names them."""

import re
from functools import lru_cache

ARROWS = ("ArrowDown", "ArrowUp", "ArrowRight", "ArrowLeft")
_NAMED = (
    *ARROWS,
    "Enter",
    "Escape",
    "Tab",
    "Space",
    "Backspace",
    "Delete",
    "Home",
    "End",
    "PageUp",
    "PageDown",
    "Insert",
)
_SPELLINGS = {
    **{name.lower(): name for name in (*_NAMED, *(f"F{number}" for number in range(1, 13)))},
    **{name.removeprefix("Arrow").lower(): name for name in ARROWS},
    **dict(zip("↓↑→←", ARROWS, strict=True)),
    " ": "Space",
    "esc": "Escape",
    "del": "Delete",
    "return": "Enter",
    "slash": "/",
}
_KEY_CODES = {
    8: "Backspace", 9: "Tab", 13: "Enter", 27: "Escape", 32: "Space", 33: "PageUp", 34: "PageDown", 35: "End",
    36: "Home", 37: "ArrowLeft", 38: "ArrowUp", 39: "ArrowRight", 40: "ArrowDown", 45: "Insert", 46: "Delete", 188: ",",
    190: ".", 191: "/",
}  # fmt: skip
_MODIFIERS = {
    "ctrl": "Control", "control": "Control", "mod": "Control", "meta": "Meta", "cmd": "Meta", "command": "Meta",
    "⌘": "Meta", "alt": "Alt", "option": "Alt", "shift": "Shift",
}  # fmt: skip
_MODIFIER = "|".join(_MODIFIERS)
_SHORTCUT = re.compile(rf"(?<![\w.-])((?:(?:{_MODIFIER}) ?[+_-] ?|⌘ ?)+)(\w+|[/?,.\[\]])(?![\w(-])", re.IGNORECASE)
_VUE_MODIFIERS = re.compile(r"@key(?:down|up)((?:\.[\w-]+)+)")
_LITERAL = r"""(?:["'`]([^"'`]{1,10})["'`]|\b(\d{1,3})\b)"""
_PROPERTY = r"\b(?:key|code|keyCode|which)\b(?:\.to\w+Case\(\))?"
_COMPARISONS = (
    re.compile(rf"{_PROPERTY}\s*[!=]==?\s*{_LITERAL}"),
    re.compile(rf"{_LITERAL}\s*[!=]==?\s*(?:\w+\.)?{_PROPERTY}"),
    re.compile(r"""["'`](Arrow\w+|Page(?:Up|Down)|Backspace)()["'`]"""),
    # As in a table of shortcuts.
    re.compile(r"""\b(?:key|code): ?["'`](Key[A-Z]|Tab|Enter|Delete|Insert|Space|F\d+)["'`]|\bkeyCode: ?(\d{1,3})\b"""),
)
_SWITCH, _CASE = re.compile(rf"switch\s*\([\w.]*{_PROPERTY}\)"), re.compile(rf"\bcase\s*{_LITERAL}\s*:")
_CONSTANT = re.compile(r"""\b([A-Za-z_]\w{0,40})["']? ?[:=] {0,20}(\d{1,3})\b""")
_COMPARED_NAME = re.compile(r"(\b(?:keyCode|which) ?[!=]==? ?|\bcase )(?:\w{1,40}\.){0,2}([A-Za-z_]\w*)")
_HELD = re.compile(r"(?<![!\w.])(?:\w+\.)?(ctrl|meta|alt|shift)Key\b(?!: ?(?:false|!1))")
_NEGATION = re.compile(r"!\s*(?=(?:\w+\.)?(?:ctrl|meta|alt|shift)Key\b)")
_CONTEXT_CHARACTERS = 60


@lru_cache(maxsize=1000)
def find_keys(code: str) -> tuple[str, ...]:
    """Returns the keys that this code compares an event with, and the shortcuts that it spells out."""
    keys, code = [*find_shortcuts(code)], _with_constants_filled_in(code)
    for pattern in (*_COMPARISONS, _CASE) if _SWITCH.search(code) else _COMPARISONS:
        for found in pattern.finditer(code):
            key = _name_key(found[1]) if found[1] else _name_key_code(int(found[2]))
            held = _HELD.findall(_condition_around(code, found))
            keys.append(_join(held, key))
            if not held and len(key) == 1 and "ctrl" in _HELD.findall(code):
                # An outer `if` may ask for the modifier.
                keys.append(_join(["ctrl"], key))
    return tuple(key for key in dict.fromkeys(keys) if key)


def find_edge_keys(line: str) -> tuple[str, ...]:
    """Returns the keys that one line of code accepts, and the same keys with the modifiers that it rules out."""
    return tuple(dict.fromkeys([*find_keys(line), *find_keys(_NEGATION.sub("", line))]))


def find_shortcuts(text: str) -> list[str]:
    """Returns the shortcuts that a text spells out, such as `Ctrl + K`, `mod+s` or Vue's `@keydown.ctrl.k`."""
    keys = [
        _join(re.findall(_MODIFIER, held.lower().replace("command", "cmd")), _name_key(key))
        for held, key in _SHORTCUT.findall(text)
    ]
    for words in (found.split(".") for found in _VUE_MODIFIERS.findall(text)):
        keys += [_join([word for word in words if word in _MODIFIERS], _name_key(word)) for word in words]
    return [key for key in dict.fromkeys(keys) if key]


def _with_constants_filled_in(code: str) -> str:
    """Returns the code with the number in place of a name such as `ENTER_KEY` or `keys.left` that it compares with."""
    numbers = dict(_CONSTANT.findall(code))
    return _COMPARED_NAME.sub(lambda found: f"{found[1]}{numbers.get(found[2], found[2])}", code)


def _condition_around(code: str, found: re.Match[str]) -> str:
    """Returns the code on both sides of a match, as far as it may belong to the same condition."""
    before = code[max(0, found.start() - _CONTEXT_CHARACTERS) : found.start()]
    after = code[found.end() : found.end() + _CONTEXT_CHARACTERS]
    end = r"[;{}]" if re.match(r"\w+:", found[0]) else r"[;{},]"
    return re.split(end, before)[-1] + " " + re.split(end, after)[0]


def _name_key(word: str) -> str:
    """Returns Playwright's name for a key, or an empty string if the word names none."""
    word = re.sub(r"^(Key|Digit)(?=.$)", "", word)
    if word.lower() in _SPELLINGS:
        return _SPELLINGS[word.lower()]
    return word.lower() if re.fullmatch(r"[!-*,-~]", word) else ""


def _name_key_code(code: int) -> str:
    return chr(code).lower() if 48 <= code <= 57 or 65 <= code <= 90 else _KEY_CODES.get(code, "")


def _join(modifiers: list[str], key: str) -> str:
    held = dict.fromkeys(_MODIFIERS[modifier] for modifier in modifiers)
    if "Control" in held:
        # Code that takes both means either.
        held.pop("Meta", None)
    return "+".join([*held, key]) if key else ""
