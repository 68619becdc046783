"""Works out the viewport, and the hovering or focusing, that the changed lines ask for."""

import re
from collections.abc import Iterable, Sequence

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.syntax.tokens import Rule
from behaviordiff.config.settings import Viewport
from behaviordiff.model.coverage import AddedViewport
from behaviordiff.model.steps.scenario import Extras

SMALLEST, LARGEST = 200, 4000
MOST_PROPERTIES = 30
_PROPERTY = re.compile(r"-?[a-z][a-z-]+(?=:)")
_UNREAD_PSEUDO = re.compile(r"::(?!before|after|placeholder|v-|deep|part|slotted|-moz|-ms)[a-z-]+")
_LENGTH = r"([\d.]*\d)(px|r?em)"


def viewport_for(media: Iterable[str], usual: Viewport) -> AddedViewport | None:
    """The nearest to the usual viewport in which these nested media queries hold. None if that is the usual one."""
    query = " and ".join(one.partition(",")[0] for one in media).lower()
    width, height = (_size(query, axis, size) for axis, size in (("width", usual.width), ("height", usual.height)))
    if re.search(r"orientation: ?portrait", query):
        height = max(height, width + 1)
    scheme = re.search(r"prefers-color-scheme: ?(dark|light)", query)
    return _viewport(usual, width, height, scheme[1] if scheme else usual.color_scheme, query)


def viewports_between(file: ChangedFile, usual: Viewport) -> list[AddedViewport]:
    """Where a breakpoint has moved, the sides differ only between its old and its new place."""
    old, new = (
        {
            pixels
            for one in tokens
            if one.text.startswith("@media")
            for pixels in _lengths(one.text.partition(" in ")[0])
        }
        for tokens in (file.removed, file.changed)
    )
    pairs = zip(sorted(old - new), sorted(new - old), strict=False)
    found = (_viewport(usual, round(sum(pair) / 2), usual.height, usual.color_scheme, "") for pair in pairs)
    return [viewport for viewport in found if viewport]


def queries_in_code(file: ChangedFile) -> list[str]:
    """The media queries that a script holds as strings, as for `matchMedia`."""
    return list(
        dict.fromkeys(one.text[1:-1] for one in file.tokens if re.match(r'"\((m(in|ax)-|prefers-|width)', one.text))
    )


def extras_for(files: Sequence[ChangedFile]) -> Extras:
    rules = [(file, one.proof) for file in files for one in file.changed if isinstance(one.proof, Rule)]

    def holders(state: str) -> list[str]:
        found = ((file, re.match(rf"(.*?[^\s>+~(]):{state}", one)) for file, rule in rules for one in rule.selectors)
        return list(dict.fromkeys(_as_built(match[1], file) for file, match in found if match))

    changed = [one for file in files for one in (*file.changed, *file.removed)]
    declared = [name[0] for one in changed if isinstance(one.proof, Rule) and (name := _PROPERTY.match(one.text))]
    pseudos = [name for _, rule in rules for one in rule.selectors for name in _UNREAD_PSEUDO.findall(one)]
    return Extras(
        styles=bool(rules),
        properties=list(dict.fromkeys(pseudos + declared))[:MOST_PROPERTIES],
        hover=holders("hover"),
        focus=holders("focus"),
    )


def _as_built(selector: str, file: ChangedFile) -> str:
    """A CSS module's classes get a hash around their names."""
    return re.sub(r"\.([\w-]+)", r'[class*="\1"]', selector) if ".module." in file.path else selector


def _viewport(usual: Viewport, width: int, height: int, scheme: str, query: str) -> AddedViewport | None:
    prints, still = (
        bool(re.search(r"(?<!not )\bprint\b", query)),
        bool(re.search(r"reduced-motion(: ?reduce)?\)", query)),
    )
    width, height = (min(LARGEST, max(SMALLEST, size)) for size in (width, height))
    size = f"{width}px" if height == usual.height else f"{width}×{height}px"
    words = [size] * ((width, height) != (usual.width, usual.height)) + [scheme] * (scheme != usual.color_scheme)
    name = " ".join(words + ["print"] * prints + ["reduced motion"] * still)
    values = {"name": name, "width": width, "height": height, "color_scheme": scheme}
    values = usual.model_dump(by_alias=False) | values
    return AddedViewport.model_validate(values | {"prints": prints, "reduced_motion": still}) if name else None


def _size(query: str, axis: str, usual: int) -> int:
    lows = rf"min-{axis}: ?{_LENGTH}", rf"\b{axis} ?>=? ?{_LENGTH}", rf"{_LENGTH} ?<=? ?{axis}"
    highs = rf"max-{axis}: ?{_LENGTH}", rf"\b{axis} ?<=? ?{_LENGTH}", rf"{_LENGTH} ?>=? ?{axis}"
    low = max((pixels for pattern in lows for pixels in _lengths(query, pattern)), default=0)
    high = min((pixels for pattern in highs for pixels in _lengths(query, pattern)), default=LARGEST)
    if low < usual < high:
        return usual
    return round((low + high) / 2 if low and high < LARGEST else low + 1 if low else high - 1)


def _lengths(text: str, pattern: str = _LENGTH) -> list[float]:
    found = [(number, unit) for number, unit in re.findall(pattern, text) if number.count(".") < 2]
    return [float(number) * (1 if unit == "px" else 16) for number, unit in found]
