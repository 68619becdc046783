"""Works out the viewport, and the hovering or focusing, that the changed lines ask for."""

import re
from collections.abc import Iterable, Iterator, Sequence

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.syntax.tokens import Markup, Rule, Token
from behaviordiff.config.settings import Viewport
from behaviordiff.model.coverage import AddedViewport
from behaviordiff.model.steps.scenario import Extras

MIN_PIXELS, MAX_PIXELS = 200, 4000
MAX_PROPERTIES = 30
MAX_SOUGHT, MAX_SOUGHT_TEXTS, MIN_SOUGHT_TEXT, LINES_BEFORE = 300, 30, 8, 8
_MAY_BE_ID = re.compile(r"[A-Za-z][\w-]{3,39}", re.ASCII)
_PROPERTY = re.compile(r"-?[a-z][a-z-]+(?=:)")
_UNREAD_PSEUDO = re.compile(r"::(?!before|after|placeholder|v-|deep|part|slotted|-moz|-ms)[a-z-]+")
_LENGTH = r"([\d.]*\d)(px|r?em)"


def viewport_for(media: Iterable[str], usual: Viewport) -> AddedViewport | None:
    """Returns the viewport nearest to the usual one in which these nested queries hold, or None if they do in it."""
    query = " and ".join(one.partition(",")[0] for one in media).lower()
    width, height = (
        _size_that_matches(query, axis, size) for axis, size in (("width", usual.width), ("height", usual.height))
    )
    if re.search(r"orientation: ?portrait", query):
        height = max(height, width + 1)
    scheme = re.search(r"prefers-color-scheme: ?(dark|light)", query)
    return _vary_viewport(usual, width, height, scheme[1] if scheme else usual.color_scheme, query)


def viewports_between(file: ChangedFile, usual: Viewport) -> list[AddedViewport]:
    """Returns a viewport between the old and the new width of each moved breakpoint, as the sides differ only there."""
    old, new = _breakpoints(file.removed), _breakpoints(file.changed)
    pairs = zip(sorted(old - new), sorted(new - old), strict=False)
    found = (_vary_viewport(usual, round(sum(pair) / 2), usual.height, usual.color_scheme, "") for pair in pairs)
    return [viewport for viewport in found if viewport]


def queries_in_code(file: ChangedFile) -> list[str]:
    """Returns the media queries that a script holds as strings, as for `matchMedia`."""
    strings = (one.text for one in file.tokens if re.match(r'"\((m(in|ax)-|prefers-|width)', one.text))
    return list(dict.fromkeys(text[1:-1] for text in strings))


def extras_for(files: Sequence[ChangedFile]) -> Extras:
    """Returns the properties to read, and the elements to hover over and focus, so that the changed rules show."""
    rules = [(file, one.proof) for file in files for one in file.changed if isinstance(one.proof, Rule)]

    def selectors_before(state: str) -> list[str]:
        found = ((file, re.match(rf"(.*?[^\s>+~(]):{state}", one)) for file, rule in rules for one in rule.selectors)
        return list(dict.fromkeys(_as_built(match[1], file) for file, match in found if match))

    changed = [one for file in files for one in (*file.changed, *file.removed)]
    declared = [name[0] for one in changed if isinstance(one.proof, Rule) and (name := _PROPERTY.match(one.text))]
    pseudos = [name for _, rule in rules for one in rule.selectors for name in _UNREAD_PSEUDO.findall(one)]
    selectors = [_as_built(one, file) for file, rule in rules for one in rule.selectors]
    texts = [
        text for file in files for one in file.changed if isinstance(one.proof, Markup) for text in one.proof.texts
    ]
    return Extras(
        styles=bool(rules),
        properties=list(dict.fromkeys(pseudos + declared))[:MAX_PROPERTIES],
        hover=selectors_before("hover"),
        focus=selectors_before("focus"),
        sought=list(dict.fromkeys([*_list_ids_nearby(files), *selectors]))[:MAX_SOUGHT],
        sought_texts=list(dict.fromkeys(text for text in texts if len(text) >= MIN_SOUGHT_TEXT))[:MAX_SOUGHT_TEXTS],
    )


def _list_ids_nearby(files: Sequence[ChangedFile]) -> Iterator[str]:
    """Yields a selector for each word that may be an id, on the changed lines and a script's lines before them."""
    for file in files:
        for line in sorted(set(map(file.line_of, range(len(file.changed)))))[:MAX_SOUGHT]:
            first = max(0, line - (LINES_BEFORE if file.kind == "script" else 1))
            words = _MAY_BE_ID.findall(" ".join(file.text.lines[first:line])) if file.kind != "style" else ()
            yield from (f"#{word}" for word in words)


def _as_built(selector: str, file: ChangedFile) -> str:
    """Returns the selector as it matches in the build, where a CSS module's classes have a hash around them."""
    return re.sub(r"\.([\w-]+)", r'[class*="\1"]', selector) if ".module." in file.path else selector


def _vary_viewport(usual: Viewport, width: int, height: int, scheme: str, query: str) -> AddedViewport | None:
    """Returns the usual viewport with these settings, named for what differs. None if nothing does."""
    prints = bool(re.search(r"(?<!not )\bprint\b", query))
    reduced_motion = bool(re.search(r"reduced-motion(: ?reduce)?\)", query))
    width, height = (min(MAX_PIXELS, max(MIN_PIXELS, size)) for size in (width, height))
    size = f"{width}px" if height == usual.height else f"{width}×{height}px"
    differs = {size: (width, height) != (usual.width, usual.height), scheme: scheme != usual.color_scheme}
    differs |= {"print": prints, "reduced motion": reduced_motion}
    if not (name := " ".join(word for word in differs if differs[word])):
        return None
    values = usual.model_dump(by_alias=False) | {"name": name, "width": width, "height": height, "color_scheme": scheme}
    return AddedViewport.model_validate(values | {"prints": prints, "reduced_motion": reduced_motion})


def _breakpoints(tokens: Iterable[Token]) -> set[float]:
    queries = (token.text.partition(" in ")[0] for token in tokens if token.text.startswith("@media"))
    return {pixels for query in queries for pixels in _lengths(query)}


def _size_that_matches(query: str, axis: str, usual: int) -> int:
    lows = rf"min-{axis}: ?{_LENGTH}", rf"\b{axis} ?>=? ?{_LENGTH}", rf"{_LENGTH} ?<=? ?{axis}"
    highs = rf"max-{axis}: ?{_LENGTH}", rf"\b{axis} ?<=? ?{_LENGTH}", rf"{_LENGTH} ?>=? ?{axis}"
    low = max((pixels for pattern in lows for pixels in _lengths(query, pattern)), default=0)
    high = min((pixels for pattern in highs for pixels in _lengths(query, pattern)), default=MAX_PIXELS)
    if low < usual < high:
        return usual
    return round((low + high) / 2 if low and high < MAX_PIXELS else low + 1 if low else high - 1)


def _lengths(text: str, pattern: str = _LENGTH) -> list[float]:
    found = [(number, unit) for number, unit in re.findall(pattern, text) if number.count(".") < 2]
    return [float(number) * (1 if unit == "px" else 16) for number, unit in found]
