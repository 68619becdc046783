"""What the patterns in a config match."""

import re
from fnmatch import fnmatchcase
from urllib.parse import unquote


def contains(patterns: list[str], text: str) -> bool:
    """For messages and URLs, of which a pattern may match any part."""
    return any(re.search(".*".join(map(re.escape, pattern.split("*"))), text, re.S) for pattern in patterns)


def matches_page(patterns: list[str], path: str) -> bool:
    """Only `*` is special, and slashes at either end do not count."""
    literal = (re.sub(r"[?\[]", r"[\g<0>]", unquote(pattern).strip("/")) for pattern in patterns)
    return any(fnmatchcase(unquote(path).strip("/"), pattern) for pattern in literal)


def matches_file(patterns: list[str], path: str) -> bool:
    """A folder's name stands for all that is in it."""
    plain = (pattern.removeprefix("./").rstrip("/") for pattern in patterns)
    return any(fnmatchcase(path, form) for one in plain for form in (one, f"{one}/*", one.replace("**/", "")))
