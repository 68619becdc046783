"""Takes an outcome to everywhere it is read: workspace, artifacts, comment, summary, annotations and outputs."""

import re
import shutil
from collections import Counter
from pathlib import Path

from behaviordiff.action.commenting import post_comment, render
from behaviordiff.action.history import follow_history
from behaviordiff.action.outcome import CommandResult
from behaviordiff.action.review import find_reviewed_pull, with_review
from behaviordiff.action.step import ActionContext
from behaviordiff.action.uploads import PAGE, copy_to_workspace, upload_output
from behaviordiff.github import workflow
from behaviordiff.github.comment import Stamp
from behaviordiff.github.job import Job
from behaviordiff.model.failure import Failure
from behaviordiff.model.findings.delivery import Delivery, Link
from behaviordiff.model.report import Report
from behaviordiff.report.content.coverage import describe_shortfall
from behaviordiff.report.content.overview import meets_fail_on
from behaviordiff.report.formats.html import render_page


def publish(step: ActionContext, outcome: CommandResult) -> int:
    """Returns the exit status, which acceptances may change."""
    job, pull = step.job, step.event.pull_request
    if isinstance(report := outcome.result, Report):
        head = pull.head.sha if pull and not step.inputs.is_shard else None
        outcome = outcome.with_report(with_review(step, report, find_reviewed_pull(step, report), head))
    result = outcome.result
    has_comment = bool(pull) and not step.inputs.is_shard and step.inputs.comment != "never"
    delivery = Delivery(source_url=locate_source(job, result), takes_commands=has_comment)
    if isinstance(result, Report) and not step.inputs.is_shard:
        delivery += follow_history(step, result)
    _replace_page(outcome, delivery)
    copy = copy_to_workspace(step, outcome.folder)
    workflow.log(f"The files are in the workspace, in {copy}.")
    uploaded = upload_output(step, outcome.folder)
    delivery += uploaded + Delivery(links=[Link(label="Workflow run", url=job.run_url())])
    comment_url = None
    if pull and not step.inputs.is_shard:
        stamp = Stamp(step.inputs.key, pull.head.sha, job.run_id, job.run_attempt)
        comment_url, delivery = post_comment(step, pull.number, stamp, result, delivery, outcome.folder)
    workflow.write_summary(job, render(result, delivery, workflow.SUMMARY_CHARACTERS))
    _annotate(step, result)
    workflow.set_outputs(
        job,
        describe(result)
        | {
            "report_path": str(copy / "report.json") if isinstance(result, Report) else "",
            "comment_url": comment_url or "",
            "artifact_url": uploaded.links[0].url if uploaded.links else "",
        },
    )
    return outcome.status


def report_refusal(job: Job | None, failure: Failure) -> None:
    """For a mistake in the workflow or in the action, which is no matter for a comment."""
    _annotate_failure(failure)
    if job:
        workflow.write_summary(job, render(failure, Delivery()))
        workflow.set_outputs(job, describe(failure))


def describe(result: Report | Failure) -> dict[str, str]:
    # Counts stay empty after a failure, since a zero would read as a pass.
    if isinstance(result, Failure):
        return {"verdict": "error"}
    kinds = Counter(finding.kind for finding in result.findings)
    return {
        "verdict": result.verdict,
        "regressions": str(kinds["regression"]),
        "changes": str(kinds["change"]),
        "improvements": str(kinds["improvement"]),
        "not_compared": str(len(result.not_compared)),
        "coverage": str(int(result.coverage.percent)) if result.coverage else "",
    }


def locate_source(job: Job, result: Report | Failure) -> str:
    """Line numbers are those of the commit that was built, which for a pull request is its test merge."""
    commit = result.pr.commit if isinstance(result, Report) else None
    # The report is untrusted, and anything but a hash could lead the links elsewhere.
    return job.source_url(commit) if commit and re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit) else ""


def _replace_page(outcome: CommandResult, delivery: Delivery) -> None:
    """The page that the sandbox left could hold any script, and the comment is about to vouch for it."""
    page: Path = outcome.folder / PAGE
    if page.is_dir():
        shutil.rmtree(page)
    page.unlink(missing_ok=True)
    if isinstance(outcome.result, Report):
        page.write_text(render_page(outcome.result, outcome.folder, delivery), encoding="utf-8")
        # It was written before the acceptances were known.
        if (text := outcome.folder / "report.md").is_file():
            text.write_text(render(outcome.result, Delivery()), encoding="utf-8")


def _annotate(step: ActionContext, result: Report | Failure) -> None:
    if isinstance(result, Failure):
        _annotate_failure(result)
        return
    # The merge job repeats every shard's findings.
    regressions = [] if step.inputs.is_shard else [item for item in result.findings if item.kind == "regression"]
    regressions = [item for item in regressions if not item.accepted]
    for finding in list({item.key: item for item in regressions}.values())[: workflow.ANNOTATIONS_OF_A_KIND]:
        source = finding.source
        workflow.annotate(
            "error" if finding.id in result.blocking else "warning",
            f"{finding.page}: {finding.title}",
            file=source.changed_file if source else None,
            line=source.line if source and source.changed_file and source.mapped else None,
        )
    if meets_fail_on(result):
        workflow.annotate("error", f"fail_on: {result.fail_on} is met. {result.recommendation}")
    if shortfall := describe_shortfall(result.coverage):
        workflow.annotate("error", f"{shortfall}.")


def _annotate_failure(failure: Failure) -> None:
    workflow.annotate("error", " ".join(filter(None, (failure.message, failure.advice))))
