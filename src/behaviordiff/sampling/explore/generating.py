"""Generates one scenario at a time, by letting a walk choose each step from what the page then offers."""

from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass

from behaviordiff.capture.actions.scout import Scout
from behaviordiff.changes.coverage.functions import Reach
from behaviordiff.model.steps.scenario import Control, PageControls
from behaviordiff.sampling.explore.paired_play import PairedPlay, PairedTraces
from behaviordiff.scenarios.actions.base import Scenario
from behaviordiff.scenarios.explorer import Explorer
from behaviordiff.scenarios.targets import sort_of
from behaviordiff.scenarios.walk import Walk
from behaviordiff.search.queue import Budget

NEW_CONTROL_PULL, NEW_LINK_PULL = 1.2, 0.3
"""A new control comes even before an old one whose listener has changed."""
MAX_REFUSALS = 20
"""In one scenario: controls that turn out to be covered once they are scrolled to."""

AfterStep = Callable[[Scenario, Reach], Awaitable[bool]]


@dataclass(frozen=True)
class Goal:
    """What an exploration is after: by default all that the page does, and for following some changed lines."""

    explorer: Explorer
    max_scenarios: int
    """Of those that are played on both sides."""
    score_control: Callable[[Control], float | None] = lambda control: None
    """Says how near a control is to the goal."""
    is_reached: Callable[[bool], bool] = lambda has_witness: False
    """Asked before each scenario."""
    on_played: Callable[[PairedTraces], None] = lambda play: None
    wants_variations: Callable[[], bool] = lambda: False
    """Whether the changed lines have all run, so that it is time to give them other values."""
    returns_to_change: bool = False
    """Whether a scenario ends by running the changed lines once more, which may then meet other data or settings."""
    can_scout: bool = False
    """Whether coverage alone tells that a scenario has got to the goal, so that the others need no comparing."""
    explained_controls: frozenset[Hashable] = frozenset()
    """The sorts of new control that an earlier exploration has used."""
    is_guided: bool = False
    """Whether steps that ran new code are built on. What runs may vary, so a seed then gives other scenarios."""


async def extend_scenario(
    play: PairedPlay | Scout, walk: Walk, goal: Goal, budget: Budget, after_step: AfterStep
) -> None:
    """Takes the walk's steps on a page that has loaded, until it ends or `after_step` returns True.

    That gets the steps so far and what the last one ran. It is first called for the load.
    """
    refusals, is_over = 0, await after_step((), play.take_reach())
    while play.page_controls and not is_over and refusals < MAX_REFUSALS and not budget.is_spent:
        if not (action := walk.choose(_score_controls(play.page_controls, goal))):
            return
        if not await play.step(action):
            walk.refuse()
            refusals += 1
            continue
        reach = play.take_reach()
        after = _score_controls(play.page_controls, goal) if play.page_controls else None
        walk.learn(after, play.effect, reach if goal.is_guided else None)
        is_over = await after_step(tuple(play.actions), reach)


def _score_controls(listed: PageControls, goal: Goal) -> PageControls:
    """Returns the controls with their nearness to the goal."""
    controls = []
    for control in listed.controls:
        pull = control.pull or goal.score_control(control)
        if control.is_new and sort_of(control.target) not in goal.explained_controls:
            pull = max(pull or 0, NEW_LINK_PULL if control.leaves else NEW_CONTROL_PULL)
        controls.append(control.model_copy(update={"pull": pull}))
    return listed.model_copy(update={"controls": controls})
