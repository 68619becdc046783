"""Guesses the type of a parameter that has none, from how the code uses it, its default and its name."""

import re
from collections.abc import Callable, Iterator

from behaviordiff.functions.inputs.examples import read_value, type_of
from behaviordiff.model.functions import Parameter, Type

MAX_DEPTH, MAX_FIELDS, MAX_HELPERS = 2, 20, 4
_METHODS = {
    "str": r"trim\w*|split\w*|to\w*Case|char(Code)?At|codePointAt|replace(All)?|match(All)?|(start|end)s[wW]ith"
    r"|substr(ing)?|pad(Start|End)|normalize|localeCompare|[lr]?strip|lower|upper|title|capitalize|casefold|encode"
    r"|r?partition|r?find|is(digit|alpha|alnum|space|upper|lower)|zfill|[lr]just|translate|remove(pre|suf)fix|rsplit",
    "number": r"toFixed|toPrecision|is_integer",
    "list": r"map|filter|forEach|push|reduce|some|every|sort|reverse|splice|shift|unshift|flat\w*|findIndex|join"
    r"|append|extend|insert|pop",
    "list str": r"length|slice|indexOf|lastIndexOf|includes|concat|at|index|count",
    "record": r"items|keys|values|setdefault|update|hasOwnProperty",
    "datetime": r"get(UTC)?(Time|FullYear|Month|Date|Day|Hours|Minutes)|toISOString|strftime|isoformat|weekday|tzinfo",
    "callback": r"call|apply|bind",
    "": r"get|copy|toString|valueOf|constructor|prototype|__\w+",
}
_USES = {
    "str": r"typeof @ ?[!=]==? ?.string|isinstance\(@, [^)]*\bstr\b|\.(exec|test|match|search|fullmatch|findall)\(@[,)]"
    r"""|\bre\.\w+\([^\n]*, @[,)]|(ord|encodeURIComponent|JSON\.parse|parseInt|parseFloat)\(@[,)]"""
    r"""|(?<!typeof )@ ?[!=]==? ?['"]|['"] ?\+ ?@|@ ?\+=? ?['"]""",
    "number": r"typeof @ ?[!=]==? ?.number|isinstance\(@, [^)]*\b(int|float)\b|@ ?([-*/%<>]|\+ ?\d|[!=]==? ?-?\d)"
    r"|(?<![=-])([-/%<>]|[\w)] ?\*)=? ?@(?![.\[(])"
    r"|([mM]ath\.\w+|range|round|abs|divmod|isFinite|isNaN|isInteger|repeat)\(([^()]*, ?)?@[,)]",
    "list": r"\bof @(?![.\[(])|\bfor [\w, ()]+ in @(?![.\[(])|isArray\(@|\[\.\.\.@|isinstance\(@, [^)]*\b(list|tuple)\b"
    r"|\b(sorted|sum|iter|enumerate|zip|list|set|tuple|reversed|any|all|join|from)\(@[,)]",
    "list str": r"\blen\(@\)|@\[(-?\d|[ijk]\b|\w*:)",
    "record": r"Object\.(keys|entries|values)\(@\)|\w in @\) ?[{\w]|isinstance\(@, [^)]*\b(dict|Mapping)\b|\*\*@",
    "callback": r"@\(|typeof @ ?[!=]==? ?.function|callable\(@\)",
    "bool": r"typeof @ ?[!=]==? ?.boolean",
    "datetime": r"@ instanceof Date",
}
_NAMES = {
    "int": r"[nijk]|\w*(count|size|length|index|limit|width|height|depth|offset|precision|digits)"
    r"|len|idx|start|stop|step",
    "number": r"[xy]|num(ber)?|min|max|low|high|amount|price|total|ttl|delay|wait|timeout|ms|seconds|rate|ratio",
    "str": r"s|str(ing)?|\w*(text|name|path|url|word|prefix|suffix|label|title|pattern)|msg|message|line|sep(arator)?",
    "callback": r"f|\w*(fn|func|function|callback|handler|listener)|cb|pred(icate)?|iteratee|comparator",
    "list": r"arr(ay)?|list|items|values|iterable|seq(uence)?|collection|args",
    "record": r"obj(ect)?|dict|mapping|data|opts|options|config|settings|params",
    "bool": r"(is|has|should|use|allow)(_|(?-i:[A-Z]))\w+|flag|strict|enabled",
    "datetime": r"\w*date|dt",
}
_MAY_BE_ABSENT = r"@ ?(\|\||\?\?|\?\.|&&|\? |[!=]==? ?(undefined|null|void))|typeof @ ?[!=]==? ?.undefined|if ?\(!?@\)"
_FIELD = r"""@\??\.(\w+)\b(?!\()|@(?:\[|\.get\(|\.pop\()['"](\w+)['"]"""


class Guesser:
    dot_reads_keys = False
    """Whether `a.b` reads a key of a plain record, as it does in JavaScript."""

    def __init__(self, definition_of: Callable[[str], str]) -> None:
        self._definition_of = definition_of

    def guess(self, parameter: Parameter, source: str, depth: int = 0) -> list[Type]:
        """Every type that something speaks for."""
        found = list(self._from_uses(re.escape(parameter.name), source, depth))
        if parameter.default.startswith("lambda") or "=>" in parameter.default:
            return [Type(kind="callback")]
        if (default := read_value(parameter.default)) and default.kind not in ("none", "undefined"):
            # An empty default says only that it is a collection.
            found = found if default.kind in ("object", "list") and found else [type_of(default)]
        return (
            found or _from_name(parameter.name) or ([Type(kind="bool")] if _is_tested(parameter.name, source) else [])
        )

    def parameters_in(self, source: str) -> list[Parameter]:
        """Reads a function's parameters from its source, in a language whose worker may not know them."""
        return []

    def _from_uses(self, name: str, source: str, depth: int) -> Iterator[Type]:
        members = {found[1] for found in _find_uses(r"@\??\.(\w+)", name, source)}
        kinds = [kind for kind, pattern in _USES.items() if _find_uses(pattern, name, source)]
        kinds += [kind for kind, pattern in _METHODS.items() if any(re.fullmatch(pattern, one) for one in members)]
        # That it has a length says nothing more of a string or of a list.
        kinds = [kind for kind in kinds if kind != "list str" or not {"list", "str"} & set(kinds)]
        for kind in dict.fromkeys(" ".join(kinds).split()):
            yield Type(kind=kind, of=[self._item(name, source, depth)] if kind == "list" else [])
        if depth >= MAX_DEPTH:
            return
        if fields := self._fields(name, source, depth):
            yield Type(kind="object", fields=fields)
        for helper, inner in list(self._handed_to(name, source))[:MAX_HELPERS]:
            yield from self._from_uses(re.escape(inner), helper, depth + 1)

    def _item(self, name: str, source: str, depth: int) -> Type:
        loops = (
            r"for \(?(?:const |let |var )?(\w+) (?:of|in) @|@\.reduce\(\(\w+, (\w+)|@\.(?!reduce)\w+\(\(?(\w+)[^=\n]*=>"
        )
        items = [
            *[next(filter(None, found.groups())) for found in _find_uses(loops, name, source)][:2],
            rf"{name}\[\w+\]",
        ]
        uses = (self._from_uses(item, source, depth + 1) for item in items if depth < MAX_DEPTH)
        return union([one for types in uses for one in types])

    def _fields(self, name: str, source: str, depth: int) -> list[Parameter]:
        reads = [found for found in _find_uses(_FIELD, name, source) if found[2] or self.dot_reads_keys]
        places = {found[1] or found[2]: re.escape(found[0]).replace("\0", name) + r"\]?" for found in reads}
        for found in _find_uses(r"\{([^{}]*)\} = @", name, source):
            places |= {field: field for field in re.findall(r"(?:^|,)\s*(\w+)", found[1])}
        fields = []
        for field, place in list(places.items())[:MAX_FIELDS]:
            if not any(re.fullmatch(pattern, field) for pattern in _METHODS.values()):
                types = list(self._from_uses(place, source, depth + 1)) or _from_name(field)
                optional = bool(re.search(r"opt|config|settings|^param", name) or may_be_absent(place, source))
                types = types or ([Type(kind="bool")] if _is_tested(field, source) else [])
                fields.append(Parameter(name=field, type=union(types), optional=optional or r"\.get" in place))
        return fields

    def _handed_to(self, name: str, source: str) -> Iterator[tuple[str, str]]:
        """The source of each helper that gets the value as it is, with what it is called there."""
        for found in _find_uses(r"\b(?<!def )(?<!function )(\w+)\(((?:[^(),]*, ?)*)@[,)]", name, source):
            helper = self._definition_of(found[1])
            if listed := re.search(r"\((?:\s*(?:self|cls),)?([^()]*)\)", helper):
                names = re.findall(r"(?:^|,)\s*(\w+)", listed[1])
                yield from ((helper, inner) for inner in names[found[2].count(",") :][:1])


def union(choices: list[Type]) -> Type:
    distinct = [one for index, one in enumerate(choices) if one not in choices[:index]]
    return Type(kind="union", of=distinct) if len(distinct) > 1 else next(iter(distinct), Type())


def _find_uses(pattern: str, name: str, source: str) -> list[re.Match[str]]:
    """`@` in the pattern stands for the name, which is itself a pattern."""
    mention = rf"(?<![\w$])(?<![\w)\]]\.){name}(?![\w$])"
    # Searching for a fixed mark keeps the number of compiled patterns small.
    marked = re.sub(mention, "\0", source)
    return list(re.finditer(pattern.replace("@", "\0"), marked)) if "\0" in marked else []


def may_be_absent(name: str, source: str) -> bool:
    """Whether the code allows for a value being left out. The name is a pattern."""
    return bool(_find_uses(_MAY_BE_ABSENT, name, source))


def _from_name(name: str) -> list[Type]:
    return [Type(kind=kind) for kind, pattern in _NAMES.items() if re.fullmatch(pattern, name, re.IGNORECASE)][:1]


def _is_tested(name: str, source: str) -> bool:
    return bool(re.search(rf"\bif \(?(!|not )?(\w+\.)?{re.escape(name)}(\)|:| else)|\b{re.escape(name)} \? ", source))
