"""Finds where a changed constant is used, since to run its declaration shows nothing of it."""

import re
from collections.abc import Iterator

from behaviordiff.changes.syntax.statements import Statement
from behaviordiff.changes.syntax.tokens import Code, Markup, Rule, Token, count_before

MAX_VALUES = 50
ENTRY_DEPTH = 4
_LABEL = re.compile(r'"[A-Z][a-z]+( \w+){0,5}"')


def find_uses(changed: list[Token], removed: list[Token], tokens: list[Token]) -> Iterator[Token]:
    """Yields a top-level variable's mentions in functions, its text on a page, and the readers of a CSS variable."""
    declared = [
        (token, token.proof.declares) for token in changed if isinstance(token.proof, Code) and token.proof.declares
    ]
    names, own = {name for _, name in declared}, set(changed)
    for token in tokens:
        if token.text in names and isinstance(token.proof, Code) and not token.proof.at_top and token not in own:
            yield token
    old_words = {word for token in removed for word in _split_string(token)}
    for token, _ in declared[:MAX_VALUES] if removed else ():
        if old_words and (fresh := [word for word in _split_string(token) if word not in old_words]):
            yield Token(token.text, token.start, Markup((max(fresh, key=len),)))
        elif label := _find_entry_label(token, tokens):
            yield Token(token.text, token.start, Markup((label,)))
    for token in changed[:MAX_VALUES]:
        if isinstance(token.proof, Rule) and (name := re.match(r"--[\w-]+(?=:)", token.text)):
            yield Token(name[0], token.start, Rule(reads=name[0]))


def find_server_uses(changed: list[Token], statements: list[Statement]) -> list[Token]:
    """Returns the uses of what only ran as its file was loaded: a call of the function, or an object of the class."""
    heads = {
        token.proof.spans[0]
        for token in changed
        if isinstance(token.proof, Code) and token.proof.at_top and token.proof.spans
    }
    uses = []
    for statement in (one for one in statements if one.head in heads):
        if statement.children and (first := statement.children[0]).function:
            uses.append(Token("", first.span[0], Code((first.head,))))
        elif statement.class_name:
            uses.append(Token("", statement.span[0], Code((), declares=statement.class_name)))
    return uses


def _find_entry_label(token: Token, tokens: list[Token]) -> str | None:
    """Finds the label of the entry around a token. A menu's entry shows only where its label is on the page."""
    for start, end in token.proof.spans[:ENTRY_DEPTH] if isinstance(token.proof, Code) else ():
        inside = tokens[count_before(tokens, start) : count_before(tokens, end)]
        if inside and inside[0].text == "{":
            return next((one.text[1:-1] for one in inside if _LABEL.fullmatch(one.text)), None)
    return None


def _split_string(token: Token) -> list[str]:
    return token.text[1:-1].split() if token.text.startswith('"') and "\\" not in token.text else []
