"""Adds to a report what GitHub remembers: the acceptances, the push before, and the default branch's trends."""

import re

from behaviordiff.action.context import ActionContext
from behaviordiff.analysis.acceptance import apply_acceptances
from behaviordiff.analysis.since import with_since
from behaviordiff.github import workflow
from behaviordiff.github.comments.acceptances import StoredAcceptance, list_acceptances
from behaviordiff.github.comments.comment import find_comment
from behaviordiff.github.storage import trends
from behaviordiff.github.transport import GitHubError, log_refusal
from behaviordiff.model.findings.delivery import Delivery
from behaviordiff.model.report import Report


def add_review(step: ActionContext, report: Report, number: int | None, head: str | None = None) -> Report:
    """Apply a pull request's acceptances to the report. With `head`, also say what is new since the push before it."""
    stored = read_acceptances(step, number) if number and (report.findings or report.gaps) else []
    earlier = None
    with log_refusal("The last push's findings could not be read"):
        if number and head and (posted := find_comment(step.api, number, step.inputs.key)):
            earlier = posted.memory.find_run_before(head)
    return with_since(apply_acceptances(report, [one.acceptance for one in stored]), earlier)


def read_acceptances(step: ActionContext, number: int) -> list[StoredAcceptance]:
    with log_refusal("Acceptances could not be read, which takes the permission pull-requests: read"):
        return list_acceptances(step.api, number, step.inputs.key)
    return []


def find_reviewed_pull(step: ActionContext, report: Report) -> int | None:
    """Find the pull request whose acceptances count. They go with it through a merge queue, and onto the branch."""
    event = step.event
    if event.pull_request:
        return event.pull_request.number
    if event.merge_group:
        queued = re.search(r"/pr-(\d+)-\w+$", event.merge_group.head_ref)
        return int(queued[1]) if queued else None
    if report.blocked:
        with log_refusal("The pull request that this push merges could not be found"):
            return step.api.find_merged_pull(step.job.sha)
    return None


def store_or_load_trends(step: ActionContext, report: Report) -> Delivery:
    """Store the metrics of a push to the default branch, or load those for a pull request. They change no verdict."""
    event, name = step.event, step.name_part("baseline")
    try:
        if event.pushes_default_branch:
            trends.store_metrics(step.job, name, report, step.scratch)
        elif event.pull_request or event.workflow_run or event.comment:
            return Delivery(trends=trends.load_trends(step.api, name, event.repository, report, step.scratch))
    except GitHubError as error:
        reason = "reading them needs the permission actions: read" if error.lacks_permission else error
        workflow.log(f"No trends this time: {reason}.")
    return Delivery()
