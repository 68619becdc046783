"""Finds the secrets in a recording, and takes them out so that it still plays."""

import json
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from behaviordiff.capture.api.credentials import STAND_IN, headers_to_keep
from behaviordiff.capture.api.har import Entry
from behaviordiff.capture.driver.interception import Answer
from behaviordiff.redaction.finder import find_secrets
from behaviordiff.redaction.found import Found, replace_found
from behaviordiff.redaction.names import is_missing, is_plain_word, is_secret, split_scheme
from behaviordiff.redaction.redactor import spellings_of

_JWT = re.compile(r"(eyJ[\w-]+)\.([\w-]+)\.[\w-]*")
_STAND_IN = re.compile(rf"{STAND_IN}-\d+")
_COOKIE = re.compile(r"(?:^|; *)([^;= ]+)=([^;]+)")
NEVER = 4_102_444_800
FIRST_NUMBER = 9_000_000_000
"""A secret that is a number gets a number for a stand-in, so that JSON keeps its types."""


def secrets_in(entries: list[Entry]) -> set[str]:
    """Collects a recording's secrets, less the plain words, which could be any word of a page."""
    return {found.value for entry in entries for found in _find_in_entry(entry) if not is_plain_word(found.value)}


def without_secrets(entries: list[Entry], known: Iterable[str] = ()) -> list[Entry]:
    """Replaces each secret with one stand-in throughout, so that a request sends the token that an answer gave."""
    found = [one for entry in entries for one in _find_in_entry(entry)]
    numeric = {one.value for one in found if one.quote}
    secrets = dict.fromkeys([*(one.value for one in found), *sorted(known)])
    stand_ins = {
        secret: str(FIRST_NUMBER + number) if secret in numeric else _make_stand_in(secret, number)
        for number, secret in enumerate(secrets, 1)
    }
    # A plain word is a secret only in the field in which it was found.
    anywhere = sorted((secret for secret in secrets if not is_plain_word(secret)), key=len, reverse=True)
    spelled = (
        rf"(?<!\d)({re.escape(one)})(?!\d)" if one in numeric else f"({_match_any_spelling(one)})" for one in anywhere
    )
    pattern = re.compile("|".join(spelled) or "(?!)")

    def hide(text: str, places: Iterable[Found]) -> str:
        text = replace_found(text, places, lambda one: stand_ins[one.value])
        return pattern.sub(lambda match: stand_ins[anywhere[(match.lastindex or 1) - 1]], text)

    def hide_headers(headers: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
        return tuple((name, hide(value, _find_in_header(name, value))) for name, value in headers)

    def hidden(entry: Entry) -> Entry:
        answered = hide(entry.answer.body.decode(errors="surrogateescape"), _find_in_answer(entry.answer))
        return replace(
            entry,
            url=hide(entry.url, find_secrets(entry.url)),
            headers=headers_to_keep(entry.headers),
            body=entry.body and hide(entry.body, find_secrets(entry.body)),
            answer=Answer(
                entry.answer.status, hide_headers(entry.answer.headers), answered.encode(errors="surrogateescape")
            ),
        )

    return list(map(hidden, entries))


def with_secrets_alike(text: str) -> str:
    """Replaces every secret and stand-in with one word, so that an address or a body matches its record."""

    def alike(found: Found) -> str:
        return str(FIRST_NUMBER) if found.quote else STAND_IN

    return _STAND_IN.sub(STAND_IN, replace_found(text, find_secrets(text), alike))


def _match_any_spelling(text: str) -> str:
    """Writes a pattern for the text, with any of its characters escaped for an address, for JSON or for HTML."""

    def forms(character: str) -> str:
        in_address = "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))
        escaped = {*spellings_of(character), in_address, in_address.lower(), f"\\u{ord(character):04x}"}
        return f"(?:{'|'.join(map(re.escape, sorted(escaped, key=len, reverse=True)))})"

    return "".join(one if one.isascii() and one.isalnum() else forms(one) for one in text)


def _find_in_entry(entry: Entry) -> Iterator[Found]:
    yield from find_secrets(entry.url)
    yield from find_secrets(entry.body or "")
    for name, value in (*entry.headers, *entry.answer.headers):
        yield from _find_in_header(name, value)
    yield from _find_in_answer(entry.answer)


def _find_in_answer(answer: Answer) -> tuple[Found, ...]:
    """Finds the secrets in a body. Scripts and the like are skipped, as they name tokens and hold none."""
    if re.search("script|css|image|font", answer.header("content-type")):
        return ()
    return find_secrets(answer.body.decode(errors="surrogateescape"), is_code=True)


def _find_in_header(name: str, value: str) -> Iterable[Found]:
    if name.lower().startswith(("access-control-", "sec-", "www-")):
        return ()
    if name.lower() in ("cookie", "set-cookie"):
        # What follows the first pair of Set-Cookie are its attributes.
        cookies = list(_COOKIE.finditer(value))[: 1 if name.lower() == "set-cookie" else None]
        # Any long value may be a session's, whatever its name.
        secret = (one for one in cookies if is_secret(one[1], one[2]) or _is_long(one[2]))
        return [Found(*one.span(2), one[1], one[2]) for one in secret]
    scheme, bare = split_scheme(value)
    if is_secret(name, bare) and not is_missing(bare):
        return [Found(len(scheme), len(value), name, bare)]
    return find_secrets(value)


def _is_long(value: str) -> bool:
    return len(value) >= 12 and not is_plain_word(value)


def _make_stand_in(secret: str, number: int) -> str:
    """Makes a secret's stand-in. A JSON web token loses its signature and keeps its claims, which an app may read."""
    if token := _JWT.fullmatch(secret):
        with suppress(ValueError, TypeError):
            claims = json.loads(urlsafe_b64decode(token[2] + "=="))
            kept = {name: value for name, value in dict(claims).items() if not is_secret(name, str(value))}
            payload = urlsafe_b64encode(json.dumps(kept | {"exp": NEVER}).encode()).decode().rstrip("=")
            return f"{token[1]}.{payload}.{STAND_IN}-{number}"
    return f"{STAND_IN}-{number}"
