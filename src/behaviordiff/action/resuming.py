"""Takes up the last attempt's files when a job is run again for an acceptance, so that nothing is built."""

from behaviordiff.action.outcome import MOST_OUTPUT_BYTES, CommandResult, read_result
from behaviordiff.action.review import read_acceptances
from behaviordiff.action.step import ActionContext
from behaviordiff.action.uploads import list_zipped_parts
from behaviordiff.analysis.acceptance import with_acceptances
from behaviordiff.github import archives, artifacts, workflow
from behaviordiff.github.retry import GitHubError
from behaviordiff.model.report import Report


def resume(step: ActionContext) -> CommandResult | None:
    """None for any other attempt, and where the files are gone."""
    job, pull = step.job, step.event.pull_request
    if job.run_attempt == 1 or not pull or step.inputs.shard == "merge":
        return None
    given = read_acceptances(step, pull.number)
    if all((one.run_id, one.attempt) != (job.run_id, job.run_attempt - 1) for one in given):
        return None
    folder, file = step.scratch / "resumed", step.scratch / "resumed.zip"
    try:
        stored = artifacts.list_newest(job)
        for name in map(step.name, list_zipped_parts(step)):
            if name in stored:
                artifacts.download(job, stored[name], file, MOST_OUTPUT_BYTES)
                archives.unpack(file, folder, MOST_OUTPUT_BYTES)
    except (GitHubError, ValueError) as error:
        workflow.log(f"The last attempt's files could not be read, so both sides are built again: {error}.")
        return None
    if not isinstance(report := read_result(folder), Report):
        workflow.log("The last attempt's report is gone, so both sides are built again.")
        return None
    if report.ended_early:
        workflow.log("The last attempt ended early, so both sides are built again.")
        return None
    # Then a person asked for this attempt, and wants another look at what still blocks.
    if with_acceptances(report, [one.acceptance for one in given]).blocked:
        return None
    workflow.log("Findings have been accepted since the last attempt, whose report is used again.")
    return CommandResult(report, int(report.blocked), folder)
