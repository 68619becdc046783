"""Reads Python, leaving out comments, docstrings and annotations."""

import ast
import io
import tokenize
import warnings
from collections.abc import Iterator
from types import CodeType

from behaviordiff.changes.syntax.tokens import Code, Text, Token

_MINOR = {*"()[]{},:;", "else", "try", "finally", "->"}
_KINDS = (tokenize.NAME, tokenize.NUMBER, tokenize.STRING, tokenize.OP)


def python_tokens(text: Text) -> list[Token]:
    """A token's proof has the span of the line that speaks for it, since Python reports whole lines.

    Raises SyntaxError for what is not Python.
    """
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text.value)
        running = set(_running_lines(compile(tree, "", "exec")))

    def offset(line: int, column: int) -> int:
        return text.starts[line - 1] + len(text.lines[line - 1].encode()[:column].decode(errors="ignore"))

    erased = bytearray(len(text.value) + 1)
    for node in _erased(tree):
        start, end = offset(node.lineno, node.col_offset), offset(node.end_lineno or 0, node.end_col_offset or 0)
        erased[start:end] = b"\1" * (end - start)
    statements: dict[int, int] = {}
    for one in ast.walk(tree):
        if isinstance(one, ast.stmt):
            lines = range(one.lineno, (one.end_lineno or 0) + 1)
            statements |= dict.fromkeys(lines, next((line for line in lines if line in running), 0))
    tokens = []
    for kind, word, (line, column), _, _ in tokenize.generate_tokens(io.StringIO(text.value).readline):
        proving = line if line in running else statements.get(line)
        if kind in _KINDS and proving and not erased[start := text.starts[line - 1] + column]:
            spelling = f'"{word[1:-1]}"' if word[0] == "'" else word
            span = text.starts[proving - 1], text.starts[proving - 1] + len(text.lines[proving - 1])
            tokens += [Token(spelling, start, Code((span,)), word in _MINOR)] * (word not in (":", "->", ","))
    return tokens


def _running_lines(code: CodeType) -> Iterator[int]:
    yield from (line for _, _, line in code.co_lines() if line)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _running_lines(inner)


def _erased(tree: ast.AST) -> Iterator[ast.expr | ast.stmt]:
    for node in ast.walk(tree):
        match node:
            case ast.Expr(ast.Constant()):
                yield node
            case ast.If(test) if ast.unparse(test).endswith(("TYPE_CHECKING", "__name__ == '__main__'")):
                yield from node.body
        yield from filter(None, [getattr(node, "annotation", None), getattr(node, "returns", None)])
