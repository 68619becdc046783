"""What a request means: whether it only reads, and which other requests ask for the same."""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from behaviordiff.redaction.names import is_secret
from behaviordiff.safety.words import address_is_a_command

READING = ("GET", "HEAD", "OPTIONS")
_BUSTER = re.compile(r"(_|_?ts?|_dc|cb|r|rand|timestamp|no_?cache|cache_?bust(er)?)=(\d{10,13}|0\.\d{6,})", re.I)

RequestKey = tuple[str, str, str]
"""The method, the address with its query in one spelling, and the body in one spelling."""


def is_read(method: str, url: str, body: str | None) -> bool:
    return (method in READING and not address_is_a_command(url)) or (method == "POST" and _is_graphql_query(body))


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def operation_of(method: str, url: str, body: str | None) -> str | None:
    """Returns the name of the GraphQL operation, or the names of a batch."""
    names = []
    for call in _graphql_calls(method, url, body):
        declared = re.match(
            r"\s*(?:(?:query|mutation|subscription)\s+|(?:query\s*)?\{\s*)(\w+)", str(call.get("query"))
        )
        if name := call.get("operationName") or (declared and "{" in call["query"] and declared[1]):
            names.append(str(name)[:80])
    return ", ".join(sorted(names)) or None


def request_key(method: str, url: str, body: str | None, *, loose: bool = False) -> RequestKey:
    """Returns a key that like requests share. A `loose` one leaves out secrets and the text of a GraphQL query."""
    address = url.partition("#")[0].partition("?")[0]
    if loose and (operation := operation_of(method, url, body)):
        variables = [_parsed(call.get("variables")) or {} for call in _graphql_calls(method, url, body)]
        return method, f"{address} {operation}", json.dumps(_without_secrets(variables), sort_keys=True)
    query = parse_qsl(urlsplit(url).query, keep_blank_values=True)
    kept = sorted((pair for pair in query if not _BUSTER.fullmatch("=".join(pair))), key=lambda pair: pair[0])
    sent = _parsed(body or "")
    if loose:
        kept, sent = [(name, _without_secrets(value, name)) for name, value in kept], _without_secrets(sent)
    return method, f"{address} {kept}", json.dumps(sent, sort_keys=True)


def _graphql_calls(method: str, url: str, body: str | None) -> list[dict[str, Any]]:
    calls = _parsed(body) if method == "POST" else dict(parse_qsl(urlsplit(url).query))
    return [call for call in (calls if isinstance(calls, list) else [calls]) if isinstance(call, dict)]


def _parsed(text: object) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text) if isinstance(text, str) else text
    return text


def _without_secrets(value: Any, name: str = "") -> Any:
    match value:
        case dict():
            return {key: _without_secrets(inner, key) for key, inner in value.items()}
        case list():
            return [_without_secrets(inner, name) for inner in value]
        case str() if is_secret(name, value) or value.startswith("hidden-"):
            return "*"
    return value


def _is_graphql_query(body: str | None) -> bool:
    """Tells whether the body holds only GraphQL queries. A persisted operation may be a mutation."""
    texts = [call.get("query") for call in _graphql_calls("POST", "", body)]
    return bool(texts) and all(
        isinstance(text, str)
        and re.match(r"(\s|#.*\n)*(\{\s*\w|(query|fragment)\b[^{]*\{)", text)
        and not re.search(r"\b(mutation|subscription)\b", _top_level(text))
        for text in texts
    )


def _top_level(query: str) -> str:
    """Returns a query without its strings, comments and selections, in which `subscription` may be a field."""
    rest, count = re.sub(r'"""[\s\S]*?"""|"(?:[^"\\]|\\.)*"|#.*', " ", query), 1
    while count:
        rest, count = re.subn(r"\{[^{}]*\}", " ", rest)
    return rest


def is_persisted(method: str, url: str, body: str | None) -> bool:
    """Whether it names a GraphQL operation and leaves out its text."""
    return any("operationName" in call and not call.get("query") for call in _graphql_calls(method, url, body))
