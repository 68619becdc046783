"""Keeps what the controls do that only one side has, and films the most telling uses."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from behaviordiff.config.settings import Page, Viewport
from behaviordiff.diff.steps.uses import list_effects, list_holders
from behaviordiff.model.findings.finding import Shots, Use, Video
from behaviordiff.model.folder import file_name
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.steps.scenario import Effect
from behaviordiff.model.steps.trace import Step
from behaviordiff.sampling.explore.paired_play import PairedTraces, TabPair
from behaviordiff.scenarios.actions.base import FieldAction, Scenario
from behaviordiff.scenarios.log import StoredUse
from behaviordiff.scenarios.targets import sort_of
from behaviordiff.workspace.workspace import Workspace

MIN_SCENARIOS, SCENARIOS_WITH_FIELD, MAX_SCENARIOS = 1, 3, 12
"""How many scenarios new controls get. A field gets more, since a fault may need another value."""
MAX_USES, MAX_FILMS, MAX_GONE = 40, 2, 3


@dataclass(frozen=True)
class _Use:
    side: Side
    way: Scenario
    effects: list[str]
    url: str
    nodes: list[str]


class UseRecorder:
    """Follows the plays of one exploration."""

    def __init__(self, workspace: Workspace, page: Page, viewport: Viewport, name: str) -> None:
        self._workspace, self._page, self._viewport, self._name = workspace, page, viewport, name
        self._uses: dict[Hashable, _Use] = {}
        self._new: set[Hashable] = set()
        self._gone: dict[Hashable, Scenario] = {}
        self._used_elsewhere = set(workspace.features.used)
        self._scenarios = 0
        """How many plays have seen a new control that no earlier exploration had used."""

    @property
    def wants_more(self) -> bool:
        """Whether the new controls deserve another scenario."""
        if self._new - self._workspace.features.used:
            return self._scenarios < MAX_SCENARIOS
        has_field = any(isinstance(use.way[-1], FieldAction) for use in self._uses.values())
        return bool(self._new) and self._scenarios < (SCENARIOS_WITH_FIELD if has_field else MIN_SCENARIOS)

    def note(self, play: PairedTraces) -> None:
        self._new |= play.new_controls - self._used_elsewhere
        self._scenarios += bool(self._new) and any(action.target for action in play.actions)
        self._gone = play.gone_controls | self._gone
        for number, step in enumerate(play.pr.steps):
            if step.taken_by == "pr" and step.control and sort_of(step.control) not in self._used_elsewhere:
                self._note_use("pr", play.pr.steps[: number + 1], play.ways[number - 1])

    async def finish(self, tabs: TabPair) -> list[StoredUse]:
        """Tries the controls that are gone, films the longest way through each feature, and returns all the uses."""
        gone = [way for sort, way in self._gone.items() if sort not in self._used_elsewhere]
        for way in sorted(gone, key=len)[:MAX_GONE]:
            await self._try_gone(tabs, way)
        uses = list(self._uses.values())
        stored = [self._store(use) for use in uses]
        longest: dict[str, int] = {}
        for index, use in enumerate(uses):
            feature = self._find_opener(use).way[-1].family
            if use.side == "pr" and use.effects and len(use.way) > len(uses[longest.setdefault(feature, index)].way):
                longest[feature] = index
        for index in list(longest.values())[:MAX_FILMS]:
            stored[index] = await self._film(tabs, uses[index].way, stored[index], index + 1)
        return stored

    def _find_opener(self, use: _Use) -> _Use:
        """Returns the use of the first new control on the way to this one, which may be itself."""
        on_the_way = (one.target for one in use.way[:-1] if one.target and not isinstance(one, FieldAction))
        return next((self._uses[sort] for sort in map(sort_of, on_the_way) if sort in self._uses), use)

    def _note_use(self, side: Side, steps: list[Step], way: Scenario) -> None:
        """Keeps the first use of a control, or a later one if the first did nothing."""
        if not (control := steps[-1].control):
            return
        self._workspace.features.used.add(sort := sort_of(control))
        known = self._uses.get(sort)
        if (known and known.effects) or (not known and len(self._uses) >= MAX_USES):
            return
        effects = list_effects(steps[-2], steps[-1], self._workspace.context.noise)
        if effects or not known:
            self._uses[sort] = _Use(side, way, effects, steps[-2].url, list_holders(steps[-2:]))

    async def _try_gone(self, tabs: TabPair, way: Scenario) -> None:
        async with tabs.paired_play() as paired_play:
            is_there = all([await paired_play.step(action) for action in way[:-1]])
            is_used = is_there and await paired_play.step_on_base(way[-1])
            play = await paired_play.finish()
        if is_used:
            self._note_use("base", play.base.steps, way)

    def _store(self, use: _Use) -> StoredUse:
        nothing = "takes the value" if isinstance(use.way[-1], FieldAction) else "does nothing that could be seen"
        steps = [action.describe() for action in use.way]
        described = Use(side=use.side, steps=steps, does="; ".join(use.effects) or nothing)
        return StoredUse(use=described, url=use.url, nodes=use.nodes, opener=self._find_opener(use).nodes)

    async def _film(self, tabs: TabPair, way: Scenario, stored: StoredUse, number: int) -> StoredUse:
        """Plays the steps again, with a video and with a picture of the first thing that the feature shows."""
        root, viewport = self._workspace.folder.root, self._viewport.name
        folder = Path("videos", file_name(self._page.name), ".".join(filter(None, ("use", self._name, str(number)))))
        has_picture = False
        async with tabs.paired_play(1, {side: root / folder / f"{side}.mp4" for side in SIDES}) as paired_play:
            for action in way:
                if not await paired_play.step(action):
                    return stored
                shows = (
                    paired_play.is_in_feature
                    and paired_play.effect == Effect.SEEN
                    and not isinstance(action, FieldAction)
                )
                if not has_picture and (shows or action is way[-1]):
                    has_picture = True
                    await paired_play.base.take_picture(root / folder / "base.png")
                    await paired_play.pr.take_picture(root / folder / "pr.png")
            play = await paired_play.finish()
        videos = [
            Video(
                viewport=viewport,
                side=side,
                path=f"{folder}/{side}.mp4",
                step_seconds=trace.step_seconds,
                step_points=trace.step_points,
            )
            for side, trace in zip(SIDES, (play.base, play.pr), strict=True)
        ]
        shots = Shots(viewport=viewport, base=f"{folder}/base.png", pr=f"{folder}/pr.png")
        return stored.model_copy(update={"use": stored.use.model_copy(update={"shots": shots, "videos": videos})})
