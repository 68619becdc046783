"""Stores the default branch's metrics, and fetches them for pull requests. No verdict depends on them."""

from behaviordiff.action.step import ActionContext
from behaviordiff.github import trends, workflow
from behaviordiff.github.retry import GitHubError, lacks_permission
from behaviordiff.model.findings.delivery import Delivery
from behaviordiff.model.report import Report


def follow_history(step: ActionContext, report: Report) -> Delivery:
    name = step.name("baseline")
    try:
        if step.event.pushes_default_branch:
            trends.store(step.job, name, report, step.scratch)
        elif step.event.pull_request or step.event.workflow_run or step.event.comment:
            return Delivery(trends=trends.load(step.api, name, step.event.repository, report, step.scratch))
    except GitHubError as error:
        reason = "reading them needs the permission actions: read" if lacks_permission(error) else error
        workflow.log(f"No trends this time: {reason}.")
    return Delivery()
