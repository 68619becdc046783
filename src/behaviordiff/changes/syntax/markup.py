"""Reads pages, templates and single-file components, with the scripts and styles in them."""

import bisect
import html
import re
from collections.abc import Iterable, Iterator

from behaviordiff.changes.syntax.branches import Branches
from behaviordiff.changes.syntax.scripts import Script
from behaviordiff.changes.syntax.styles import style_tokens
from behaviordiff.changes.syntax.tokens import Code, Markup, Span, Token

COMPONENTS = (".vue", ".svelte", ".astro")
"""Files whose expressions are compiled to scripts that have source maps."""
TEMPLATE_SYNTAX = r"\{\{.*?\}\}\}?|\{%.*?%\}|<%.*?%>|<\?.*?\?>"
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_COMMENT = r"<!--.*?-->|\{#\s.*?#\}|\{\{!.*?\}\}|<%#.*?%>"
_BLOCK = r"<(?P<tag>script|style)\b(?P<attributes>(?:\"[^\"]*\"|[^>\"])*+)(?<!/)>(?P<body>.*?)</(?P=tag)\s*>"
_TAG = re.compile(r"<[/!][^<>]*>|<([A-Za-z][\w.:-]*)((?:\"[^\"]*\"|'[^']*'|[^<>\"'])*+)>")
_ATTRIBUTE = re.compile(r"([^\s=/\"']+)(?:\s*=\s*(\"[^\"]*\"|'[^']*'|\S+))?")
_REWRITTEN = ("src", "srcset", "style", "lang", "type", "rel", "charset", "key", "ref", "slot")
"""Attributes that a build or the browser spells anew, or that say nothing of where they stand."""
_GAP = "\x01"
DISTINCT_LENGTH = 12
"""A text this long needs no neighbour."""
FEWEST_LETTERS = 3
"""What a branch must have in its texts. Punctuation is on any page."""
MOST_NEIGHBOURS = 50


def read_markup(source: str, suffix: str) -> tuple[list[Token], list[Script]]:
    tokens: list[Token] = []
    scripts: list[Script] = []
    pieces: list[tuple[int, str, str]] = []
    """Start, spelling, and the text that it puts on the page, if that is known."""
    branches = Branches(source)
    rendered: list[Span] = []
    """In Vue, the code that runs whenever the markup around it is rendered."""

    def cut_block(found: re.Match[str]) -> str:
        if not found["tag"]:
            return " " * len(found[0])
        body, start = found["body"], found.start("body")
        if found["tag"].lower() == "style":
            tokens.extend(style_tokens(body, start, "lang=" in found["attributes"]))
        elif re.search(r"type=[\"']?(?!module|(text|application)/(java|type)script)\w", found["attributes"]):
            return found[0]
        elif body.strip():
            scripts.append(Script(body, start, jsx=not re.search(r"lang=[\"']?ts\b", found["attributes"])))
        return found[0][: start - found.start()] + " " * (found.end() - start)

    def add_expression(start: int, text: str, around: Span) -> None:
        for word in re.finditer(r"[\w$]+|[^\s\w{}]+", text):
            at = start + word.start()
            if suffix in COMPONENTS and not re.match(r"\{[/:]\w+\}", text):
                tokens.append(Token(word[0], at, Code(((at, start + word.end()), (start, start + len(text)), around))))
            else:
                pieces.append((at, word[0], ""))

    def cut_expression(found: re.Match[str]) -> str:
        add_expression(found.start(), found[0], found.span())
        branches.add(found[0], found.span())
        rendered.append(found.span())
        return _GAP * len(found[0])

    if front := re.match(r"---\n(.*?)\n---", source, re.S):
        if suffix == ".astro":
            scripts.append(Script(front[1], front.start(1), jsx=False))
        else:
            add_expression(front.start(1), front[1], front.span())
        source = " " * front.end() + source[front.end() :]
    source = re.sub(f"{_COMMENT}|{_BLOCK}", cut_block, source, flags=re.S | re.I)
    syntax = _BRACES if suffix in (".svelte", ".astro", ".mdx") else TEMPLATE_SYNTAX
    source = re.sub(syntax, cut_expression, source, flags=re.S)
    end = 0
    for tag in _TAG.finditer(source):
        pieces += _texts(source[end : tag.start()], end, suffix)
        end = tag.end()
        branches.add_element(tag[0], tag.span())
        if not tag[1] or (suffix in COMPONENTS and tag[1] in ("script", "style")):
            pieces += [(tag.start(), tag[0].lower(), "")] * (tag[1] != "script")
            continue
        is_component = suffix in COMPONENTS and not re.fullmatch(r"[a-z][a-z0-9]*", tag[1])
        # A component puts no known text on the page, but Vue compiles it to a call whose props are in the map.
        is_call = is_component and suffix == ".vue"
        if is_call:
            tokens.append(Token(f"<{tag[1]}", tag.start(), Code((tag.span(),))))
            rendered.append(tag.span())
        else:
            pieces.append((tag.start(), f"<{tag[1]}", ""))
        for attribute in _ATTRIBUTE.finditer(tag[2]):
            start, name, value = tag.start(2) + attribute.start(), attribute[1], (attribute[2] or "").strip("\"'")
            if suffix == ".vue" and value and name.startswith((":", "@", "v-")):
                pieces.append((start, name, ""))
                add_expression(tag.start(2) + attribute.start(2) + 1, value, tag.span())
                if name.startswith((":", "v-bind", "v-html", "v-text")):
                    rendered.append((start, tag.start(2) + attribute.end()))
            elif is_call:
                spans = (start, tag.start(2) + attribute.end()), tag.span()
                tokens.append(Token(f"{name}={value.replace(_GAP, '')}", start, Code(spans)))
            elif name == "class" and not is_component:
                pieces += ((start, word, word * (_GAP not in word)) for word in value.split())
            else:
                # Words that a component is given are most likely there to be read.
                is_read = not is_component or (name != "class" and " " in value)
                shows = is_read and name not in _REWRITTEN and re.fullmatch(r"[a-z-]+", name)
                pieces.append((start, f"{name}={value.replace(_GAP, '')}", _longest(value) if shows else ""))
    pieces += _texts(source[end:], end, suffix)
    markup = _with_neighbours(sorted(pieces), branches)
    tokens += _with_code_as_proof(markup, rendered, branches) if suffix == ".vue" else markup
    tokens += (token for script in scripts for token in script.tokens)
    return sorted(tokens, key=lambda token: token.start), scripts


def _texts(text: str, start: int, suffix: str) -> Iterator[tuple[int, str, str]]:
    for line in re.finditer(rf"[^\s{_GAP}][^\n{_GAP}]*", text):
        words = " ".join(line[0].split())
        # Markdown's marks and link targets do not reach the page, and its punctuation may be typeset.
        shown = re.sub(r"\]\([^)]*\)|[^\w ]", _GAP, words) if suffix in (".md", ".mdx") else words
        yield start + line.start(), words, _longest(shown.replace("_", _GAP) if shown != words else shown)


def _longest(text: str) -> str:
    return max((" ".join(html.unescape(part).split()) for part in text.split(_GAP)), key=len)


def count_letters(texts: Iterable[str]) -> int:
    return sum(character.isalnum() for text in texts for character in text)


def _with_neighbours(pieces: list[tuple[int, str, str]], branches: Branches) -> Iterator[Token]:
    """A short text, a tag or an expression could stand anywhere, so a neighbour in its branch must show as well."""
    known = [(start, shown, branches.at(start)) for start, _, shown in pieces if count_letters([shown])]
    for start, spelling, shown in pieces:
        texts, branch = [shown] if shown else [], branches.at(start)
        if len(shown) < DISTINCT_LENGTH:
            place = bisect.bisect_right(known, start, key=lambda piece: piece[0])
            after, before = known[place : place + MOST_NEIGHBOURS], known[max(0, place - MOST_NEIGHBOURS) : place]
            near = [one for one in (*after[:1], *reversed(before), *after[1:]) if one[0] != start]
            # A branch inside this one runs only if this one does. It may not, so it is the second choice.
            beside = [text for _, text, other in near if other == branch]
            inside = [text for _, text, other in near if branch and other[: len(branch)] == branch]
            for text in beside or inside:
                texts.append(text)
                if count_letters(texts) >= FEWEST_LETTERS:
                    break
        # What stands outside every branch is there whenever its file is.
        yield Token(
            spelling, start, Markup(tuple(texts), provable=not branch or count_letters(texts) >= FEWEST_LETTERS)
        )


def _with_code_as_proof(tokens: Iterable[Token], rendered: list[Span], branches: Branches) -> Iterator[Token]:
    """A branch with hardly any text of its own was rendered if an expression in it ran."""
    placed = sorted(((branches.at(span[0]), span) for span in rendered), key=lambda one: len(one[0]))
    for token in tokens:
        span = None
        if isinstance(token.proof, Markup) and not token.proof.provable:
            branch = branches.at(token.start)
            span = next((span for other, span in placed if other[: len(branch)] == branch), None)
        yield Token(token.text, token.start, Code((span,))) if span else token
