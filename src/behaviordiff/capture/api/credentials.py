"""Tells which credentials a request carries, by their names and never by their values."""

import re
from collections.abc import Iterable

from behaviordiff.redaction.names import is_missing, is_secret, is_secret_name, looks_random, split_scheme

STAND_IN = "hidden"
"""What a recording has in place of a secret, with a number where secrets must be told apart."""
_MATCHED = ("content-type", "range")
_NO_CREDENTIAL = re.compile(
    r"referer|origin|sec-.*|access-control-.*|if-.*|content-.*|accept.*|next-.*|trace(parent|state)|sentry-trace|baggage"
    r"|b3|x-b3-.*|x-datadog-.*|newrelic|.*(request|correlation|trace|deployment|invocation)-id|.*(idempotency|version).*"
)

Headers = Iterable[tuple[str, str]]


def credentials_in(headers: Headers) -> list[str]:
    """Names the credentials, such as `authorization (Bearer)` and `cookie sid`, less those that are `undefined`."""
    found = set()
    for name, value in headers:
        scheme, bare = split_scheme(value)
        if name.lower() == "cookie":
            found |= {f"cookie {cookie}" for cookie in _session_cookies(value)}
        elif _is_credential(name.lower(), bare):
            found.add(f"{name.lower()} ({scheme.strip().title()})" if scheme else name.lower())
    return sorted(found)


def headers_to_keep(headers: Headers) -> tuple[tuple[str, str], ...]:
    """Picks the headers by which a recording matches a request. A credential keeps its name and loses its value."""
    kept = []
    for name, value in headers:
        scheme, bare = split_scheme(value)
        if name.lower() in _MATCHED:
            kept.append((name, value))
        elif name.lower() == "cookie":
            if cookies := _session_cookies(value):
                kept.append((name, "; ".join(f"{cookie}={STAND_IN}" for cookie in cookies)))
        elif _is_credential(name.lower(), bare):
            kept.append((name, scheme + STAND_IN))
    return tuple(kept)


def _is_credential(name: str, value: str) -> bool:
    """Whether a header is named like a secret, or is the app's own and has a value that looks like a key."""
    if _NO_CREDENTIAL.fullmatch(name) or is_missing(value):
        return False
    return is_secret(name, value) or looks_random(value) or value.startswith(STAND_IN)


def _session_cookies(header: str) -> list[str]:
    pairs = (cookie.strip().partition("=") for cookie in header.split(";"))
    return [name for name, _, value in pairs if is_secret_name(name) and not is_missing(value)]
