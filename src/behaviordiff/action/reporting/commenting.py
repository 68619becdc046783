"""Decides whether a result gets a comment, and posts it with its pictures."""

from pathlib import Path
from typing import Literal

from behaviordiff.action.context import ActionContext
from behaviordiff.analysis.since import summarise_run
from behaviordiff.github import workflow
from behaviordiff.github.comments.comment import Stamp, find_comment, is_newer, write_comment
from behaviordiff.github.comments.memory import Memory, write_memory
from behaviordiff.github.storage.pictures import commit_pictures, delete_old_pictures
from behaviordiff.github.transport import GitHubError, log_refusal
from behaviordiff.model.failure import Failure
from behaviordiff.model.findings.delivery import Delivery, Picture
from behaviordiff.model.report import Report
from behaviordiff.report.formats.markdown import MAX_COMMENT_CHARACTERS, render_comment
from behaviordiff.report.media.crops import draw_crops

MAX_PICTURES = 3


def post_comment(
    step: ActionContext,
    number: int,
    stamp: Stamp,
    result: Report | Failure,
    delivery: Delivery,
    folder: Path | None = None,
) -> tuple[str | None, Delivery]:
    """Post the result on the pull request. Return the comment's link, and the delivery with pictures and notices."""
    if step.inputs.comment == "never":
        return None, delivery
    # An earlier comment is always brought up to date, or it would go on showing what has been mended.
    quiet = isinstance(result, Report) and result.verdict == "equivalent" and not result.blocked
    create = step.inputs.comment == "always" or not quiet
    try:
        posted = find_comment(step.api, number, stamp.key)
        memory = posted.memory if posted else Memory()
        if isinstance(result, Report):
            wants_pictures = step.inputs.pictures and not step.event.is_from_fork
            if wants_pictures and folder and not (posted and is_newer(step.api, number, posted, stamp)):
                delivery += _publish_pictures(step, number, result, folder)
            memory = memory.add_run(summarise_run(result, stamp.commit), delivery)
        hidden = write_memory(memory)
        text = render_comment(result, delivery, MAX_COMMENT_CHARACTERS - len(hidden))
        url = write_comment(step.api, number, stamp, f"{hidden}\n{text}", create=create)
    except GitHubError as error:
        if error.lacks_permission and step.event.is_from_fork:
            notice = "A fork's run cannot comment. A second workflow, on workflow_run, can post this report."
            return None, delivery + give_notice(notice, "notice")
        advice = " The workflow needs the permission pull-requests: write." if error.lacks_permission else ""
        return None, delivery + give_notice(f"The comment could not be posted: {error}.{advice}")
    if url or create:
        workflow.log(f"Comment: {url}" if url else "The comment is about a newer commit, and stays as it is.")
    return url, delivery


def give_notice(notice: str, level: Literal["warning", "notice"] = "warning") -> Delivery:
    """Show a sentence as an annotation, and return it as a delivery for the comment and the summary."""
    workflow.annotate(level, notice)
    return Delivery(notices=[notice])


def _publish_pictures(step: ActionContext, number: int, report: Report, folder: Path) -> Delivery:
    """Commit crops of the riskiest entries, and return their addresses."""
    crops = list(enumerate(draw_crops(report, folder, MAX_PICTURES), 1))
    files = {f"{index}-{view}.png": png for index, crop in crops for view, png in crop.pngs.items()}
    if not files:
        return Delivery()
    try:
        urls = commit_pictures(step.api, number, step.name_part(""), files)
    except GitHubError as error:
        advice = " They need the permission contents: write." if error.lacks_permission else ""
        return give_notice(f"The pictures could not be stored: {error}.{advice}")
    with log_refusal("Old pictures are left for the next run"):
        delete_old_pictures(step.api)
    pictures = [
        Picture(finding=crop.finding, **{view: urls[f"{index}-{view}.png"] for view in crop.pngs})
        for index, crop in crops
    ]
    return Delivery(pictures=pictures)
