"""Leaves in the folder of a run that ended early only what can be relied on."""

import shutil

from behaviordiff.diff.network.backend import is_unreachable
from behaviordiff.model.record import SIDES
from behaviordiff.model.run import Run
from behaviordiff.model.sample import Sample
from behaviordiff.workspace.workspace import Workspace

REASON = "the run ended before it was compared"


def drop_unfinished(workspace: Workspace, run: Run) -> Run:
    """Removes the captures that were not confirmed yet, and those that a dying server or browser spoilt."""
    folder, missing = workspace.folder, {}
    for page in run.pages:
        for viewport in run.viewports_of(page):
            places = [folder.place(side, page.name, viewport.name) for side in SIDES]
            base, pr = map(folder.samples, places)
            is_finished = (page.name, viewport.name) in workspace.captured.results or (base and pr and pr[0].identical)
            if not is_finished or any(map(_is_spoilt, (*base, *pr))):
                missing[page.name] = REASON
                workspace.captured.results.pop((page.name, viewport.name), None)
                shutil.rmtree(places[0].parent, ignore_errors=True)
            again = [folder.place(side, page.name, viewport.name, same_data=True) for side in SIDES]
            if min(len(folder.samples(place)) for place in again) < run.config.confirmation_runs:
                for place in again:
                    shutil.rmtree(place, ignore_errors=True)
    return run.model_copy(update={"missing": missing | run.missing})


def _is_spoilt(sample: Sample) -> bool:
    if sample.outcome == "crashed" or (sample.outcome == "failed" and sample.status is None):
        return True
    return any(request.url.startswith("/") and is_unreachable(request) for request in sample.requests)
