"""Counts markup, and code that holds a phrase, once the text that it writes is in a page's snapshot."""

import html
import re
from collections.abc import Iterator
from functools import cache, cached_property

from behaviordiff.changes.coverage.sources.interface import CoverageSource, PageEvidence, Seen
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.routes import is_route_of, route_of
from behaviordiff.changes.kinds import MARKUP, PAGES
from behaviordiff.changes.project import Project
from behaviordiff.changes.syntax.markup import TEMPLATE_SYNTAX, count_letters
from behaviordiff.changes.syntax.tokens import Code, Markup, Text

MIN_SHARE_OF_PAGE, MIN_SHARE_OF_TEMPLATE = 0.8, 0.25
"""The share of a file's texts that a page must have to be taken as made from it. A template has branches."""
MIN_LETTERS = 6
"""What those texts must have in all. Fewer could be on a page by chance."""
MAX_SAMPLED_TEXTS = 200
_TEXT_OR_VALUE = re.compile(r'>([^<]+)</t>|<a k="[^"]*" v="([^"]+)"')


class RenderedText(CoverageSource[PageEvidence]):
    def read(self, evidence: PageEvidence) -> Seen:
        seen = Seen()
        if not self._templates and not self._phrases:
            return seen
        texts = (" ".join(html.unescape(text or value).split()) for text, value in _TEXT_OR_VALUE.findall(evidence.xml))
        page = Text("\n".join(texts)).value
        for template in self._templates.values():
            seen |= template.find_on(evidence.url, page)
        for (file, place), phrase in self._phrases.items():
            if phrase in page:
                seen.ran[file].add(place)
        return seen

    def explain(self, file: ChangedFile, left: list[int], total: Seen) -> Iterator[str]:
        if markup := file.proofs(Markup, left).values():
            is_recognisable = file in total.nearness or self._templates[file].is_recognisable
            if not is_recognisable or not all(proof.provable for proof in markup):
                yield "This markup has too little text of its own to tell whether a page showed it."

    @cached_property
    def _templates(self) -> dict[ChangedFile, "_Template"]:
        files = (file for file in self.files if any(isinstance(token.proof, Markup) for token in file.changed))
        return {file: _Template(file, self.project) for file in files}

    @cached_property
    def _phrases(self) -> dict[tuple[ChangedFile, int], str]:
        """By file and place: the text of each use of a constant, and of each entry that is unique in the project."""
        is_unique = cache(lambda phrase: sum(text.count(phrase) for text in self.project.sources.values()) == 1)
        phrases = {}
        for file in self.files:
            for place, token in enumerate(file.wanted):
                proof, is_use = token.proof, place >= len(file.changed)
                if is_use and isinstance(proof, Markup):
                    phrases[file, place] = proof.texts[0]
                elif not is_use and isinstance(proof, Code) and proof.shows and is_unique(proof.shows):
                    phrases[file, place] = proof.shows
        return phrases


class _Template:
    """A file with changed markup. Its pages are known by their address, or by texts that no other file has."""

    def __init__(self, file: ChangedFile, project: Project) -> None:
        source = file.text.value
        proofs = (one.proof for one in file.tokens if isinstance(one.proof, Markup))
        texts = [text for text in dict.fromkeys(text for one in proofs for text in one.texts) if count_letters([text])]
        self._file, self._project = file, project
        self._texts = texts[:: len(texts) // MAX_SAMPLED_TEXTS + 1]
        outside_scripts = re.sub(r"(?is)<script.*?</script", "", source)
        self._is_whole_page = bool(
            file.path.endswith(PAGES)
            and re.search(r"(?i)<html|<!doctype|<title", outside_scripts)
            and not re.search(TEMPLATE_SYNTAX, outside_scripts)
        )
        self._route = route_of(file.path, project) if self._is_whole_page else None
        self._unrendered = [found.span() for found in re.finditer(r"(?is)<(template|noscript)\b.*?</\1", source)]

    @property
    def is_recognisable(self) -> bool:
        return self._route is not None or self._are_distinctive(self._texts)

    def find_on(self, url: str, page: str) -> Seen:
        """Finds the changed markup among a page's texts. An unrelated page shows none of it."""
        found = [text for text in self._texts if text in page]
        share = len(found) / max(1, len(self._texts))
        # At its own address all of a page was there, even what a script has replaced since.
        is_served = share > 0 and self._route is not None and is_route_of(self._route, url)
        if not is_served and not self._has_written(url, found, share):
            return Seen()
        seen = Seen(nearness={self._file: share})
        for place, token in enumerate(self._file.changed):
            if isinstance(proof := token.proof, Markup):
                was_there = is_served and not any(start < token.start < end for start, end in self._unrendered)
                if was_there or (proof.provable and all(text in page for text in proof.texts)):
                    seen.ran[self._file].add(place)
        return seen

    def _has_written(self, url: str, found: list[str], share: float) -> bool:
        """Whether a page that has these of the file's texts was made from it."""
        if share < (MIN_SHARE_OF_PAGE if self._is_whole_page else MIN_SHARE_OF_TEMPLATE):
            return False
        if self._route is not None and any(is_route_of(route, url) for route in self._other_routes):
            return False
        return self._are_distinctive(found)

    def _are_distinctive(self, texts: list[str]) -> bool:
        """Whether the texts are long enough, and no other template has them all."""
        if count_letters(texts) < MIN_LETTERS:
            return False
        return not any(all(text in other for text in texts) for other in self._other_markup)

    @cached_property
    def _other_markup(self) -> list[str]:
        sources = self._project.sources.items()
        return [text for path, text in sources if path != self._file.path and path.endswith((*MARKUP, ".md"))]

    @cached_property
    def _other_routes(self) -> list[str]:
        paths = (path for path in self._project.paths if path != self._file.path and path.endswith(PAGES))
        return [route for path in paths if (route := route_of(path, self._project))]
