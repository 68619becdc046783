"""Sees what moves on a page, and how far it has scrolled by itself."""

from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.capture.driver.visit import Visit
from behaviordiff.model.observations import Motion


async def watch_motion(visit: Visit) -> None:
    config = visit.browser_side.config
    await visit.inspect("moving", {"ignore": [*config.ignore.selectors, *config.mask]}, seconds=60)


async def collect_motion(page: OpenPage) -> Motion:
    options = {"withCanvases": page.is_step, "masks": page.visit.browser_side.config.mask}
    motion = Motion.model_validate(await page.visit.inspect("motion", options))
    scrubbed = {element: page.visit.scrubber.text(course) for element, course in motion.animations.items()}
    return motion.model_copy(update={"animations": scrubbed})
