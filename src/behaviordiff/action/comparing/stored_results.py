"""Makes the result from this run's artifacts, with no build: from its shards, or from its last attempt."""

import re
from pathlib import Path

from behaviordiff.action.context import ActionContext
from behaviordiff.action.outcome import MAX_OUTPUT_BYTES, CommandResult, read_result, run_command, save_failure
from behaviordiff.action.reporting.history import read_acceptances
from behaviordiff.action.reporting.uploads import list_zipped_parts
from behaviordiff.action.sandbox import Sandbox
from behaviordiff.analysis.acceptance import apply_acceptances
from behaviordiff.github import workflow
from behaviordiff.github.storage import archives, artifacts
from behaviordiff.github.storage.service import Artifact
from behaviordiff.github.transport import GitHubError, fail_on_refusal
from behaviordiff.model.failure import Failure
from behaviordiff.model.report import Report


def merge_shard_artifacts(step: ActionContext, sandbox: Sandbox) -> CommandResult:
    """Join what the jobs of a matrix uploaded. A shard that failed is a warning, unless all did."""
    with fail_on_refusal("The shards' artifacts could not be listed"):
        stored = artifacts.list_newest(step.job)
    pattern = re.escape(step.name_part("shard")) + r"-(\d+)-of-(\d+)"
    folders: list[str] = []
    failures: list[Failure] = []
    warnings: list[str] = []
    for name, artifact in sorted(stored.items()):
        if not (numbers := re.fullmatch(pattern, name)):
            continue
        folder = step.scratch / name
        result = _extract_result(step, [artifact], folder)
        if isinstance(result, Report):
            sandbox.hand_over(folder)
            folders.append(str(folder))
            warnings += result.warnings
        else:
            failures.append(result)
            warnings.append(f"Shard {numbers[1]}/{numbers[2]} failed: {result.message}")
    if not folders:
        advice = "The merge job needs the shard jobs under `needs`, and the same comment_key and working_directory."
        failure = failures[0] if failures else Failure(message="No shard left a result.", advice=advice)
        return save_failure(step.scratch, failure)
    options = [f"--fail-on={step.inputs.fail_on}"] if step.inputs.fail_on else []
    return run_command(sandbox, ["merge", *folders, *options], step.scratch, step.scratch).add_warnings(warnings)


def reuse_last_attempt(step: ActionContext) -> CommandResult | None:
    """Return the last attempt's result if the job runs again because its findings were accepted, or else None."""
    job, pull = step.job, step.event.pull_request
    if job.run_attempt == 1 or not pull or step.inputs.shard == "merge":
        return None
    given = read_acceptances(step, pull.number)
    if all((one.run_id, one.attempt) != (job.run_id, job.run_attempt - 1) for one in given):
        return None
    folder, names = step.scratch / "resumed", map(step.name_part, list_zipped_parts(step))
    try:
        stored = artifacts.list_newest(job)
        result = _extract_result(step, [stored[name] for name in names if name in stored], folder)
    except GitHubError as error:
        result = Failure(message=f"Its artifacts could not be listed: {error}.")
    if isinstance(result, Failure):
        workflow.log(f"The last attempt left no whole report, so both sides are built again. {result.message}")
        return None
    # If something still blocks, a person asked for this attempt, and wants another look at it.
    if apply_acceptances(result, [one.acceptance for one in given]).blocked:
        return None
    workflow.log("Findings have been accepted since the last attempt, whose report is used again.")
    return CommandResult(result, int(result.blocked), folder)


def _extract_result(step: ActionContext, parts: list[Artifact], folder: Path) -> Report | Failure:
    """Extract a job's artifacts into the folder and read its result. A report that ended early counts as a failure."""
    file = step.scratch / "download.zip"
    for artifact in parts:
        try:
            artifacts.download(step.job, artifact, file, MAX_OUTPUT_BYTES)
            archives.extract_zip(file, folder, MAX_OUTPUT_BYTES)
        except (GitHubError, ValueError) as error:
            return Failure(message=f"The artifact {artifact.name} could not be read: {error}.")
    result = read_result(folder) or Failure(message="The job's artifacts hold no report.")
    return Failure(message=result.ended_early) if isinstance(result, Report) and result.ended_early else result
