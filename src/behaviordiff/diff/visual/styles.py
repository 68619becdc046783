"""Finds the style changes that are causes, and drops those that follow from them."""

import re
from dataclasses import dataclass

from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.dom.tree import PSEUDOS, TEXT, Node
from behaviordiff.diff.noise.hashes import same_but_for_hashes, same_files
from behaviordiff.diff.noise.words import readable
from behaviordiff.model.findings.evidence import StyleValue

INHERITED = {
    "color", "visibility", "font-family", "font-size", "font-weight", "font-style", "letter-spacing",
    "word-spacing", "text-align", "text-transform", "text-indent", "text-shadow", "white-space", "list-style-type",
    "fill", "stroke", "stroke-width", "accent-color", "direction", "line-height", "cursor", "pointer-events",
    "user-select", "scrollbar-color",
}  # fmt: skip
_MOVES_ONLY = re.compile(
    r"display|position|float|box-sizing|(min-|max-)?(width|height)|margin.*|padding.*|top|right|bottom|left|flex.*|gap"
    r"|order|justify-content|align-.*|grid-.*|aspect-ratio|line-height|text-align|text-indent|white-space|vertical-align"
)
_NOT_IN_A_STILL = re.compile(
    r"cursor|pointer-events|user-select|resize|touch-action|caret-.*|(over)?scroll.*|transition-.*|animation-.*"
    r"|::(selection|-webkit-scrollbar[\w-]*)"
)
_MAY_INHERIT = re.compile(r"(font|text|list|caret|word|overflow-wrap|hyphens|tab-size|color-scheme|stroke|fill|::).*")
EDGES = ("top", "right", "bottom", "left")
_PIXELS = re.compile(r"-?[\d.]+(?=px)")
_COLOR = re.compile(r"rgb\((\d+), (\d+), (\d+)\)")

PropertyChange = tuple[str, str, str]
"""A property, with its value on the base and on the pull request."""


@dataclass(frozen=True)
class StyleChange:
    """An element on both sides, with the properties that changed on it."""

    base: Node
    pr: Node
    changes: tuple[PropertyChange, ...]

    @property
    def moves_only(self) -> bool:
        """Whether it can show in nothing but sizes and positions."""
        return all(_MOVES_ONLY.fullmatch(name) for name, _, _ in self.changes)

    @property
    def shows_only_in_use(self) -> bool:
        """Whether a visitor meets it, though no screenshot does."""
        return self.pr.shown and all(_NOT_IN_A_STILL.fullmatch(name) for name, _, _ in self.changes)

    @property
    def values(self) -> tuple[StyleValue, ...]:
        """The changes as a reader is shown them."""
        folded = _folded(self.changes)
        return tuple(
            StyleValue(name=name, before=_short(before), after=_short(after)) for name, before, after in folded
        )


def find_restyles(trees: TreePair) -> list[StyleChange]:
    base, pr, partner = trees.base.tree, trees.pr.tree, trees.matching.partner
    old_numbers = {style: str(number) for number, style in enumerate(base.snapshot.styles)}
    on_base = {str(number): old_numbers.get(style, "") for number, style in enumerate(pr.snapshot.styles)}
    parts = ("style", *PSEUDOS)
    found = []
    for node in pr.nodes:
        if node.tag == TEXT or not (twin := partner.get(node)) or not (pr.style(node) and base.style(twin)):
            continue
        if [on_base.get(node.facts.get(part, "")) for part in parts] == [twin.facts.get(part) for part in parts]:
            continue
        if changes := tuple(change for part in parts for change in _own_changes(trees, twin, node, part)):
            found.append(StyleChange(twin, node, changes))
    return found


def _own_changes(trees: TreePair, base: Node, pr: Node, part: str) -> list[PropertyChange]:
    old, new = trees.base.tree.style(base, part), trees.pr.tree.style(pr, part)
    unstable = base.unstable | pr.unstable
    if old == new or "presence" in unstable:
        return []
    prefix = "" if part == "style" else f"::{part} "
    if not old or not new:
        gone = [(prefix + "content", old.get("content", "none"), new.get("content", "none"))]
        return [] if "style:content" in unstable or part == "placeholder" else gone
    if prefix:
        above = trees.base.tree.style(base), trees.pr.tree.style(pr)
    elif pr.parent and trees.matching.partner.get(pr.parent) is base.parent:
        above = trees.base.tree.style(base.parent), trees.pr.tree.style(pr.parent)
    else:
        above = {}, {}
    roots = trees.base.tree.style(trees.base.tree.root), trees.pr.tree.style(trees.pr.tree.root)
    durations = old.get("animation-duration"), new.get("animation-duration")
    changes = []
    for name, before in old.items():
        after = new.get(name, before)
        if before == after or f"style:{name}" in unstable or same_files(*map(trees.noise.canonical, (before, after))):
            continue
        inherits = name in INHERITED or _MAY_INHERIT.fullmatch(name)
        inherited = inherits and (above[0].get(name), above[1].get(name)) == (before, after)
        from_color = name != "color" and before.replace(old["color"], new["color"]) == after
        fonts = [above if name == "font-size" else (old, new)] + ([roots] if pr.parent is not None else [])
        from_font = any(_scales_with(before, after, *pair) for pair in fonts)
        blockified = name == "display" and "none" not in (before, after) and above[0].get(name) != above[1].get(name)
        renamed = name in ("font-family", "animation-name") and same_but_for_hashes(before, after)
        # A pseudo-element's size is known only after layout, where its content or its element's size decides it.
        measured = bool(prefix) and name in ("width", "height") and _sized_by_others(base, pr, old, new)
        # An animation that takes a timer's place is compared by what it brings about.
        is_timer = name.startswith("animation-") and base.flagged("t") != pr.flagged("t") and "0s" in durations
        if not (inherited or from_color or from_font or blockified or renamed or measured or is_timer):
            changes.append((prefix + name, before, after))
    return changes


def _sized_by_others(base: Node, pr: Node, old: dict[str, str], new: dict[str, str]) -> bool:
    resized = base.facts.get("b", "").split()[2:] != pr.facts.get("b", "").split()[2:]
    return resized or old["content"] != new["content"]


def _scales_with(before: str, after: str, old: dict[str, str], new: dict[str, str]) -> bool:
    """Whether lengths changed in step with a font size, as those given in em or rem do."""
    sizes = [float(size) for style in (old, new) for size in _PIXELS.findall(style.get("font-size", ""))]
    if len(sizes) != 2 or sizes[0] in (0, sizes[1]) or _PIXELS.sub("", before) != _PIXELS.sub("", after):
        return False
    pairs = zip(_PIXELS.findall(before), _PIXELS.findall(after), strict=True)
    return all(abs(float(a) * sizes[1] / sizes[0] - float(b)) < 0.05 for a, b in pairs)


def _folded(changes: tuple[PropertyChange, ...]) -> list[PropertyChange]:
    """With the four edges of a border, margin or padding as one, and a line's colour alone if only that changed."""
    values = {name: (before, after) for name, before, after in changes}
    folded: dict[str, tuple[str, str]] = {}
    for name, (before, after) in values.items():
        family = name.rpartition("-")[0]
        edges = [values.get(f"{family}-{edge}") for edge in EDGES]
        if all(edge == (before, after) for edge in edges):
            name = family
        if re.search(r"(border(-(top|right|bottom|left))?|outline)$", name) and _COLOR.sub("", before) == _COLOR.sub(
            "", after
        ):
            colors = [color[0] for value in (before, after) if (color := _COLOR.search(value))]
            name, (before, after) = f"{name}-color", colors
        folded[name] = (before, after)
    return [(name, before, after) for name, (before, after) in folded.items()]


def _short(value: str) -> str:
    value = _COLOR.sub(lambda color: "#{:02x}{:02x}{:02x}".format(*map(int, color.groups())), value)
    value = re.sub(r'url\("(?!data:)[^"]*/([^"/]+)"\)', r"url(\1)", value.replace("rgba(0, 0, 0, 0)", "transparent"))
    return readable(value, 60)
