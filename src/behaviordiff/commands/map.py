"""`map`: searches one side, and keeps in the cache how each of its functions is reached."""

import asyncio
from dataclasses import replace

from behaviordiff.model.failure import RunError
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.run import Progress
from behaviordiff.model.wording import format_count
from behaviordiff.runner.checkout.changes import track_changes
from behaviordiff.sampling.flows import sign_in
from behaviordiff.sampling.mapping import AppMapper, save_corpus
from behaviordiff.workspace.copies import ChosenSides, begin_run, checked_out, temporary_folder
from behaviordiff.workspace.opening import open_workspace, read_inputs


async def map_app(sides: ChosenSides, minutes: float, progress: Progress, overrides: dict[str, object]) -> list[str]:
    """Maps the pr side, and returns the lines to print. What it has learnt is kept even if it is interrupted."""
    with checked_out(sides) as checkouts, temporary_folder() as out:
        if not (tracker := await asyncio.to_thread(track_changes, checkouts)):
            raise RunError("A URL cannot be mapped, since it has no source.", advice="Name a git ref or a folder.")
        if not checkouts.config.follow:
            return ["Following is off (follow: false), so no run would use a corpus."]
        inputs = await read_inputs(checkouts, begin_run(checkouts, None, tests=None, **overrides))
        inputs = replace(inputs, tracker=tracker, measures_all=True)
        async with open_workspace(inputs, RunFolder(out), progress, pr_alone=True) as workspace:
            if workspace.flows and (missing := await sign_in(workspace, workspace.flows, workspace.config.pages)):
                raise RunError(f"The app cannot be mapped: {next(iter(missing.values()))}.")
            mapper = AppMapper(workspace, minutes * 60)
            try:
                await mapper.search()
            finally:
                is_saved = save_corpus(workspace, mapper.pages)
            workspace.running.check()
    if not mapper.pages:
        raise RunError("No page of the app loaded, so nothing was mapped.", advice="List one under the key pages.")
    functions = sum(len(lines) for entry in workspace.corpus.added for lines in entry.functions.values())
    if not functions:
        return ["No function of the app's own files was seen to run, so there is nothing to keep."]
    if not is_saved:
        raise RunError("The corpus could not be written to the cache.", advice="Set BEHAVIORDIFF_CACHE to a folder.")
    work = f"{format_count(mapper.scenarios, 'scenario')} of {format_count(mapper.steps, 'step')} in all"
    pages = format_count(len(mapper.pages), "page")
    return [f"Found ways to {format_count(functions, 'function')} on {pages}, with {work}."]
