"""Joins what the jobs of a matrix uploaded."""

import re
from pathlib import Path

from behaviordiff.action.outcome import MOST_OUTPUT_BYTES, CommandResult, fail, read_result, run_command
from behaviordiff.action.sandbox import Sandbox
from behaviordiff.action.step import ActionContext
from behaviordiff.github import archives, artifacts
from behaviordiff.github.retry import GitHubError
from behaviordiff.model.failure import Failure
from behaviordiff.model.report import Report


def merge(step: ActionContext, sandbox: Sandbox) -> CommandResult:
    try:
        stored = artifacts.list_newest(step.job)
    except GitHubError as error:
        return fail(step.scratch, Failure(message=f"The shards' artifacts could not be listed: {error}."))
    pattern = re.escape(step.name("shard")) + r"-(\d+)-of-(\d+)"
    folders: list[str] = []
    failures: list[Failure] = []
    warnings: list[str] = []
    for name, artifact in sorted(stored.items()):
        if not (numbers := re.fullmatch(pattern, name)):
            continue
        folder = step.scratch / name
        result = _fetch(step, artifact, folder)
        if isinstance(result, Report) and result.ended_early:
            result = Failure(message=result.ended_early)
        if isinstance(result, Report):
            sandbox.hand_over(folder)
            folders.append(str(folder))
            warnings += result.warnings
        else:
            failures.append(result)
            warnings.append(f"Shard {numbers[1]}/{numbers[2]} failed: {result.message}")
    if not folders:
        advice = "The merge job needs the shard jobs under `needs`, and the same comment_key and working_directory."
        return fail(
            step.scratch, failures[0] if failures else Failure(message="No shard left a result.", advice=advice)
        )
    options = [f"--fail-on={step.inputs.fail_on}"] if step.inputs.fail_on else []
    outcome = run_command(sandbox, ["merge", *folders, *options], step.scratch, step.scratch)
    return outcome.warn(warnings)


def _fetch(step: ActionContext, artifact: artifacts.Artifact, folder: Path) -> Report | Failure:
    file = step.scratch / "shard.zip"
    try:
        artifacts.download(step.job, artifact, file, MOST_OUTPUT_BYTES)
        archives.unpack(file, folder, MOST_OUTPUT_BYTES)
    except (GitHubError, ValueError) as error:
        return Failure(message=f"The artifact {artifact.name} could not be read: {error}.")
    return read_result(folder) or Failure(message=f"The artifact {artifact.name} holds no report.")
