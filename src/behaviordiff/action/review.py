"""Adds to a report what GitHub knows of its pull request: the acceptances, and the push before."""

import re

from behaviordiff.action.step import ActionContext
from behaviordiff.analysis.acceptance import with_acceptances
from behaviordiff.analysis.since import with_since
from behaviordiff.github import comment, review, workflow
from behaviordiff.github.retry import GitHubError
from behaviordiff.github.review import StoredAcceptance
from behaviordiff.model.report import Report


def with_review(step: ActionContext, report: Report, number: int | None, head: str | None = None) -> Report:
    """With `head`, the report is about that push to the pull request."""
    stored = read_acceptances(step, number) if report.findings or report.gaps else []
    earlier = None
    if number and head:
        try:
            posted = comment.find(step.api, number, step.inputs.key)
            earlier = posted.memory.before(head) if posted else None
        except GitHubError as error:
            workflow.log(f"The last push's findings could not be read: {error}.")
    return with_since(with_acceptances(report, [one.acceptance for one in stored]), earlier)


def read_acceptances(step: ActionContext, number: int | None) -> list[StoredAcceptance]:
    try:
        return review.list_acceptances(step.api, number, step.inputs.key) if number else []
    except GitHubError as error:
        workflow.log(f"Acceptances could not be read, which takes the permission pull-requests: read: {error}.")
        return []


def find_reviewed_pull(step: ActionContext, report: Report) -> int | None:
    """The pull request whose acceptances count. They go with it through a merge queue, and onto the branch."""
    event = step.event
    if event.pull_request:
        return event.pull_request.number
    if event.merge_group:
        queued = re.search(r"/pr-(\d+)-\w+$", event.merge_group.head_ref)
        return int(queued[1]) if queued else None
    try:
        return step.api.find_merged_pull(step.job.sha) if report.blocked else None
    except GitHubError as error:
        workflow.log(f"The pull request that this push merges could not be found: {error}.")
        return None
