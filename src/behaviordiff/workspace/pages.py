"""Settles which pages a workspace compares, once its servers can be asked."""

from collections.abc import Sequence
from dataclasses import replace

from behaviordiff.capture.flows.script import unmatched_warnings
from behaviordiff.config.settings import Page
from behaviordiff.model.failure import RunError
from behaviordiff.runner.discovery.kept_stories import with_kept_stories
from behaviordiff.runner.discovery.pages import find_pages
from behaviordiff.workspace.workspace import Workspace


async def with_pages(workspace: Workspace, asked: Sequence[str]) -> Workspace:
    """Adds the pages that discovery finds, and then keeps those that `asked` names, if it names any."""
    checkouts, config, flows = workspace.checkouts, workspace.config, workspace.flows
    pages, warnings = await _discover(workspace)
    pages, kept = await with_kept_stories(pages, checkouts, workspace.running.servers, workspace.router.policy)
    discovered = [page.name for page in pages if page not in checkouts.config.pages]
    run = workspace.run.with_settings(pages=choose_pages(pages, asked))
    run = run.with_more(warnings=warnings, kept_rules=kept, discovered=discovered)
    if flows:
        unmatched = unmatched_warnings(flows.script, config, pages, flows.exports)
        run = run.with_more(warnings=unmatched, gaps=flows.setup_gaps(config))
    return replace(workspace, run=run)


def choose_pages(pages: list[Page], asked: Sequence[str]) -> list[Page]:
    """The pages that --page names, by name or by path. A path need not be in the config."""
    chosen = {}
    for name in asked:
        page = next((page for page in pages if name in (page.name, page.url)), None)
        if not page and not name.startswith("/"):
            known = ", ".join(page.name for page in pages[:20])
            raise RunError(f"There is no page named {name}.", advice=f"Give a path such as /about, or one of: {known}.")
        page = page or Page(url=name, name=name)
        chosen[page.name] = page
    return list(chosen.values()) or pages


async def _discover(workspace: Workspace) -> tuple[list[Page], list[str]]:
    """If the base's way to discover pages finds none, the pull request that mends it must still be compared."""
    config, servers, policy = workspace.config, workspace.running.servers, workspace.router.policy
    try:
        return await find_pages(config, servers, policy)
    except RunError as error:
        own = workspace.checkouts.pr.config.discover
        if error.failure.step != "discover" or own == config.discover:
            raise
        pages, warnings = await find_pages(config.model_copy(update={"discover": own}), servers, policy)
        return pages, [f"Pages were found as the pr's config says, because the base's finds none: {error}", *warnings]
