"""What every part of the action needs to know."""

from dataclasses import dataclass
from pathlib import Path

from behaviordiff.action.inputs import Inputs
from behaviordiff.github.event import Event
from behaviordiff.github.job import Job
from behaviordiff.github.rest import Api


@dataclass(frozen=True)
class ActionContext:
    """The job, event, inputs and API client of one run of the action."""

    job: Job
    event: Event
    inputs: Inputs
    api: Api
    scratch: Path
    """Outside the mounts, and writable by this process alone."""

    def name(self, part: str) -> str:
        """Names an artifact or folder, apart from those of the workflow's other apps."""
        return "-".join(filter(None, ("behaviordiff", self.inputs.key, part)))
