"""Tells from a page's snapshot which of a file's changed markup is on it."""

import html
import re
from functools import cached_property

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.routes import is_route_of, route_of
from behaviordiff.changes.kinds import MARKUP
from behaviordiff.changes.project import Project
from behaviordiff.changes.syntax.markup import TEMPLATE_SYNTAX, count_letters
from behaviordiff.changes.syntax.tokens import Markup, Text

SAME_PAGE, SAME_TEMPLATE = 0.8, 0.25
"""The share of a file's texts that a page must have to be taken as made from it. A template has branches."""
FEWEST_LETTERS = 6
"""What those texts must have in all. Fewer could be on a page by chance."""
MOST_SAMPLED_TEXTS = 200
_TEXT_OR_VALUE = re.compile(r'>([^<]+)</t>|<a k="[^"]*" v="([^"]+)"')


def texts_on(xml: str) -> str:
    """The texts and the values of attributes in a snapshot, one to a line."""
    found = (" ".join(html.unescape(text or value).split()) for text, value in _TEXT_OR_VALUE.findall(xml))
    return Text("\n".join(found)).value


class RenderedMarkup:
    """Knows one file by its address, or by texts that no other file would have written."""

    def __init__(self, file: ChangedFile, project: Project) -> None:
        source = file.text.value
        proofs = (one.proof for one in file.tokens if isinstance(one.proof, Markup))
        texts = [text for text in dict.fromkeys(text for one in proofs for text in one.texts) if count_letters([text])]
        self._file, self._project = file, project
        self._texts = texts[:: len(texts) // MOST_SAMPLED_TEXTS + 1]
        outside_scripts = re.sub(r"(?is)<script.*?</script", "", source)
        self._is_whole_page = bool(
            file.path.endswith((".html", ".htm"))
            and re.search(r"(?i)<html|<!doctype|<title", outside_scripts)
            and not re.search(TEMPLATE_SYNTAX, outside_scripts)
        )
        self._route = route_of(file.path, project) if self._is_whole_page else None
        self._unrendered = [found.span() for found in re.finditer(r"(?is)<(template|noscript)\b.*?</\1", source)]

    @property
    def can_be_recognised(self) -> bool:
        return self._route is not None or self._tell_it_apart(self._texts)

    def on(self, url: str, page: str) -> tuple[float, set[int]] | None:
        """The share of its texts that the page has, and the changed places that show. None for an unrelated page."""
        found = [text for text in self._texts if text in page]
        share = len(found) / max(1, len(self._texts))
        # At its own address all of a page was there, even what a script has replaced since.
        served = share > 0 and self._route is not None and is_route_of(self._route, url)
        if not served and not self._is_written_from_it(url, found, share):
            return None
        places = set()
        for place, token in enumerate(self._file.changed):
            if isinstance(proof := token.proof, Markup):
                was_there = served and not any(start < token.start < end for start, end in self._unrendered)
                if was_there or (proof.provable and all(text in page for text in proof.texts)):
                    places.add(place)
        return share, places

    def _is_written_from_it(self, url: str, found: list[str], share: float) -> bool:
        if share < (SAME_PAGE if self._is_whole_page else SAME_TEMPLATE):
            return False
        if self._route is not None and any(is_route_of(route, url) for route in self._other_pages):
            return False
        return self._tell_it_apart(found)

    def _tell_it_apart(self, texts: list[str]) -> bool:
        if count_letters(texts) < FEWEST_LETTERS:
            return False
        return not any(all(text in other for text in texts) for other in self._other_markup)

    @cached_property
    def _other_markup(self) -> list[str]:
        sources = self._project.sources.items()
        return [text for path, text in sources if path != self._file.path and path.endswith((*MARKUP, ".md"))]

    @cached_property
    def _other_pages(self) -> list[str]:
        paths = (path for path in self._project.paths if path != self._file.path and path.endswith((".html", ".htm")))
        return [route for path in paths if (route := route_of(path, self._project))]
