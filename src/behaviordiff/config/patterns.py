"""What the patterns in a config match."""

import re
from fnmatch import fnmatchcase
from urllib.parse import unquote


def contains(patterns: list[str], text: str) -> bool:
    """Whether a pattern matches any part of a message or a URL."""
    return any(re.search(".*".join(map(re.escape, pattern.split("*"))), text, re.S) for pattern in patterns)


def matches_page(patterns: list[str], path: str) -> bool:
    """Whether a pattern matches a page's whole path. Only `*` is special, and outer slashes do not count."""
    literal = (re.sub(r"[?\[]", r"[\g<0>]", unquote(pattern).strip("/")) for pattern in patterns)
    return any(fnmatchcase(unquote(path).strip("/"), pattern) for pattern in literal)


def matches_file(patterns: list[str], path: str) -> bool:
    """Whether a pattern matches a file's path. A folder's name stands for all that is in it."""
    plain = (pattern.removeprefix("./").rstrip("/") for pattern in patterns)
    return any(fnmatchcase(path, form) for one in plain for form in (one, f"{one}/*", one.replace("**/", "")))
