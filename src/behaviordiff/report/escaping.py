"""Makes text from a page or a log harmless in a terminal and in GitHub's Markdown."""

import re
from urllib.parse import quote

# Control characters, lone surrogates, non-characters, and the marks that reorder text or end a line.
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
ANSI = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
COMMAND = re.compile(r"::(?=[\w-]+(?:::|\s.*::))")
# What GitHub turns into a mention, reference, link, emoji or formula after the Markdown is parsed, when escapes
# are gone. Only a code span stops that. Paths and selectors go into one too, because they read better there.
LIVE = re.compile(r"[@$]|#\w|://|www\.|:[\w+-]+:|gh-\d|(?<![a-z0-9])[0-9a-f]{7,40}(?![a-z0-9])|^/\w", re.IGNORECASE)
SELECTOR = r"\(?[#a-z][\w.#:()-]*(?: > [#a-z][\w.#:()-]*)+(?= |$)"
WORD = re.compile(rf"{SELECTOR}|[^ `|]+|[`|]")
PHRASE = re.compile(r"[^ `|]+(?: [^ `|]+)*|[`|]")
MARKUP = re.compile(r"[\\*_\[\]<>&~]")
BLOCK_START = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=#])")
ENTITIES = {"`": "&#96;", "|": "&#124;"}


def plain(text: str, most: int | None = None) -> str:
    """One line with no control characters, cut to `most` characters."""
    line = " ".join(CONTROL.sub(" ", ANSI.sub("", text)).split())
    return line if most is None or len(line) <= most else line[: most - 1].rstrip() + "…"


def lines(text: str) -> list[str]:
    """The lines of a log or a script, with their indentation and no control characters."""
    return [CONTROL.sub(" ", line.expandtabs(4)).rstrip() for line in ANSI.sub("", text).splitlines()]


def indented(text: str, most: int) -> str:
    """One line of source, with its indentation and no control characters, cut to `most` characters."""
    line = CONTROL.sub(" ", text.expandtabs(4)).rstrip()
    return line if len(line) <= most else line[: most - 1] + "…"


def without_commands(line: str) -> str:
    """A line that the Actions runner does not take for a workflow command. `li::before` stays as it is."""
    line = COMMAND.sub(": :", line).replace("##[", "## [")
    return re.sub(r"^(\s*):(?=:)", r"\1: ", line)


def prose(text: str, most: int | None = None) -> str:
    """Markdown that renders as the text itself, in a paragraph, a list item or a table cell."""
    return BLOCK_START.sub(r"\1\\\2", WORD.sub(lambda word: _word(word[0]), plain(text, most)))


def code(text: str, most: int | None = None) -> str:
    """The text in code spans. Backticks and pipes stand between the spans, where they can end neither span nor cell."""
    return PHRASE.sub(lambda phrase: ENTITIES.get(phrase[0]) or f"`{phrase[0]}`", plain(text, most))


def fenced(text: str, language: str = "text") -> str:
    body = "\n".join(lines(text))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"


def address(url: str) -> str:
    """A web address that can stand in a link, or nothing."""
    return quote(plain(url), safe=":/?&=%#+@,;") if url.startswith(("https://", "http://")) else ""


def _word(word: str) -> str:
    if word in ENTITIES:
        return ENTITIES[word]
    core = word.lstrip("\"'(")
    opening = word[: len(word) - len(core)]
    if not LIVE.search(core) and not (" " in core and "." in core[:-1]):
        return MARKUP.sub(r"\\\g<0>", word)
    trimmed = core.rstrip("\"'),.:;")
    if trimmed.count("(") > trimmed.count(")") and core[len(trimmed) :].startswith(")"):
        trimmed += ")"
    return f"{opening}`{trimmed}`{core[len(trimmed) :]}"
