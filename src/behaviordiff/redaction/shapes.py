"""Finds the secrets that their shape gives away, such as GitHub's tokens and private keys.

The patterns are those of detect-secrets. RE2 runs them, so the time grows only with the length of the text.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import re2

from behaviordiff.redaction.found import Found

_KEY_LINE = r"(?m:^[ \t]*([A-Za-z0-9+/]{64}|[A-Za-z0-9+/]{70})$)"
"""A line of a private key, for a log or a diff that is read one line at a time."""
_OWN = [
    # Services that detect-secrets does not know, or knows only at one length.
    r"\b(?:gh[pousr]_|github_pat_|[sr]k_(?:live|test)_|whsec_|glpat-|sk-(?:proj|ant)-|AIza|pypi-AgE)[\w-]{16,}",
    r"PRIVATE KEY(?: BLOCK)?-----\s*((?:[A-Za-z0-9+/=]{4,}\s*)+)",
    _KEY_LINE,
]
_NAMED = [
    ("token", r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
    ("token", r"\bBearer ([\w.~+/=-]{8,})"),
    ("password", r"://([^/\s:@\"<\\\[]*:[^/\s@\"<\\\[][^/\s@\"<\\]*|[\w-]{16,})@"),
]
"""Secrets that are no service's key."""
_LEFT_OUT = (
    # It matches any 64 bytes in base64, such as a script's integrity hash. `AccountKey=` is found by its name.
    "AzureStorageKeyDetector",
    # These match a part of the secret, or more than the secret. Patterns above take their place.
    "BasicAuthDetector",
    "JwtTokenDetector",
    "PrivateKeyDetector",
)
_PREFIX = re.compile(r"[a-z]{1,7}")
"""Some patterns have a group for their prefix, such as `ghp`, and not for the secret."""


def find_by_shape(text: str) -> Iterator[Found]:
    any_shape, shapes = _compile_patterns()
    for number in sorted(any_shape.Match(text) or ()):
        name, pattern = shapes[number]
        for match in pattern.finditer(text):
            groups = [one for one in range(1, pattern.groups + 1) if match[one] and not _PREFIX.fullmatch(match[one])]
            start, end = match.span(groups[-1] if groups else 0)
            # Some patterns take in the characters around the secret.
            value = text[start:end].lstrip(' \t\r\n=:"').rstrip(' \t\r\n"')
            start = text.index(value, start)
            is_word = len(value) < 16 and value.rstrip(".").isalpha()
            is_checksum = pattern.pattern == _KEY_LINE and (value.isalpha() or value in (value.lower(), value.upper()))
            if value and not is_word and not is_checksum:
                yield Found(start, start + len(value), name, value)


@cache
def _compile_patterns() -> tuple[Any, list[tuple[str, Any]]]:
    """Returns a set that finds all of a text's shapes in one pass, and each shape with the name for its secrets."""
    options = re2.Options()
    options.log_errors = False
    shapes = [(name, re2.compile(source, options)) for name, source in _NAMED]
    shapes += [("", re2.compile(source, options)) for source in _OWN]
    for source in _list_library_patterns():
        # RE2 refuses to look behind. The patterns that do are for a value after a name, which fields.py finds.
        with suppress(re2.error):
            shapes.append(("", re2.compile(source, options)))
    any_shape = re2.Set.SearchSet(options)
    for _, pattern in shapes:
        any_shape.Add(pattern.pattern)
    any_shape.Compile()
    return any_shape, shapes


def _list_library_patterns() -> Iterator[str]:
    # Imported here since it takes a moment, and some commands redact nothing.
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    for detector in get_mapping_from_secret_type_to_class().values():
        if issubclass(detector, RegexBasedDetector) and detector.__name__ not in _LEFT_OUT:
            for pattern in detector().denylist:
                source = pattern.pattern.strip() if pattern.flags & re.VERBOSE else pattern.pattern
                # Without the boundary, a picture in base64 would match now and then.
                boundary = "" if source.startswith(r"(?:\s") else r"\b"
                yield f"{boundary}(?{'i' if pattern.flags & re.IGNORECASE else ''}:{source})"
