"""Reads pages, templates and single-file components, with the scripts and styles in them."""

import bisect
import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from behaviordiff.changes.kinds import COMPONENTS
from behaviordiff.changes.syntax.branches import Branches
from behaviordiff.changes.syntax.scripts import Script
from behaviordiff.changes.syntax.styles import read_styles
from behaviordiff.changes.syntax.tokens import Code, Markup, Span, Token

TEMPLATE_SYNTAX = r"\{\{.*?\}\}\}?|\{%.*?%\}|<%.*?%>|<\?.*?\?>"
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_COMMENT = r"<!--.*?-->|\{#\s.*?#\}|\{\{!.*?\}\}|<%#.*?%>"
_BLOCK = r"<(?P<tag>script|style)\b(?P<attributes>(?:\"[^\"]*\"|[^>\"])*+)(?<!/)>(?P<body>.*?)</(?P=tag)\s*>"
_TAG = re.compile(r"<[/!][^<>]*>|<([A-Za-z][\w.:-]*)((?:\"[^\"]*\"|'[^']*'|[^<>\"'])*+)>")
_ATTRIBUTE = re.compile(r"([^\s=/\"']+)(?:\s*=\s*(\"[^\"]*\"|'[^']*'|\S+))?")
_REWRITTEN = ("src", "srcset", "style", "lang", "type", "rel", "charset", "key", "ref", "slot")
"""Attributes that a build or the browser spells anew, or that say nothing of where they stand."""
_GAP = "\x01"
"""Stands for each character of an expression that was cut out."""
DISTINCT_LENGTH = 12
"""A text this long needs no neighbour."""
MIN_LETTERS = 3
"""What a branch must have in its texts. Punctuation is on any page."""
MAX_NEIGHBOURS = 50


class _Piece(NamedTuple):
    start: int
    spelling: str
    shown: str = ""
    """The text that it puts on the page, if that is known."""


def read_markup(source: str, suffix: str) -> tuple[list[Token], list[Script]]:
    """Returns the file's tokens in their order, and its scripts."""
    reader = _MarkupReader(suffix, Branches(source))
    return reader.read(source), reader.scripts


class _MarkupReader:
    """Cuts out blocks and then expressions, keeping every offset, so that only tags and texts are left."""

    def __init__(self, suffix: str, branches: Branches) -> None:
        self.scripts: list[Script] = []
        self._suffix, self._branches = suffix, branches
        self._tokens: list[Token] = []
        self._pieces: list[_Piece] = []
        self._rendered: list[Span] = []
        """In Vue, the code that runs whenever the markup around it is rendered."""

    def read(self, source: str) -> list[Token]:
        if front := re.match(r"---\n(.*?)\n---", source, re.S):
            if self._suffix == ".astro":
                self.scripts.append(Script(front[1], front.start(1), jsx=False))
            else:
                self._add_expression(front.start(1), front[1], front.span())
            source = " " * front.end() + source[front.end() :]
        source = re.sub(f"{_COMMENT}|{_BLOCK}", self._cut_block, source, flags=re.S | re.I)
        syntax = _BRACES if self._suffix in (".svelte", ".astro", ".mdx") else TEMPLATE_SYNTAX
        source = re.sub(syntax, self._cut_expression, source, flags=re.S)
        end = 0
        for tag in _TAG.finditer(source):
            self._pieces += _split_text(source[end : tag.start()], end, self._suffix)
            self._add_tag(tag)
            end = tag.end()
        self._pieces += _split_text(source[end:], end, self._suffix)
        markup = _prove_by_texts(sorted(self._pieces), self._branches)
        if self._suffix == ".vue":
            markup = _prove_by_expressions(markup, self._rendered, self._branches)
        in_scripts = (token for script in self.scripts for token in script.tokens)
        return sorted([*self._tokens, *markup, *in_scripts], key=lambda token: token.start)

    def _cut_block(self, found: re.Match[str]) -> str:
        """Reads a script or a style element, and returns it with its body blanked. A comment is blanked whole."""
        if not found["tag"]:
            return " " * len(found[0])
        body, start = found["body"], found.start("body")
        if found["tag"].lower() == "style":
            self._tokens += read_styles(body, start, "lang=" in found["attributes"])
        elif re.search(r"type=[\"']?(?!module|(text|application)/(java|type)script)\w", found["attributes"]):
            return found[0]
        elif body.strip():
            self.scripts.append(Script(body, start, jsx=not re.search(r"lang=[\"']?ts\b", found["attributes"])))
        return found[0][: start - found.start()] + " " * (found.end() - start)

    def _cut_expression(self, found: re.Match[str]) -> str:
        self._add_expression(found.start(), found[0], found.span())
        self._branches.add_template_tag(found[0], found.span())
        self._rendered.append(found.span())
        return _GAP * len(found[0])

    def _add_expression(self, start: int, text: str, around: Span) -> None:
        """Adds each word of an expression: as code in a component, and as markup in any other template."""
        for word in re.finditer(r"[\w$]+|[^\s\w{}]+", text):
            at = start + word.start()
            if self._suffix in COMPONENTS and not re.match(r"\{[/:]\w+\}", text):
                spans = (at, start + word.end()), (start, start + len(text)), around
                self._tokens.append(Token(word[0], at, Code(spans)))
            else:
                self._pieces.append(_Piece(at, word[0]))

    def _add_tag(self, tag: re.Match[str]) -> None:
        self._branches.add_element(tag[0], tag.span())
        if not tag[1] or (self._suffix in COMPONENTS and tag[1] in ("script", "style")):
            if tag[1] != "script":
                self._pieces.append(_Piece(tag.start(), tag[0].lower()))
            return
        is_component = self._suffix in COMPONENTS and not re.fullmatch(r"[a-z][a-z0-9]*", tag[1])
        # A component puts no known text on the page, but Vue compiles it to a call whose props are in the map.
        if is_component and self._suffix == ".vue":
            self._tokens.append(Token(f"<{tag[1]}", tag.start(), Code((tag.span(),))))
            self._rendered.append(tag.span())
        else:
            self._pieces.append(_Piece(tag.start(), f"<{tag[1]}"))
        for attribute in _ATTRIBUTE.finditer(tag[2]):
            self._add_attribute(tag, attribute, is_component)

    def _add_attribute(self, tag: re.Match[str], attribute: re.Match[str], of_component: bool) -> None:
        start, end = tag.start(2) + attribute.start(), tag.start(2) + attribute.end()
        name, value = attribute[1], (attribute[2] or "").strip("\"'")
        spelling = f"{name}={value.replace(_GAP, '')}"
        if self._suffix == ".vue" and value and name.startswith((":", "@", "v-")):
            self._pieces.append(_Piece(start, name))
            self._add_expression(tag.start(2) + attribute.start(2) + 1, value, tag.span())
            if name.startswith((":", "v-bind", "v-html", "v-text")):
                self._rendered.append((start, end))
        elif self._suffix == ".vue" and of_component:
            self._tokens.append(Token(spelling, start, Code(((start, end), tag.span()))))
        elif name == "class" and not of_component:
            self._pieces += (_Piece(start, word, "" if _GAP in word else word) for word in value.split())
        else:
            # Words that a component is given are most likely there to be read.
            is_read = not of_component or (name != "class" and " " in value)
            shows = is_read and name not in _REWRITTEN and re.fullmatch(r"[a-z-]+", name)
            self._pieces.append(_Piece(start, spelling, _pick_longest_text(value) if shows else ""))


def _split_text(text: str, start: int, suffix: str) -> Iterator[_Piece]:
    """Yields a piece for each line of the text between two tags."""
    for line in re.finditer(rf"[^\s{_GAP}][^\n{_GAP}]*", text):
        words = " ".join(line[0].split())
        # Markdown's marks and link targets do not reach the page, and its punctuation may be typeset.
        shown = re.sub(r"\]\([^)]*\)|[^\w ]", _GAP, words) if suffix in (".md", ".mdx", ".rst") else words
        shown = shown.replace("_", _GAP) if shown != words else shown
        yield _Piece(start + line.start(), words, _pick_longest_text(shown))


def _pick_longest_text(text: str) -> str:
    return max((" ".join(html.unescape(part).split()) for part in text.split(_GAP)), key=len)


def count_letters(texts: Iterable[str]) -> int:
    return sum(character.isalnum() for text in texts for character in text)


def _prove_by_texts(pieces: list[_Piece], branches: Branches) -> Iterator[Token]:
    """Makes a token of each piece, with the texts that must be on a page for it to count.

    A short text, a tag or an expression could stand anywhere, so a neighbour in its branch must show as well.
    """
    known = [(start, shown, branches.find_at(start)) for start, _, shown in pieces if count_letters([shown])]
    for start, spelling, shown in pieces:
        texts, branch = [shown] if shown else [], branches.find_at(start)
        if len(shown) < DISTINCT_LENGTH:
            place = bisect.bisect_right(known, start, key=lambda piece: piece[0])
            after, before = known[place : place + MAX_NEIGHBOURS], known[max(0, place - MAX_NEIGHBOURS) : place]
            near = [one for one in (*after[:1], *reversed(before), *after[1:]) if one[0] != start]
            # A branch inside this one runs only if this one does. It may not, so it is the second choice.
            beside = [text for _, text, other in near if other == branch]
            inside = [text for _, text, other in near if branch and other[: len(branch)] == branch]
            for text in beside or inside:
                texts.append(text)
                if count_letters(texts) >= MIN_LETTERS:
                    break
        # What stands outside every branch is there whenever its file is.
        provable = not branch or count_letters(texts) >= MIN_LETTERS
        yield Token(spelling, start, Markup(tuple(texts), provable))


def _prove_by_expressions(tokens: Iterable[Token], rendered: list[Span], branches: Branches) -> Iterator[Token]:
    """Lets an expression that ran prove the branch around it, where that has too little text of its own."""
    placed = sorted(((branches.find_at(span[0]), span) for span in rendered), key=lambda one: len(one[0]))
    for token in tokens:
        span = None
        if isinstance(token.proof, Markup) and not token.proof.provable:
            branch = branches.find_at(token.start)
            span = next((span for other, span in placed if other[: len(branch)] == branch), None)
        yield Token(token.text, token.start, Code((span,))) if span else token
