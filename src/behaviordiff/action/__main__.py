"""The action's entry point."""

import os
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

from behaviordiff.action.accepting import accept
from behaviordiff.action.cancelling import interrupt_on_signals
from behaviordiff.action.comparison import compare
from behaviordiff.action.inputs import Inputs, read_inputs, read_job
from behaviordiff.action.publishing import publish, report_refusal
from behaviordiff.action.relay import relay
from behaviordiff.action.resuming import resume
from behaviordiff.action.sandbox import Sandbox
from behaviordiff.action.shards import merge
from behaviordiff.action.step import ActionContext
from behaviordiff.github import workflow
from behaviordiff.github.event import read_event
from behaviordiff.github.job import Job
from behaviordiff.github.rest import Api
from behaviordiff.model.failure import Failure, RunError


def main() -> int:
    interrupt_on_signals()
    job = None
    try:
        job = read_job(os.environ)
        return _run(job, read_inputs(os.environ))
    except RunError as error:
        report_refusal(job, error.failure)
        return 2
    except KeyboardInterrupt:
        workflow.log("Cancelled.")
        return 2
    except Exception:
        # Left to Python, this would be status 1, which means findings, and its text could pass for commands.
        workflow.log(traceback.format_exc())
        report_refusal(job, Failure(message="BehaviorDiff itself failed. The log has the traceback."))
        return 2


def _run(job: Job, inputs: Inputs) -> int:
    event = read_event(job)
    step = ActionContext(
        job, event, inputs, Api(job, inputs.github_token), Path(tempfile.mkdtemp(prefix="behaviordiff-"))
    )
    if event.workflow_run:
        status = relay(step, event.workflow_run)
    elif event.issue and event.comment:
        status = accept(step, event.issue, event.comment)
    elif resumed := resume(step):
        status = publish(step, resumed)
    else:
        sandbox = Sandbox(step.scratch, os.environ, tokens=[inputs.github_token, job.runtime_token])
        status = publish(step, merge(step, sandbox) if inputs.shard == "merge" else compare(step, sandbox))
    # Not after a cancel, which has no time for it. The folder then goes with the container.
    shutil.rmtree(step.scratch, ignore_errors=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
