"""Uses a page's old controls, to learn which faults the base has before one is laid on a new feature."""

from behaviordiff.capture.world.request_guard import RequestGuard
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.model.steps.scenario import PageControls
from behaviordiff.sampling.explore.paired_play import TabPair
from behaviordiff.scenarios.explorer import Explorer
from behaviordiff.scenarios.walk import Walk
from behaviordiff.workspace.workspace import Workspace

MAX_STEPS = 8


async def survey_base(workspace: Workspace, page: Page, viewport: Viewport, guard: RequestGuard) -> None:
    """Adds to the workspace's `base_faults`, once for each page. For a new page, the first old one stands in."""
    new_pages = workspace.captured.new
    page = next((one for one in (page, *workspace.run.pages) if one.name not in new_pages), page)
    if page.name in workspace.features.surveyed:
        return
    workspace.features.surveyed.add(page.name)
    tabs, walk, outlines = TabPair(workspace, page, viewport, guard), Walk(Explorer("survey", MAX_STEPS)), set()
    try:
        async with tabs.paired_play() as play:
            while play.page_controls:
                if play.page_controls.outline not in outlines:
                    outlines.add(play.page_controls.outline)
                    await play.note_base_violations()
                if not (action := walk.choose(_without_new(play.page_controls))):
                    break
                if await play.step(action):
                    walk.learn(play.page_controls and _without_new(play.page_controls), play.effect)
                else:
                    walk.refuse()
            await play.finish()
    finally:
        await tabs.close()


def _without_new(listing: PageControls) -> PageControls:
    return listing.model_copy(update={"controls": [control for control in listing.controls if not control.is_new]})
