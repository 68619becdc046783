"""The pages that following could try, in the order in which they are worth trying."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from behaviordiff.changes.hints.routes import relevance
from behaviordiff.changes.project import Project
from behaviordiff.config.settings import Page, app_path, page_name
from behaviordiff.redaction.redactor import is_hidden
from behaviordiff.safety.policy import WritePolicy

MOST_ALIKE = 2
"""Pages whose paths differ only in their last part, such as a blog's posts, that are tried before all others are."""
MOST_CANDIDATES = 2000
MOST_RANKED_FILES = 50
_NO_PAGE = re.compile(r"\.(?!html?$|php$)[a-z][a-z0-9]{1,4}$|^/api(/|$)", re.IGNORECASE)


class Candidates:
    def __init__(self, project: Project, known: list[Page], policy: WritePolicy) -> None:
        self._project, self._policy = project, policy
        self._waiting: list[Page] = []
        self._places = {place_of(page.url) for page in known}
        self._names = {page.name for page in known}
        self._tried: Counter[str] = Counter()
        self._scores: dict[tuple[str, str], float] = {}

    def __len__(self) -> int:
        return len(self._waiting)

    def offer(self, found: Iterable[Page | str]) -> None:
        for one in found:
            url = one if isinstance(one, str) else one.url
            unfit = not re.match(r"/(?!/)", url) or _NO_PAGE.search(url.partition("?")[0]) or is_hidden(url)
            if unfit or place_of(url) in self._places or len(self._places) >= MOST_CANDIDATES:
                continue
            if not self._policy.may_open(url):
                continue
            with suppress(ValueError):
                if not isinstance(one, str):
                    self._add(one)
                else:
                    path = app_path(re.sub(r"#(?!!?/).*", "", url))
                    self._add(Page(url=path, name=page_name(path.replace("/#/", "/"))[:200]))

    def relevance(self, page: Page, path: str) -> float:
        if (page.url, path) not in self._scores:
            self._scores[page.url, path] = relevance(page.url, path, self._project)
        return self._scores[page.url, path]

    def take(self, paths: list[str], count: int, least: float = 0) -> list[Page]:
        """The likeliest to show any of these files, if they are at least so relevant. Ties keep their order."""
        # A page that was loaded since an address was offered may have said more of it.
        self._waiting = [page for page in self._waiting if self._policy.may_open(page.url)]
        taken = []
        for _ in range(count):
            scores = [
                max((self.relevance(page, path) for path in paths[:MOST_RANKED_FILES]), default=0)
                - (self._tried[_family(page.url)] >= MOST_ALIKE)
                for page in self._waiting
            ]
            if not scores or (least and max(scores) < least):
                break
            taken.append(self._waiting.pop(scores.index(max(scores))))
            self._tried[_family(taken[-1].url)] += 1
        return taken

    def take_at(self, url: str) -> Page | None:
        """The page at this address, unless it has been tried."""
        self.offer([url])
        page = next((one for one in self._waiting if place_of(one.url) == place_of(url)), None)
        if page:
            self._waiting.remove(page)
        return page if page and self._policy.may_open(page.url) else None

    def _add(self, page: Page) -> None:
        self._places.add(place_of(page.url))
        name = "".join(char if char.isprintable() else "?" for char in page.name)
        name = page.url if name in self._names else name
        self._names.add(name)
        self._waiting.append(page.model_copy(update={"name": name}))


def place_of(url: str) -> str:
    """Equal for the spellings of one page. Of a query only a story's id counts, since queries have no end."""
    parts = urlsplit(url)
    route = parts.fragment.partition("?")[0].rstrip("/") if parts.fragment.startswith(("/", "!/")) else ""
    names = parts.query if "viewMode=story" in parts.query else re.sub(r"=[^&]*", "", parts.query)
    return f"{re.sub(r'(/index)?[.]html?$', '', parts.path).rstrip('/')}?{names}#{route}"


def _family(url: str) -> str:
    folder, _, name = re.sub(r"\d+", "0", urlsplit(url).path.rstrip("/")).rpartition("/")
    return f"{folder}/*" if folder and (len(name) > 15 or "0" in name) else url
