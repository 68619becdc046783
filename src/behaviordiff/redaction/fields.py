"""Finds the values that stand after a secret's name: in JSON, GraphQL, XML, forms, headers, code and sentences.

Text is often cut off, or is a mix of formats, so it is scanned and not parsed. No pattern here backtracks over
more than a fixed length, and the scan never goes back into a value that it has taken.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from urllib.parse import unquote_plus

from behaviordiff.redaction.found import Found
from behaviordiff.redaction.names import (
    is_lasting,
    is_missing,
    is_secret,
    is_secret_name,
    looks_made_up,
    may_be_secret,
    split_scheme,
)

MAX_NAME_LENGTH = 80
MAX_DEPTH = 12
_NAME = re.compile(r"[\w.-]{3,}+", re.A)
_SIGN = re.compile(
    r"(?:\]|%5[Dd]|\[\w{0,30}\]){0,4}+(?P<quote>[\"']?)\]?(?P<sign>[ \t]{0,8}+(?:=>|:=|=(?!=)|:(?!:)))"
    # A form spells the space before a quote as a plus.
    r"(?P<gap>[ \t]{1,40}+|\s{1,200}+(?=[\"'\[{])|\+(?=[\"'])|)"
)
_QUOTED = {
    '"': re.compile(r'(?:[^"\\\n]|\\.)*+'),
    # These may stand inside a string of JSON, and then end with it.
    "'": re.compile(r"(?:[^'\"\\\n]|\\.|\"(?![,:}\]]))*+"),
    "`": re.compile(r"(?:[^`\"\\\n]|\\.|\"(?![,:}\]]))*+"),
}
_AFTER_A_STRING = re.compile(r"[\s,}\]):;>]|/>|\+\s|$")
_PARAMETER = re.compile(r"(?:[^&#\s\"'<>)\\;,]|[;,](?![\s\"]|$|[\w-]{1,40}=)){1,8192}+")
_BARE = re.compile(r"[^&\s\"'`<>(){}\[\]\\;,]{1,8192}+")
_NUMBER = re.compile(r"-?\d++(?:\.\d++)?")
_MEASURE = re.compile(
    r"((?<=[a-z])(?=[A-Z])|[-_.])(?i:length|count|days|attempts|strength|score|size|expiry|version|ttl|limit|tokens|at)$"
)
"""A number under such a name, as `passwordMinLength` or `total_tokens`, is no secret."""
_SCHEME = re.compile(r"(?:Bearer|Basic|Token|Negotiate) ", re.I)
_COOKIE = re.compile(r"(?:; ?)?+[\w.-]{1,80}+=([^;\s\"'\\]*+)")
_HEADER = re.compile(r"x-.*|.*authorization|.*-key", re.I)
_ELEMENT = re.compile(r"(?:\s[^<>]{0,300}+)?(?<!/)>\s*+(?:<!\[CDATA\[([^\]]*+)|([^<\"]*+)(?=</|$))")
_PART = re.compile(r"\]?\"[^\r\n]{0,200}+(?:\r?\n[^\r\n]{1,200}+){0,3}+\r?\n\r?\n([^\r\n]*+)")
_BESIDE = re.compile(
    r"\]?[\"'](?:[\s,]{1,40}+[\"']?[\w-]{1,30}+[\"']?\s?[:=]\s?\"[^\"\n]{0,200}+\"){0,3}?"
    r"[\s,]{1,40}+[\"']?(?:value|content|v)[\"']?\s?[:=]\s?(?=[\"'])",
    re.I,
)
_IN_A_SENTENCE = re.compile(r"(?: is| was)? [\"']?|[\"'], ?[\"']")
_IN_BRACKETS = re.compile(r"[\[\]{}]|([\"'])((?:[^\"'\\\n]|\\.|(?!\1)[\"'])*+)\1?(\s{0,8}+:)?|[^\s\[\]{}\"',:]++(:)?")


def find_by_name(text: str, is_code: bool = False) -> Iterator[Found]:
    """Yields the values that follow a secret's name. In code, an unquoted word counts only if it looks made up."""
    names = {name for name in set(_NAME.findall(text)) if len(name) <= MAX_NAME_LENGTH and may_be_secret(name)}
    if not names:
        return
    taken = brackets_read = 0
    for word in _NAME.finditer(text):
        name = word[0]
        if name not in names or word.start() < taken:
            continue
        sign = _SIGN.match(text, word.end())
        if sign and text.startswith(("[", "{"), sign.end()) and not text.startswith("[hidden", sign.end()):
            if sign.end() >= brackets_read and is_secret_name(name):
                inside, brackets_read = _find_in_brackets(text, name, sign, is_code)
                yield from filter(_holds_a_secret, inside)
            continue
        for found in _find_assigned(text, word, sign, is_code) if sign else _find_nearby(text, word):
            # In code and data, a long `key` or `code` without a digit is an identifier.
            is_identifier = is_code and not is_secret_name(name) and not re.search(r"\d", found.value)
            if _holds_a_secret(found) and not is_identifier:
                taken = found.end
                yield found


def _holds_a_secret(found: Found) -> bool:
    is_hidden = re.fullmatch(r"\[hidden(:\w+)?]?", found.value)
    return not is_hidden and not is_missing(found.value) and is_secret(found.name, found.value)


def _find_assigned(text: str, word: re.Match[str], sign: re.Match[str], is_code: bool) -> Iterator[Found]:
    """Yields the value after `name:` or `name=`."""
    name, at = word[0], sign.end()
    if text[at : at + 1] in _QUOTED:
        # In `"Password:", "Next"` the quote ends a string.
        if sign["quote"] or not _AFTER_A_STRING.match(text, at + 1):
            yield _read_quoted(text, name, at)
    elif sign["quote"] and (number := _NUMBER.match(text, at)):
        if not _MEASURE.search(name):
            yield from _read_number(name, number, sign)
    elif name.lower() in ("cookie", "set-cookie") and _COOKIE.match(text, at):
        while cookie := _COOKIE.match(text, at):
            yield Found(*cookie.span(1), "cookie", cookie[1])
            at = len(text) if name.lower() == "set-cookie" else cookie.end()
    elif sign["sign"] == "=" and not sign["gap"]:
        is_in_an_address = text[word.start() - 1 : word.start()] in ("?", "&", "#")
        if (value := _PARAMETER.match(text, _skip_scheme(text, at))) and (
            is_in_an_address or not is_code or _is_literal(value)
        ):
            yield Found(*value.span(), name, unquote_plus(value[0]))
    elif value := _BARE.match(text, _skip_scheme(text, at)):
        is_header = value.start() > at or bool(_HEADER.fullmatch(name))
        # As the console previews an object: `{user: ada, password: hunter}`.
        is_previewed = is_lasting(name) and text.startswith((",", "}"), value.end()) and _is_in_a_list(text, word)
        if _is_literal(value) or (not is_code and (is_header or is_previewed)):
            yield Found(*value.span(), name, value[0])


def _find_nearby(text: str, word: re.Match[str]) -> Iterator[Found]:
    """Yields the value of an element, a form's part or a field with this name, or the next word of a sentence."""
    name, at, before = word[0], word.end(), text[max(0, word.start() - 60) : word.start()]
    if re.search(r"<(\w+:)?$", before) and (element := _ELEMENT.match(text, at)):
        group = 1 if element[1] else 2
        value = (element[group] or "").rstrip()
        yield Found(element.start(group), element.start(group) + len(value), name, unescape(value))
    elif re.search(r'; name="(\w+\[)?$', before) and (part := _PART.match(text, at)):
        yield Found(*part.span(1), name, part[1])
    elif re.search(r"(?i)(name|key|\bk)[\"']?\s?[:=]\s?[\"'](\w+\[)?$", before) and (field := _BESIDE.match(text, at)):
        yield _read_quoted(text, name, field.end())
    elif (gap := _IN_A_SENTENCE.match(text, at)) and (next_word := _BARE.match(text, gap.end())):
        value = next_word[0].rstrip(".:")
        is_option = name.startswith("--") and is_lasting(name) and not value.startswith("-")
        # In a sentence, "pass" is a verb or a ticket.
        names_a_secret = name.lower() != "pass" and (is_lasting(name) or name.lower().endswith("token"))
        if is_option or (names_a_secret and _is_literal(next_word)):
            yield Found(next_word.start(), next_word.start() + len(value), name, value)


def _find_in_brackets(text: str, name: str, sign: re.Match[str], is_code: bool) -> tuple[list[Found], int]:
    """Returns the secrets in the list or the object after a name, and where it ends."""
    found: list[Found] = []
    is_secret_throughout = is_lasting(name) or name.lower().endswith(("token", "tokens"))
    opened: list[str] = []
    for token in _IN_BRACKETS.finditer(text, sign.end()):
        # Escaped quotes are read once the escapes are gone.
        if len(opened) > MAX_DEPTH or (not token[1] and re.search(r"\\|&quot;", token[0])):
            break
        if token[0] in "[{":
            opened.append(token[0])
        elif token[0] in "]}":
            opened.pop()
            if not opened:
                return found, token.end()
        elif not (token[3] or token[4]):
            value = token[2] if token[1] else token[0]
            # An object's fields have names of their own, and many are only about the secret.
            is_item = opened == ["["] and bool(token[1])
            if not ((is_item and is_lasting(name)) or ((is_item or is_secret_throughout) and looks_made_up(value))):
                continue
            if token[1]:
                found.append(_read_quoted(text, name, token.start()))
            elif _NUMBER.fullmatch(value):
                found += _read_number(name, token, sign) if opened == ["["] else ()
            elif not is_code and not text.startswith("[hidden:", token.start() - len("[hidden:")):
                found.append(Found(*token.span(), name, value))
    # A bracket that is never closed may be part of a sentence, which says nothing about the lines after it.
    line_end = end if (end := text.find("\n", sign.end())) >= 0 else len(text)
    return [one for one in found if one.end <= line_end], line_end


def _read_quoted(text: str, name: str, opening: int) -> Found:
    content = _QUOTED[text[opening]].match(text, opening + 1)
    assert content
    scheme, value = split_scheme(content[0])
    if "\\" in value:
        with suppress(ValueError):
            value = json.loads(f'"{value}"')
    return Found(content.start() + len(scheme), content.end(), name, value)


def _read_number(name: str, number: re.Match[str], sign: re.Match[str]) -> Iterator[Found]:
    """Yields a number that is long, or is a password or a code. Any other is a count, as in `"tokens": 150`."""
    if len(number[0]) >= 6 or is_lasting(name) or re.search("(?i)(otp|pin|cv[vc])$", name):
        yield Found(*number.span(), name, number[0], sign.span("quote"))


def _skip_scheme(text: str, at: int) -> int:
    return scheme.end() if (scheme := _SCHEME.match(text, at)) else at


def _is_literal(value: re.Match[str]) -> bool:
    """Whether it looks made up, and is no expression such as `sha256(text)` or `keys[0]`."""
    is_expression = re.search(r"[(\[]", value.string[value.start() : value.end() + 1])
    return looks_made_up(value[0].rstrip(".:!")) and not is_expression


def _is_in_a_list(text: str, word: re.Match[str]) -> bool:
    return text[max(0, word.start() - 2) : word.start()].rstrip().endswith(("{", ","))
