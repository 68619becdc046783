"""The pages that following knows of and has not tried yet."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, partial
from urllib.parse import urlsplit

from behaviordiff.changes.hints.routes import relevance
from behaviordiff.changes.project import Project
from behaviordiff.config.settings import Page, app_path, page_name
from behaviordiff.redaction.redactor import is_hidden
from behaviordiff.safety.policy import WritePolicy
from behaviordiff.search import ranking

MAX_SIMILAR_PAGES = 2
"""So many pages that differ only in an id or a slug, such as a blog's posts, are tried before all others are."""
MIN_SLUG_LENGTH = 16
MAX_QUERIES = 10
"""Of pages that differ only in the values of their query, which have no end."""
MAX_PAGES = 2000
MAX_RANKED_FILES = 50
MAX_NAME_LENGTH = 200
_NO_PAGE = re.compile(r"\.(?!html?$|php$)[a-z][a-z0-9]{1,4}$|^/api(/|$)", re.IGNORECASE)


class Frontier:
    def __init__(self, project: Project, known: list[Page], policy: WritePolicy) -> None:
        self._guess_relevance = cache(partial(relevance, project=project))
        self._remembered: set[tuple[str, str]] = set()
        self.waiting: dict[str, Page] = {}
        """By canonical address."""
        self._policy = policy
        self._addresses = {canonical_address(page.url) for page in known}
        self._queries = Counter(_without_query_values(page.url) for page in known)
        self._names = {page.name for page in known}
        self._taken_by_pattern: Counter[str] = Counter()

    def relevance(self, url: str, path: str) -> float:
        """Returns how likely the page at this URL is to show the file at this path."""
        return ranking.REMEMBERED if (url, path) in self._remembered else self._guess_relevance(url, path)

    def remember(self, url: str, path: str) -> None:
        """Adds a page on which an earlier run got to this file."""
        self._remembered.add((url, path))
        self.add([url])

    def add(self, found: Iterable[Page | str]) -> None:
        """Adds the pages, or the URLs, that are new and safe to open."""
        for page in filter(None, map(self._as_new_page, found)):
            name = "".join(char if char.isprintable() else "?" for char in page.name)
            name = page.url if name in self._names else name
            self._names.add(name)
            self._addresses.add(canonical_address(page.url))
            self._queries[_without_query_values(page.url)] += 1
            self.waiting[canonical_address(page.url)] = page.model_copy(update={"name": name})

    def is_untried(self, url: str) -> bool:
        return bool(self._as_new_page(url)) or canonical_address(url) in self.waiting

    def take_at(self, url: str) -> Page | None:
        """Removes and returns the page at this address, unless it has been tried or may not be opened."""
        self.add([url])
        page = self.waiting.pop(canonical_address(url), None)
        return page if page and self._policy.may_open(page.url) else None

    def score_pages(self, paths: list[str]) -> dict[str, float]:
        """Returns how likely each waiting page is to show any of these files, by its canonical address."""
        # A page that was loaded since an address was added may have shown that the address writes.
        self.waiting = {address: page for address, page in self.waiting.items() if self._policy.may_open(page.url)}
        scores = {}
        for address, page in self.waiting.items():
            scores[address] = max((self.relevance(page.url, path) for path in paths[:MAX_RANKED_FILES]), default=0)
            if self._taken_by_pattern[_path_pattern(page.url)] >= MAX_SIMILAR_PAGES:
                scores[address] -= 1
        return scores

    def take_best(self, paths: list[str], count: int, min_score: float = -math.inf) -> list[Page]:
        """Removes and returns the pages that are likeliest to show any of these files. Ties keep their order."""
        taken: list[Page] = []
        while len(taken) < count and (scores := self.score_pages(paths)) and max(scores.values()) >= min_score:
            taken.append(self.waiting.pop(max(scores, key=scores.__getitem__)))
            self._taken_by_pattern[_path_pattern(taken[-1].url)] += 1
        return taken

    def _as_new_page(self, found: Page | str) -> Page | None:
        """Returns it as a page, or None if it is no page of the app, is known already or may write."""
        url = found if isinstance(found, str) else found.url
        if not re.match(r"/(?!/)", url) or _NO_PAGE.search(url.partition("?")[0]) or is_hidden(url):
            return None
        if canonical_address(url) in self._addresses or len(self._addresses) >= MAX_PAGES:
            return None
        has_many_like_it = "viewMode=story" not in url and self._queries[_without_query_values(url)] >= MAX_QUERIES
        if has_many_like_it or not self._policy.may_open(url):
            return None
        if isinstance(found, Page):
            return found
        try:
            path = app_path(re.sub(r"#(?!!?/).*", "", url))
            return Page(url=path, name=page_name(path.replace("/#/", "/"))[:MAX_NAME_LENGTH])
        except ValueError:
            return None


def canonical_address(url: str) -> str:
    """Returns one text for all spellings of a page."""
    parts = urlsplit(url)
    route = parts.fragment.partition("?")[0].rstrip("/") if parts.fragment.startswith(("/", "!/")) else ""
    return f"{re.sub(r'(/index)?[.]html?$', '', parts.path).rstrip('/')}?{parts.query}#{route}"


def _without_query_values(url: str) -> str:
    return re.sub(r"=[^&#]*", "", canonical_address(url))


def _path_pattern(url: str) -> str:
    """Returns the path with a last part that is an id or a slug replaced by `*`."""
    folder, _, name = re.sub(r"\d+", "0", urlsplit(url).path.rstrip("/")).rpartition("/")
    if folder and (len(name) >= MIN_SLUG_LENGTH or "0" in name):
        return f"{folder}/*"
    return url if "viewMode=story" in url else _without_query_values(url)
