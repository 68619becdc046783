"""Answers the comment that accepts findings. Nothing of the pull request is fetched or run."""

import time

from behaviordiff.action.commenting import post_comment
from behaviordiff.action.history import follow_history
from behaviordiff.action.relay import fetch_result
from behaviordiff.action.review import with_review
from behaviordiff.action.step import ActionContext
from behaviordiff.action.uploads import DATA
from behaviordiff.analysis.acceptance import choose, marks_of, with_acceptances
from behaviordiff.analysis.since import summarise
from behaviordiff.github import comment, review, workflow
from behaviordiff.github.comment import PostedComment
from behaviordiff.github.event import Comment, Issue
from behaviordiff.github.retry import GitHubError
from behaviordiff.github.review import COMMAND, Command, StoredAcceptance
from behaviordiff.model.failure import RunError
from behaviordiff.model.findings.review import Acceptance
from behaviordiff.model.report import Report
from behaviordiff.report.content.figures import counted

MOST_WAITING_S = 480
LOOKING_EVERY_S = 5.0


class _RefusalError(Exception):
    """Why nothing was accepted, in words of our own for the person who asked."""


def accept(step: ActionContext, issue: Issue, said: Comment) -> int:
    command = review.read_command(said.body) if issue.pull_request and step.event.action == "created" else None
    if command is None:
        workflow.log("That is no new command on a pull request, so there is nothing to do.")
        return 0
    try:
        if not _may_accept(step, issue.number, said.user.login):
            workflow.log(f"{said.user.login} may not accept this pull request's findings, so nothing changes.")
        elif posted := comment.find(step.api, issue.number, step.inputs.key):
            return _answer(step, issue.number, said, command, posted)
        else:
            workflow.log("This pull request has no report to accept.")
    except GitHubError as error:
        advice = "The workflow needs the permissions `actions: write` and `pull-requests: write`."
        raise RunError(f"The command could not be carried out: {error}.", advice=advice) from error
    return 0


def _may_accept(step: ActionContext, number: int, login: str) -> bool:
    return step.api.may_write(login) and login != step.api.find_fork_author(number)


def _answer(step: ActionContext, number: int, said: Comment, command: Command, posted: PostedComment) -> int:
    stamp = posted.stamp
    try:
        report, ids = _check(step, number, said, command, posted)
    except _RefusalError as refusal:
        review.reply(step.api, number, f"Nothing was accepted{_name_app(step)}. {refusal}")
        return 0
    chosen = choose(report, ids) if ids or not command.ids else []
    if not chosen:
        workflow.log("The command names nothing in this report.")
        return 0
    acceptance = Acceptance(by=said.user.login, commit=stamp.commit, marks=marks_of(chosen))
    stored = StoredAcceptance(acceptance, said.id, stamp.run_id, step.api.look_at_run(stamp.run_id).attempt)
    text = f"`{said.user.login}` accepted {counted(len(chosen), 'finding')}{_name_app(step)} at {stamp.commit[:7]}."
    review.store(step.api, number, stamp.key, stored, f"{text} To undo that, delete the command and re-run the check.")
    could_block = with_acceptances(report, []).blocked
    report = with_review(step, report, number, stamp.commit)
    delivery = posted.memory.delivery + follow_history(step, report)
    url, _ = post_comment(step, number, stamp, report, delivery)
    workflow.set_outputs(step.job, {"comment_url": url or ""})
    if could_block and not report.blocked:
        _run_again(step, number, posted)
    return 0


def _check(
    step: ActionContext, number: int, said: Comment, command: Command, posted: PostedComment
) -> tuple[Report, list[str]]:
    """The report that the person saw, and those of the command's ids that it has."""
    if not command.understood:
        raise _RefusalError(
            f"Write `{COMMAND}` alone, or with the ids. Put remarks on a new line, with no ids in them."
        )
    if review.was_edited(step.api, said.node_id):
        raise _RefusalError("The command has been edited. Write it again in a new comment.")
    if posted.edited_by:
        raise _RefusalError(f"`{posted.edited_by}` edited the report's comment. Run the check again first.")
    if posted.memory.changed_at and posted.memory.changed_at > said.created_at:
        raise _RefusalError("The report changed after the command was written. Read it, and write the command again.")
    report = fetch_result(step, step.api.list_artifacts(posted.stamp.run_id).get(step.name(DATA)))
    if not isinstance(report, Report):
        raise _RefusalError("The last run left no report, or its artifacts have expired. Run the check again first.")
    if not posted.memory.shows(summarise(report, None)):
        raise _RefusalError("The comment is not up to date with the last run yet. Write the command once it is.")
    known = {finding.id for finding in report.findings}
    # Each app of a repository has a comment, and a job, of its own.
    others = [other.memory.latest for other in comment.list_own(step.api, number) if other.stamp.key != step.inputs.key]
    elsewhere = {finding.id for run in others if run for finding in run.findings}
    if unknown := [one for one in command.ids if one not in known | elsewhere]:
        raise _RefusalError(f"The report has no finding {', '.join(f'`{one}`' for one in unknown[:10])}.")
    return report, [one for one in command.ids if one in known]


def _run_again(step: ActionContext, number: int, posted: PostedComment) -> None:
    """Only GitHub may change a job's check, so the failed job is run again. It then reuses its report."""
    run_id, deadline = posted.stamp.run_id, time.monotonic() + MOST_WAITING_S
    while not (run := step.api.look_at_run(run_id)).conclusion and time.monotonic() < deadline:
        time.sleep(LOOKING_EVERY_S)
    # Running an older push again would cancel the newer one, which reads the acceptance by itself.
    if run.conclusion == "success" or step.api.find_head(number) != posted.stamp.commit:
        return
    try:
        step.api.rerun_failed_jobs(run_id)
        workflow.log(f"The failed jobs of {step.job.run_url(run_id)} run again.")
    except GitHubError as error:
        # Another command, or another app's job, may have been quicker.
        if step.api.look_at_run(run_id).attempt == run.attempt:
            link = f"[its failed jobs]({step.job.run_url(run_id)})"
            review.reply(step.api, number, f"The check is still red. Re-run {link}, or push a commit.")
            advice = "That needs the permission `actions: write`, and a run that has ended and is under 30 days old."
            raise RunError(f"The check could not be run again: {error}.", advice=advice) from error


def _name_app(step: ActionContext) -> str:
    return f" in `{step.inputs.key}`" if step.inputs.key else ""
