"""Decides whether a result gets a comment, and posts it with its pictures."""

from pathlib import Path

from behaviordiff.action.step import ActionContext
from behaviordiff.analysis.since import summarise
from behaviordiff.github import comment, pictures, workflow
from behaviordiff.github.comment import Stamp
from behaviordiff.github.memory import Memory, write_memory
from behaviordiff.github.retry import GitHubError, lacks_permission
from behaviordiff.model.failure import Failure
from behaviordiff.model.findings.delivery import Delivery, Picture
from behaviordiff.model.report import Report
from behaviordiff.report.formats.markdown import render_comment, render_failure
from behaviordiff.report.media.crops import crops

MOST_PICTURES = 3
# GitHub takes 65,536, and the marker needs some.
COMMENT_CHARACTERS = 65_000


def post_comment(
    step: ActionContext,
    number: int,
    stamp: Stamp,
    result: Report | Failure,
    delivery: Delivery,
    folder: Path | None = None,
) -> tuple[str | None, Delivery]:
    """Returns the comment's link, and the delivery with whatever there is to add for the job summary."""
    if step.inputs.comment == "never":
        return None, delivery
    # An earlier comment is always brought up to date, or it would go on showing what has been mended.
    quiet = isinstance(result, Report) and result.verdict == "equivalent" and not result.blocked
    create = step.inputs.comment == "always" or not quiet
    try:
        posted = comment.find(step.api, number, stamp.key)
        memory = posted.memory if posted else Memory()
        if isinstance(result, Report):
            wanted = step.inputs.pictures and not step.event.from_fork
            if wanted and folder and not comment.is_superseded(step.api, number, stamp, posted):
                delivery += _publish_pictures(step, number, result, folder)
            memory = memory.after(summarise(result, stamp.commit), delivery)
        hidden = write_memory(memory)
        text = render(result, delivery, COMMENT_CHARACTERS - len(hidden))
        url = comment.post(step.api, number, stamp, f"{hidden}\n{text}", create=create)
    except GitHubError as error:
        return None, delivery + Delivery(notices=[_explain(step, error)])
    if url or create:
        workflow.log(f"Comment: {url}" if url else "The comment is about a newer commit, and stays as it is.")
    return url, delivery


def render(result: Report | Failure, delivery: Delivery, limit: int = COMMENT_CHARACTERS) -> str:
    return render_comment(result, delivery, limit) if isinstance(result, Report) else render_failure(result, delivery)


def _explain(step: ActionContext, error: GitHubError) -> str:
    if lacks_permission(error) and step.event.from_fork:
        notice = "A fork's run cannot comment. A second workflow, on workflow_run, can post this report."
        workflow.annotate("notice", notice)
        return notice
    notice = f"The comment could not be posted: {error}."
    if lacks_permission(error):
        notice += " The workflow needs the permission pull-requests: write."
    workflow.annotate("warning", notice)
    return notice


def _publish_pictures(step: ActionContext, number: int, report: Report, folder: Path) -> Delivery:
    found = crops(report, folder, MOST_PICTURES)
    files = {
        f"{index}-{view}.png": png
        for index, crop in enumerate(found, 1)
        for view, png in (("before", crop.before), ("after", crop.after), ("diff", crop.diff))
        if png
    }
    if not files:
        return Delivery()
    try:
        urls = pictures.publish(step.api, number, step.name(""), files)
    except GitHubError as error:
        notice = f"The pictures could not be stored: {error}."
        if lacks_permission(error):
            notice += " They need the permission contents: write."
        workflow.annotate("warning", notice)
        return Delivery(notices=[notice])
    try:
        pictures.prune(step.api)
    except GitHubError as error:
        workflow.log(f"Old pictures are left for the next run: {error}.")
    return Delivery(
        pictures=[
            Picture(
                finding=crop.finding,
                before=urls.get(f"{index}-before.png"),
                after=urls.get(f"{index}-after.png"),
                diff=urls.get(f"{index}-diff.png"),
            )
            for index, crop in enumerate(found, 1)
        ]
    )
