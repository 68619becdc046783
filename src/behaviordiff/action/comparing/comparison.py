"""Checks out the event's commits and compares them."""

import sys
from pathlib import Path

from behaviordiff.action.comparing.caches import open_caches
from behaviordiff.action.comparing.node import provide_node, read_wanted_version
from behaviordiff.action.context import ActionContext
from behaviordiff.action.outcome import CommandResult, run_command
from behaviordiff.action.sandbox import Sandbox
from behaviordiff.github import workflow
from behaviordiff.github.commits import check_out
from behaviordiff.model.failure import RunError
from behaviordiff.model.report import Report

MAP_MINUTES = 3


def compare_commits(step: ActionContext, sandbox: Sandbox) -> CommandResult:
    inputs, checkout = step.inputs, step.scratch.resolve() / "checkout"
    commits = check_out(step.api, step.event, checkout)
    base, pr = inputs.base_url or commits.base, inputs.pr_url or commits.pr
    workflow.log(f"Comparing {base} (base) with {pr} (pr).")
    project = _check_input_path(step, "working_directory", checkout / inputs.working_directory, checkout).resolve()
    if not project.is_dir():
        raise RunError(f"The input working_directory names a file: {inputs.working_directory}.")
    config = inputs.config and _check_input_path(step, "config", project / inputs.config, checkout)
    options = {"base": base, "pr": pr, "config": config, "fail-on": inputs.fail_on, "shard": inputs.shard}
    words = ["run", *(f"--{name}={value}" for name, value in options.items() if value)]
    sandbox.hand_over(checkout)
    if sandbox.in_image and (wanted := inputs.node_version or read_wanted_version(project, checkout)):
        provide_node(sandbox, wanted)
    caches = open_caches(step, sandbox, checkout, project, commits)
    for cache in caches:
        cache.restore()
    outcome = run_command(sandbox, words, project, step.scratch)
    # A failed install leaves half a store.
    if isinstance(outcome.result, Report):
        is_built = not (inputs.base_url or inputs.pr_url) and any(page.compared for page in outcome.result.pages)
        if caches and is_built and step.event.pushes_default_branch and inputs.shard.partition("/")[0] in ("", "1"):
            _map_app(sandbox, commits.pr, config, project)
        for cache in caches:
            cache.save()
    return outcome.add_warnings(commits.warnings)


def _map_app(sandbox: Sandbox, commit: str, config: Path | str, project: Path) -> None:
    """Fill the corpus for the pull requests to come. A failure only costs them time."""
    words = ["map", f"--app={commit}", f"--minutes={MAP_MINUTES}", *([f"--config={config}"] if config else [])]
    sandbox.run_logged([sys.executable, "-I", "-m", "behaviordiff", *words], project)


def _check_input_path(step: ActionContext, name: str, path: Path, checkout: Path) -> Path:
    """Return the path that an input names, and refuse one that is missing or leads out of the checkout."""
    # A path that begins with ${{ github.workspace }} means the same file in our own checkout.
    if path.is_relative_to(step.job.workspace):
        path = checkout / path.relative_to(step.job.workspace)
    if not path.exists():
        raise RunError(f"The input {name} names nothing in the commit.", advice="Only committed files are compared.")
    if not path.resolve().is_relative_to(checkout):
        raise RunError(f"The input {name} leads out of the repository.")
    return path
