"""Posts the comment for a run whose token could not. All that it takes from that run is one JSON file."""

from behaviordiff.action.commenting import post_comment, render
from behaviordiff.action.history import follow_history
from behaviordiff.action.outcome import MOST_REPORT_BYTES, choose_result
from behaviordiff.action.publishing import describe, locate_source
from behaviordiff.action.review import with_review
from behaviordiff.action.step import ActionContext
from behaviordiff.action.uploads import DATA, LABELS
from behaviordiff.github import archives, artifacts, comment, workflow
from behaviordiff.github.comment import Stamp
from behaviordiff.github.event import WorkflowRun
from behaviordiff.github.retry import GitHubError
from behaviordiff.model.failure import Failure, RunError
from behaviordiff.model.findings.delivery import Delivery, Link
from behaviordiff.model.report import Report

MOST_DOWNLOAD_BYTES = 2**30


def relay(step: ActionContext, run: WorkflowRun) -> int:
    if run.event != "pull_request" or run.conclusion in ("cancelled", "skipped", "action_required"):
        workflow.log("That was no finished run for a pull request, so there is nothing to post.")
        return 0
    try:
        numbers = step.api.find_pulls(run)
        if not numbers:
            workflow.log(f"No open pull request has {run.head_sha} as its head, so there is nothing to post.")
        return max((_relay_to(step, run, number) for number in numbers), default=0)
    except GitHubError as error:
        advice = "The workflow needs the permissions `actions: read` and `pull-requests: write`."
        raise RunError(f"The run's report could not be fetched: {error}.", advice=advice) from error


def _relay_to(step: ActionContext, run: WorkflowRun, number: int) -> int:
    stamp = Stamp(step.inputs.key, run.head_sha, run.id, run.run_attempt)
    posted = comment.find(step.api, number, stamp.key)
    if posted and posted.stamp == stamp and not posted.edited_by:
        workflow.log("That run has its comment already.")
        return 0
    ids = step.api.list_artifacts(run.id)
    if step.name(DATA) not in ids and not posted:
        workflow.log(f"That run has no artifact {step.name(DATA)}, so there is nothing to post.")
        return 0
    result = fetch_result(step, ids.get(step.name(DATA)))
    links = [
        Link(label=label, url=artifacts.link(step.job, run.id, ids[step.name(part)]))
        for part, label in LABELS.items()
        if step.name(part) in ids
    ]
    delivery = Delivery(
        links=[*links, Link(label="Workflow run", url=step.job.run_url(run.id))],
        notices=["This report and its artifacts come from a run that the pull request's author controls."],
        source_url=locate_source(step.job, result),
        takes_commands=True,
    )
    if isinstance(result, Report):
        result = with_review(step, result, number, run.head_sha)
        delivery += follow_history(step, result)
    url, delivered = post_comment(step, number, stamp, result, delivery)
    workflow.write_summary(step.job, render(result, delivered, workflow.SUMMARY_CHARACTERS))
    workflow.set_outputs(step.job, describe(result) | {"comment_url": url or ""})
    # Posting is this job's whole purpose, so a refusal, which comes back as a notice, fails it.
    return 0 if delivered == delivery else 2


def fetch_result(step: ActionContext, artifact_id: int | None) -> Report | Failure:
    if artifact_id is not None:
        file = step.scratch / "data.zip"
        step.api.download_artifact(artifact_id, file, MOST_DOWNLOAD_BYTES)
        try:
            if result := choose_result(lambda name: archives.read_member(file, name, MOST_REPORT_BYTES)):
                return result
        except ValueError as error:
            return Failure(message=f"The run's artifact cannot be read: {error}.")
    return Failure(message="The run for the latest commit left no report.")
