"""Lists the functions of a script or a component, with the names that each is called by and branches on."""

import re
from dataclasses import dataclass
from functools import cache

from tree_sitter import Node, Query, QueryCursor

from behaviordiff.changes.kinds import SCRIPTS
from behaviordiff.changes.syntax.scripts import FUNCTIONS, WITH_JSX, parse_utf16

NAME = re.compile(r"[A-Za-z_$][\w$]{2,}")
_OUTSIDE_SCRIPTS = re.compile(r"(?:\A|</script>).*?(?:<script\b[^>]*>|\Z)", re.DOTALL | re.IGNORECASE)
_CONSTRUCTOR = "constructor".encode("utf-16-le")
_NAME_FIELDS = {"variable_declarator": "name", "assignment_expression": "left", "pair": "key"}


@dataclass(frozen=True)
class SourceFunction:
    """Lines count from 1."""

    name: str
    """Empty for a callback that has none."""
    first: int
    last: int


@dataclass(frozen=True)
class Outline:
    functions: list[SourceFunction]
    """In the order in which they begin."""
    conditions: list[tuple[int, list[str]]]
    """The line of each, with the names in it."""

    def list_around(self, line: int) -> list[SourceFunction]:
        """Lists the functions that hold this line, the innermost first."""
        return [one for one in reversed(self.functions) if one.first <= line <= one.last]


def outline_script(path: str, source: str) -> Outline:
    if not path.endswith(SCRIPTS):
        source = _OUTSIDE_SCRIPTS.sub(lambda found: ";" + "\n" * found[0].count("\n"), source)
    captures = QueryCursor(_make_query()).captures(parse_utf16(source, jsx=True))
    functions, conditions = (
        sorted(captures.get(name, []), key=lambda node: node.start_byte) for name in ("function", "condition")
    )
    encoded = source.encode("utf-16-le", errors="replace")

    def list_names(node: Node | None) -> list[str]:
        text = encoded[node.start_byte : node.end_byte].decode("utf-16-le", errors="replace") if node else ""
        return NAME.findall(text)

    return Outline(
        [
            SourceFunction("".join(list_names(_find_name(one))[-1:]), one.start_point[0] + 1, one.end_point[0] + 1)
            for one in functions
        ],
        [(one.start_point[0] + 1, list_names(one)) for one in conditions],
    )


def _find_name(function: Node) -> Node | None:
    """Finds a function's own name, or that of the variable or property which is given it."""
    name, holder = function.child_by_field_name("name"), function.parent
    if name and name.text == _CONSTRUCTOR and holder and holder.parent:
        return holder.parent.child_by_field_name("name")
    # As in `const save = debounce(() => …)`.
    if holder and holder.type == "arguments" and holder.parent and holder.parent.parent:
        holder = holder.parent.parent if holder.parent.parent.type == "variable_declarator" else holder
    if holder and holder.type in _NAME_FIELDS:
        return holder.child_by_field_name(_NAME_FIELDS[holder.type])
    return name


@cache
def _make_query() -> Query:
    functions = " ".join(f"({kind})" for kind in sorted(FUNCTIONS))
    return Query(
        WITH_JSX,
        f"""[{functions}] @function
        (if_statement condition: (_) @condition)
        (ternary_expression condition: (_) @condition)
        (switch_statement value: (_) @condition)
        (jsx_expression (binary_expression left: (_) @condition operator: "&&"))""",
    )
