"""Keeps the stories that the base compares without naming them, when a pull request's config would not."""

from behaviordiff.config.settings import Config, Page
from behaviordiff.config.widening import free_name
from behaviordiff.model.findings.review import KeptRule
from behaviordiff.model.record import Side
from behaviordiff.model.run import Server
from behaviordiff.runner.checkout.sides import Checkouts
from behaviordiff.runner.discovery.pages import find_pages
from behaviordiff.safety.policy import WritePolicy


async def with_kept_stories(
    pages: list[Page], checkouts: Checkouts, servers: dict[Side, Server], policy: WritePolicy
) -> tuple[list[Page], list[KeptRule]]:
    """Adds the stories that the base would have detected. Only the running servers can tell that there are any."""
    base = checkouts.base_rules
    if not base or not _detects_stories(base) or _detects_stories(checkouts.config):
        return pages, []
    stories, _ = await find_pages(base, servers, policy)
    if stories == base.pages:
        return pages, []
    lost = [story.model_copy(update={"name": free_name(story.name, pages)}) for story in stories if story not in pages]
    names = [story.name for story in lost]
    rule = KeptRule(key="pages", values=names, edit=f"drops {len(lost)} of the stories that were detected")
    return [*pages, *lost], [rule] if lost else []


def _detects_stories(config: Config) -> bool:
    return config.discover is None and config.pages == Config().pages
