"""Tells from a page's snapshot which of a file's changed markup is on it."""

import re

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.project import Project
from behaviordiff.changes.routes import is_route_of, route_of
from behaviordiff.changes.syntax.markup import TEMPLATE_SYNTAX
from behaviordiff.changes.syntax.tokens import Markup

SAME_PAGE, SAME_TEMPLATE = 0.8, 0.25
"""The share of a file's texts that a page must have to be taken as made from it. A template has branches."""
MOST_SAMPLED_TEXTS = 200


class RenderedMarkup:
    """Knows one file by its texts."""

    def __init__(self, file: ChangedFile, project: Project) -> None:
        source = file.text.value
        texts = [
            *dict.fromkeys(text for one in file.tokens if isinstance(one.proof, Markup) for text in one.proof.texts)
        ]
        self._file, self._texts = file, texts[:: len(texts) // MOST_SAMPLED_TEXTS + 1]
        outside_scripts = re.sub(r"(?is)<script.*?</script", "", source)
        self._is_whole_page = bool(
            file.path.endswith((".html", ".htm"))
            and re.search(r"(?i)<html|<!doctype|<title", outside_scripts)
            and not re.search(TEMPLATE_SYNTAX, outside_scripts)
        )
        self._route = route_of(file.path, project) if self._is_whole_page else None
        self._unrendered = [found.span() for found in re.finditer(r"(?is)<(template|noscript)\b.*?</\1", source)]

    def on(self, url: str, page: str) -> tuple[float, set[int]] | None:
        """The share of its texts that the page has, and the changed places that show. None for an unrelated page."""
        share = sum(text in page for text in self._texts) / max(1, len(self._texts))
        # At its own address all of a page was there, even what a script has replaced since.
        served = share > 0 and self._route is not None and is_route_of(self._route, url)
        if not served and share < (SAME_PAGE if self._is_whole_page else SAME_TEMPLATE):
            return None
        places = set()
        for place, token in enumerate(self._file.changed):
            was_there = served and not any(start < token.start < end for start, end in self._unrendered)
            if isinstance(token.proof, Markup) and (was_there or all(text in page for text in token.proof.texts)):
                places.add(place)
        return share, places
