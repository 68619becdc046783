"""Finds the secrets in a recording, and takes them out so that it still plays."""

import json
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

from behaviordiff.capture.api.har import Entry
from behaviordiff.capture.driver.interception import Answer
from behaviordiff.capture.scrubber import is_plain_word, is_secret, named_strings, spellings_of, tokens_in

_JWT = re.compile(r"(eyJ[\w-]+)\.([\w-]+)\.[\w-]*")
_FORM_PART = re.compile(r'; name="([^"]*)"\r\n\r\n([^\r]*)')
NEVER = 4_102_444_800


def secrets_in(entries: list[Entry]) -> set[str]:
    """A plain word is left out, since it may be any word of a page."""
    return {value for entry in entries for value in _secret_values(entry) if not is_plain_word(value)}


def without_secrets(entries: list[Entry]) -> list[Entry]:
    """Each secret has one stand-in throughout, so that a request sends the token that an answer gave."""
    found = dict.fromkeys(value for entry in entries for value in _secret_values(entry))
    stand_ins = {
        spelling: _stand_in(secret, number)
        for number, secret in enumerate(found, 1)
        for spelling in spellings_of(secret)
    }
    # A plain word is a secret only where it is a field's whole value.
    patterns = [
        rf'(?:(?<=[="\n])|^){re.escape(one)}(?=["&;\r]|$)' if is_plain_word(one) else re.escape(one)
        for one in sorted(stand_ins, key=len, reverse=True)
    ]
    pattern = re.compile("|".join(patterns) or "(?!)")

    def hide(text: str) -> str:
        return pattern.sub(lambda match: stand_ins[match[0]], text)

    def hidden(entry: Entry) -> Entry:
        asked, told = (tuple((name, hide(value)) for name, value in one.headers) for one in (entry, entry.answer))
        body = hide(entry.answer.body.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        answer = Answer(entry.answer.status, told, body)
        return replace(entry, url=hide(entry.url), headers=asked, body=entry.body and hide(entry.body), answer=answer)

    return list(map(hidden, entries))


def _secret_values(entry: Entry) -> Iterator[str]:
    fields = parse_qsl(urlsplit(entry.url).query) + parse_qsl(urlsplit(entry.answer.header("location")).query)
    fields += _FORM_PART.findall(entry.body or "")
    if re.match(r"[\w.%\[\]-]+=", entry.body or ""):
        fields += parse_qsl(entry.body or "")
    for name, value in (*entry.headers, *entry.answer.headers):
        if name.lower() in ("cookie", "set-cookie"):
            cookies = re.findall(r"([^;= ]+)=([^;]+)", value)[: 1 if name.lower() == "set-cookie" else None]
            fields += [("secret" if len(text) >= 12 else own, text) for own, text in cookies]
        elif not name.lower().startswith(("access-control-", "sec-", "www-")):
            fields.append((name, re.sub(r"^(Bearer|Basic|Token) ", "", value, flags=re.I)))
    is_data = not re.search("script|css|image|font", entry.answer.header("content-type"))
    for text in (entry.body or "", entry.answer.body.decode(errors="replace") if is_data else ""):
        fields += named_strings("", text)
        yield from tokens_in(text)
    yield from tokens_in(entry.url)
    yield from (value for name, value in fields if value not in ("", "null", "undefined") and is_secret(name, value))


def _stand_in(secret: str, number: int) -> str:
    """An app may read the claims of a JSON web token, which are no key to anything without its signature."""
    if token := _JWT.fullmatch(secret):
        with suppress(ValueError, TypeError):
            claims = json.loads(urlsafe_b64decode(token[2] + "=="))
            kept = {name: value for name, value in dict(claims).items() if not is_secret(name, str(value))}
            payload = urlsafe_b64encode(json.dumps(kept | {"exp": NEVER}).encode()).decode().rstrip("=")
            return f"{token[1]}.{payload}.hidden-{number}"
    return f"hidden-{number}"
