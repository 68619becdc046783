"""What the parts of following share: the lines that are left, the pages that are known, and the time."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from behaviordiff.capture.coverage.meter import CoverageMeter
from behaviordiff.changes.coverage.advice import Obstacles
from behaviordiff.changes.coverage.builds import Builds
from behaviordiff.changes.files import ChangedFile
from behaviordiff.config.settings import Follow, Page
from behaviordiff.model.coverage import AddedViewport
from behaviordiff.model.steps.scenario import StoredWitness
from behaviordiff.sampling.follow.candidates import Candidates
from behaviordiff.sampling.pages.capture import sample_pages
from behaviordiff.workspace.workspace import Workspace

Aims = dict[ChangedFile, list[int]]
"""Places in each file's `wanted`."""
RESERVED_SHARE, MOST_RESERVED_SECONDS = 0.12, 20
"""Nothing new is begun in the last part of the time, which is for confirming the difference in hand."""


@dataclass
class Search:
    workspace: Workspace
    meter: CoverageMeter
    settings: Follow
    candidates: Candidates
    shown: list[Page]
    """The pages that load on the pull request, whether or not they have been compared."""
    loaded: set[tuple[str, str]]
    """The page and viewport names for which both sides showed the same page."""
    compared: set[str]
    builds: Builds | None = None
    counted_views: set[tuple[str, str]] = field(default_factory=set)
    """The page and viewport names of which `builds` has been told."""
    added_pages: list[Page] = field(default_factory=list)
    added_viewports: dict[str, list[AddedViewport]] = field(default_factory=dict)
    witnessed: set[ChangedFile] = field(default_factory=set)
    obstacles: Obstacles = field(default_factory=Obstacles)
    _spent: float = 0
    _deadline: float = 0

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Only the time in here counts against `follow.timeLimit`."""
        began, limit = time.monotonic(), self.settings.time_limit
        self._deadline = began + limit - min(MOST_RESERVED_SECONDS, limit * RESERVED_SHARE) - self._spent
        yield
        self._spent += time.monotonic() - began

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def may_go_on(self) -> bool:
        """To be asked only when there is something more to try, since a no is reported as a cut."""
        self.obstacles.time_limit_hit |= self.seconds_left <= 0
        return self.seconds_left > 0

    @property
    def explained(self) -> set[ChangedFile]:
        """The files that ran where the sides differ. Their lines are still sought, but nothing more of them."""
        differing = [self.meter.looks[name].seen.ran for name in self.workspace.captured.differing]
        return self.witnessed | {file for ran in differing for file, places in ran.items() if places}

    def aims(self) -> Aims:
        """What is left, in the files that this app could load. A picture or a font is left until it is loaded."""
        tracker = self.meter.tracker
        explained = self.explained
        files = (file for file in tracker.files if tracker.is_of_the_app(file) and not tracker.is_left_out(file))
        left = {file: tracker.left(file, with_uses=file not in explained) for file in files}
        unloaded = [file for file in left if file.kind == "asset" and file not in tracker.total.nearness]
        named = {file for file in unloaded if len(tracker.project.distances(file.path)) > 1}
        return {file: places for file, places in left.items() if places or file in named}

    def count_prerendered(self, page: Page) -> None:
        """What the build ran for a page counts once that page is compared."""
        self.meter.tracker.total |= self.meter.tracker.prerendered_for(page.url, self.meter.prerendered)

    def count_witnesses(self, witnesses: list[StoredWitness], sought: Iterable[ChangedFile] = ()) -> None:
        """A file that was sought, or that ran, on the way to a difference needs no second proof."""
        paths = {lines.path for witness in witnesses for step in witness.pr[0].steps for lines in step.ran}
        self.witnessed.update(
            sought if witnesses else (), (one for one in self.meter.tracker.files if one.path in paths)
        )

    async def compare(self, page: Page) -> bool:
        """Adds the page to the run, if there is room. True if both sides show it."""
        if page.name not in self.compared:
            if len(self.added_pages) >= self.settings.pages:
                self.obstacles.page_limit_hit = True
                return False
            self.compared.add(page.name)
            self.added_pages.append(page)
            self.loaded |= await sample_pages(self.workspace, [page])
            self.count_prerendered(page)
            self.say(f"added {page.name}")
        return (page.name, self.workspace.config.viewports[0].name) in self.loaded

    def say(self, what: str) -> None:
        left = self.meter.tracker.lines_left
        self.workspace.progress(f"Following the diff: {what} [{left} changed line{'s' * (left != 1)} left]")
