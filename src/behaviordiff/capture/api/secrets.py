"""Finds the secrets in a recording, and takes them out so that it still plays."""

import json
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import parse_qsl

from behaviordiff.capture.api.har import Entry
from behaviordiff.capture.driver.interception import Answer
from behaviordiff.capture.scrubber import (
    is_plain_word,
    is_secret,
    named_strings,
    parameters_in,
    spellings_of,
    tokens_in,
)

_JWT = re.compile(r"(eyJ[\w-]+)\.([\w-]+)\.[\w-]*")
_FORM_PART = re.compile(r'; name="([^"]*)"\r\n\r\n([^\r]*)')
_ARGUMENT = re.compile(r'(\w+)\s*:\s*"([^"\\]+)"')
"""In the text of a GraphQL operation."""
_UP_TO_A_VALUE = r'(?:=(?:Bearer |Basic |Token )?|\\?"?\s*:\s*\\?"|"\r\n\r\n|",\s*"(?:value|v)":\s*")'
NEVER = 4_102_444_800


def secrets_in(entries: list[Entry]) -> set[str]:
    """A plain word is left out, since it may be any word of a page."""
    return {value for entry in entries for _, value in _secret_fields(entry) if not is_plain_word(value)}


def without_secrets(entries: list[Entry], known: Iterable[str] = ()) -> list[Entry]:
    """Each secret has one stand-in throughout, so that a request sends the token that an answer gave."""
    found = dict.fromkeys(field for entry in entries for field in _secret_fields(entry))
    found |= dict.fromkeys(("", secret) for secret in sorted(known) if not is_plain_word(secret))
    numbers = {secret: number for number, secret in enumerate(dict.fromkeys(secret for _, secret in found), 1)}
    # A plain word is a secret only as the whole value of the field in which it was found.
    patterns = {
        rf"{_any_spelling(name)}{_UP_TO_A_VALUE}({_any_spelling(secret)})(?![\w%-])"
        if is_plain_word(secret)
        else f"({_any_spelling(secret)})": _stand_in(secret, numbers[secret])
        for name, secret in sorted(found, key=lambda field: -len(field[1]))
    }
    pattern, stand_ins = re.compile("|".join(patterns) or "(?!)"), list(patterns.values())

    def swap(match: re.Match[str]) -> str:
        assert match.lastindex
        return match.string[match.start() : match.start(match.lastindex)] + stand_ins[match.lastindex - 1]

    def hide(text: str, name: str = "") -> str:
        return pattern.sub(swap, f"{name}={text}").partition("=")[2]

    def hidden(entry: Entry) -> Entry:
        asked, told = (tuple((name, hide(value, name)) for name, value in one.headers) for one in (entry, entry.answer))
        body = hide(entry.answer.body.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        answer = Answer(entry.answer.status, told, body)
        return replace(entry, url=hide(entry.url), headers=asked, body=entry.body and hide(entry.body), answer=answer)

    return list(map(hidden, entries))


def _any_spelling(text: str) -> str:
    """A pattern for it as it is, or with any of its characters escaped for an address, for JSON or for HTML."""

    def forms(character: str) -> str:
        in_address = "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))
        escaped = {*spellings_of(character), in_address, in_address.lower(), f"\\u{ord(character):04x}"}
        return f"(?:{'|'.join(map(re.escape, sorted(escaped, key=len, reverse=True)))})"

    return "".join(one if one.isascii() and one.isalnum() else forms(one) for one in text)


def _secret_fields(entry: Entry) -> Iterator[tuple[str, str]]:
    fields = parse_qsl(entry.url.partition("?")[2]) + parameters_in(entry.url)
    fields += _FORM_PART.findall(entry.body or "")
    if re.match(r"[\w.%\[\]-]+=", entry.body or ""):
        fields += parse_qsl(entry.body or "")
    for name, value in (*entry.headers, *entry.answer.headers):
        if name.lower() in ("cookie", "set-cookie"):
            cookies = re.findall(r"([^;= ]+)=([^;]+)", value)[: 1 if name.lower() == "set-cookie" else None]
            fields += [(own if len(text) < 12 or is_plain_word(text) else "secret", text) for own, text in cookies]
        elif not name.lower().startswith(("access-control-", "sec-", "www-")):
            fields.append((name, re.sub(r"^(Bearer|Basic|Token) ", "", value, flags=re.I)))
    is_data = not re.search("script|css|image|font", entry.answer.header("content-type"))
    for text in (entry.body or "", entry.answer.body.decode(errors="replace") if is_data else ""):
        fields += named_strings("", text)
    for name, text in [*fields, ("", entry.url)]:
        fields += [("token", token) for token in tokens_in(text)] + _ARGUMENT.findall(text if name == "query" else "")
        fields += parameters_in(text) if re.match(r"(https?:)?/\S*$", text) else []
    return (field for field in fields if field[1] not in ("", "null", "undefined") and is_secret(*field))


def _stand_in(secret: str, number: int) -> str:
    """An app may read the claims of a JSON web token, which are no key to anything without its signature."""
    if token := _JWT.fullmatch(secret):
        with suppress(ValueError, TypeError):
            claims = json.loads(urlsafe_b64decode(token[2] + "=="))
            kept = {name: value for name, value in dict(claims).items() if not is_secret(name, str(value))}
            payload = urlsafe_b64encode(json.dumps(kept | {"exp": NEVER}).encode()).decode().rstrip("=")
            return f"{token[1]}.{payload}.hidden-{number}"
    return f"hidden-{number}"
