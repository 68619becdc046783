"""The action's entry point."""

import os
import shutil
import signal
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from types import FrameType

from behaviordiff.action.comparing.comparison import compare_commits
from behaviordiff.action.comparing.stored_results import merge_shard_artifacts, reuse_last_attempt
from behaviordiff.action.context import ActionContext, Inputs, read_inputs, read_job
from behaviordiff.action.outcome import CommandResult, save_failure
from behaviordiff.action.reporting.accepting import answer_command
from behaviordiff.action.reporting.publishing import annotate_failure, finish_job, publish_outcome
from behaviordiff.action.reporting.relay import relay_report
from behaviordiff.action.sandbox import Sandbox
from behaviordiff.github import workflow
from behaviordiff.github.job import Job, read_event
from behaviordiff.github.rest import Api
from behaviordiff.model.failure import Failure, RunError
from behaviordiff.model.findings.delivery import Delivery

_CANCEL_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def main() -> int:
    """Run the action and return its exit status. A mistake in the workflow or in the action gets no comment."""
    _interrupt_on_cancel()
    job = None
    try:
        job = read_job(os.environ)
        return _handle_event(job, read_inputs(os.environ))
    except KeyboardInterrupt:
        workflow.log("Cancelled.")
        return 2
    except RunError as error:
        failure = error.failure
    except Exception:
        # Left to Python, this would be status 1, which means findings, and its text could pass for commands.
        workflow.log(traceback.format_exc())
        failure = Failure(message="BehaviorDiff itself failed. The log has the traceback.")
    annotate_failure(failure)
    if job:
        finish_job(job, failure, Delivery())
    return 2


def _handle_event(job: Job, inputs: Inputs) -> int:
    event, api = read_event(job), Api(job, inputs.github_token)
    step = ActionContext(job, event, inputs, api, Path(tempfile.mkdtemp(prefix="behaviordiff-")))
    if event.workflow_run:
        status = relay_report(step, event.workflow_run)
    elif event.issue and event.comment:
        status = answer_command(step, event.issue, event.comment)
    else:
        status = publish_outcome(step, reuse_last_attempt(step) or _compare_in_sandbox(step))
    # Not after a cancel, which has no time for it. The folder then goes with the container.
    shutil.rmtree(step.scratch, ignore_errors=True)
    return status


def _compare_in_sandbox(step: ActionContext) -> CommandResult:
    """Compare the commits, or merge the shards. An error becomes a result, so that it reaches the comment."""
    sandbox = Sandbox(step.scratch, os.environ, tokens=[step.inputs.github_token, step.job.runtime_token])
    try:
        return merge_shard_artifacts(step, sandbox) if step.inputs.shard == "merge" else compare_commits(step, sandbox)
    except RunError as error:
        return save_failure(step.scratch, error.failure)


def _interrupt_on_cancel() -> None:
    """Turn the runner's signals into one KeyboardInterrupt, wherever the main thread is waiting."""
    for number in _CANCEL_SIGNALS:
        signal.signal(number, _raise_interrupt_once)
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing)
    threading.Thread(target=_wake_main_thread, args=(reading,), daemon=True).start()


def _wake_main_thread(pipe: int) -> None:
    """Pass the first signal on to the main thread, which alone runs handlers, and sleeps on if another one got it."""
    os.read(pipe, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _raise_interrupt_once(_number: int, _frame: FrameType | None) -> None:
    # The runner follows SIGINT with SIGTERM, which must not cut the clean-up short.
    for number in _CANCEL_SIGNALS:
        signal.signal(number, lambda _number, _frame: None)
    raise KeyboardInterrupt


if __name__ == "__main__":
    sys.exit(main())
