"""What the sources of following share: the lines that are left, the pages that are known, and the budget."""

import time
from collections import defaultdict
from collections.abc import Collection

from behaviordiff.capture.coverage.meter import CoverageMeter
from behaviordiff.changes.coverage.advice import Obstacles
from behaviordiff.changes.coverage.builds import Builds
from behaviordiff.changes.coverage.tracker import Seen
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.project import OTHER_LANGUAGES
from behaviordiff.changes.syntax.tokens import Code
from behaviordiff.config.settings import Follow, Page, Viewport
from behaviordiff.model.coverage import AddedViewport
from behaviordiff.model.wording import format_count
from behaviordiff.sampling.explore.divergences import ActionDivergence
from behaviordiff.sampling.follow.frontier import Frontier
from behaviordiff.sampling.pages.capture import sample_pages
from behaviordiff.scenarios.corpus import Entry
from behaviordiff.scenarios.explorer import Explorer
from behaviordiff.scenarios.log import StoredWitness
from behaviordiff.search.queue import Budget
from behaviordiff.workspace.workspace import Workspace

WantedCode = dict[ChangedFile, list[int]]
"""The code that a search is after, as places in each file's `wanted`."""


class FollowState:
    def __init__(self, workspace: Workspace, meter: CoverageMeter) -> None:
        config, shard = workspace.config, workspace.run.shard
        self.workspace, self.meter, self.settings = workspace, meter, config.follow or Follow()
        self.budget = Budget()
        self.frontier = Frontier(meter.tracker.project, config.pages, workspace.router.policy)
        self.obstacles = Obstacles(turned_off=not config.follow, sign_in_pages=workspace.captured.sign_in_pages)
        self.file_prefix = f"{shard.index}-" if shard else ""
        """Sets the files of this run's explorations apart from another shard's."""
        self.builds: Builds | None = None
        self.shown: list[Page] = []
        """The pages that load on the pull request, whether or not they have been compared."""
        self.compared: set[str] = set()
        self.loaded: set[tuple[str, str]] = set()
        """The page and viewport names for which both sides showed the same page."""
        self.counted_views: set[tuple[str, str]] = set()
        """The page and viewport names whose requests `builds` has counted."""
        self.added_pages: list[Page] = []
        self.added_viewports: dict[str, list[AddedViewport]] = {}
        self.explorers: dict[tuple[Page, Viewport], Explorer] = {}
        self.printed_at = time.monotonic()
        self.views_left: list[tuple[Page, Viewport]] = []
        self._refunded_seconds = 0.0
        self.reported: dict[Page, list[ActionDivergence]] = defaultdict(list)
        """The divergences that have a witness."""
        # Where the sides have the same code again, nothing is left to differ.
        self.open_findings = dict(workspace.open_findings) if meter.tracker.files and config.follow else {}
        """The findings of the comparison before that have yet to be looked for."""
        self.witnessed: set[ChangedFile] = set()
        """The files that a witness is laid on."""
        self.refactored: set[ChangedFile] = set()
        """The files that need no extra scenarios, though their lines showed no difference."""

    def start_from(self, pages: list[Page], loaded: set[tuple[str, str]]) -> None:
        """Takes in the configured pages, once they have been compared."""
        self.compared, self.loaded = {page.name for page in pages}, set(loaded)
        self.shown = [page for page in pages if self.can_explore(page, self.workspace.config.viewports[0])]
        for page in self.shown:
            self._count_prerendered(page)
        # A change that ran whole as the pages loaded, and alters no logic, is most likely a refactoring.
        left = self.list_code_left()
        self.refactored = {file for file in self.meter.tracker.files if file not in left and not file.alters_logic}

    def seen_on(self, page: Page) -> Seen:
        """What loading the page on the pull request showed of the changed files."""
        return self.meter.looks[page.name].seen

    def loads_on_both(self, page: Page) -> bool:
        return (page.name, self.workspace.config.viewports[0].name) in self.loaded

    def can_explore(self, page: Page, viewport: Viewport) -> bool:
        """Whether both sides showed the same page in that viewport, or the page is new."""
        return (page.name, viewport.name) in self.loaded or page.name in self.workspace.captured.new

    @property
    def explained(self) -> set[ChangedFile]:
        """The files that ran where a difference was found. Their unrun lines are still sought, but not their uses."""
        differing = [self.meter.looks[name].seen.ran for name in self.workspace.captured.differing]
        return self.witnessed | {file for ran in differing for file, places in ran.items() if places}

    def list_code_left(self) -> WantedCode:
        """Returns what has not run, in the files that this app could load. An asset is left until it is loaded."""
        tracker, explained = self.meter.tracker, self.explained
        files = (file for file in tracker.files if tracker.is_of_the_app(file) and not tracker.is_left_out(file))
        left = {file: tracker.left(file, with_uses=file not in explained) for file in files}
        for file in explained & left.keys():
            left[file] = [place for place in left[file] if place not in tracker.v8.list_blurred(file)]
        unloaded = [file for file in left if file.kind == "asset" and file not in tracker.total.nearness]
        imported = {file for file in unloaded if len(tracker.project.distances(file.path)) > 1}
        return {file: places for file, places in left.items() if places or file in imported}

    def list_code_without_difference(self, excluded: Collection[ChangedFile] = ()) -> WantedCode:
        """Returns the code that ran and showed no difference, though it may with another input."""
        excluded = self.explained.union(excluded)
        code = {
            file: [place for place in sorted(places) if isinstance(file.wanted[place].proof, Code)]
            for file, places in self.meter.tracker.total.ran.items()
            if file not in excluded
        }
        return {file: places for file, places in code.items() if places}

    def list_server_files(self) -> list[ChangedFile]:
        """Returns the changed files that may yet show a difference in any page that a server makes."""
        tracker, stack = self.meter.tracker, self.workspace.running.pr_stack
        # One such file often makes many pages, so a difference on one says nothing of its other changed lines.
        explained = {file for file in self.explained if len(set(map(file.line_of, range(len(file.changed))))) == 1}
        if not stack or "pr" in self.workspace.running.sites:
            return []
        return [
            file
            for file in tracker.files
            if file not in explained
            and tracker.is_of_the_app(file)
            and (
                (file.kind == "server" and not tracker.is_left_out(file))
                or (stack.renders_pages and file.kind in ("markup", "build", "other"))
                or (file.kind == "other" and file.path.endswith(OTHER_LANGUAGES))
            )
        ]

    def recall(self, wanted: WantedCode) -> dict[ChangedFile, list[Entry]]:
        """Returns for each file the scenarios with which earlier runs came nearest to this code."""
        find = self.workspace.corpus.find_nearest
        return {file: find(file.path, {file.line_of(place) for place in places}) for file, places in wanted.items()}

    def note_witnesses(self, witnesses: list[StoredWitness], sought: Collection[ChangedFile] = ()) -> None:
        """Marks the files that ran last before each difference, which need no second proof.

        If those had all run at the load too, the difference may be due to any file that ran then, or that was sought.
        """
        # One that comes behind another may be only its consequence, whatever ran in its last step.
        for witness in (one for one in witnesses if one.follows is None):
            load, *steps = witness.pr[0].steps
            last = {lines.path for lines in next((step.ran for step in reversed(steps) if step.ran), [])}
            at_load = {lines.path for lines in load.ran}
            paths = last if last - at_load else at_load
            self.witnessed.update(file for file in self.meter.tracker.files if file.path in paths)
            self.witnessed.update(
                file for file in sought if last <= at_load and not self.meter.tracker.total.ran.get(file)
            )

    async def compare_page(self, page: Page) -> bool:
        """Adds the page to the run, unless it is there or `follow.pages` is reached. True if both sides show it.

        It is compared in the first viewport. The others wait in `views_left` while changed lines are left.
        """
        if page.name not in self.compared:
            if len(self.added_pages) >= self.settings.pages:
                self.obstacles.page_limit_hit = True
                return False
            self.compared.add(page.name)
            self.added_pages.append(page)
            first, *others = self.workspace.config.viewports
            self.views_left += [(page, viewport) for viewport in others]
            await self._sample(page, first)
            self._count_prerendered(page)
            self.print_progress(f"added {page.name}")
        return self.loads_on_both(page)

    async def compare_view(self, page: Page, viewport: Viewport) -> None:
        """Compares an added page in a further viewport of the config, unless that has been done."""
        if (page, viewport) in self.views_left:
            await self._sample(page, viewport)
            self.views_left.remove((page, viewport))

    def refund(self, seconds: float) -> None:
        """Gives back time that went into confirming a difference, so that one finding does not cost the next."""
        seconds = min(seconds, self.settings.time_limit - self._refunded_seconds)
        self._refunded_seconds += seconds
        self.budget.deadline += seconds

    async def _sample(self, page: Page, viewport: Viewport) -> None:
        if self.workspace.data.is_own:
            await self.workspace.data.begin_play()
        began, earlier = time.monotonic(), page.name in self.workspace.captured.differing
        self.loaded |= await sample_pages(self.workspace, [page], viewports=[viewport])
        if not earlier and page.name in self.workspace.captured.differing:
            self.refund((time.monotonic() - began) * (1 - 1 / self.workspace.config.confirmation_runs))

    def print_progress(self, what: str) -> None:
        left = format_count(self.meter.tracker.lines_left, "changed line")
        states = sum(len(explorer.states) for explorer in self.explorers.values())
        found = f", {format_count(states, 'state')} found" if states else ""
        self.workspace.progress(f"Following the diff: {what} [{left} left{found}]")
        self.printed_at = time.monotonic()

    def _count_prerendered(self, page: Page) -> None:
        """Counts as run what the build ran to write this page, now that the page is compared."""
        self.meter.tracker.total |= self.meter.tracker.prerendered_for(page.url, self.meter.prerendered)
