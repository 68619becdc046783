"""What the runner tells a container action: the job's variables and the event's payload."""

from pathlib import Path
from typing import Annotated

from pydantic import AliasPath, AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from behaviordiff.model.failure import RunError

Sha = Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]

_FIELD_OF_EVENT = {
    "pull_request": "pull_request",
    "pull_request_target": "pull_request",
    "merge_group": "merge_group",
    "push": "before",
    "issue_comment": "comment",
    "workflow_run": "workflow_run",
}


class Job(BaseModel):
    """The GitHub Actions job that this process runs in, read from the environment."""

    model_config = ConfigDict(frozen=True, alias_generator=lambda name: f"GITHUB_{name.upper()}")

    api_url: str
    server_url: str
    repository: str
    event_name: str
    event_path: Path
    sha: Sha
    run_id: int
    run_attempt: int = 1
    workspace: Path
    output: Path
    step_summary: Path
    retention_days: int | None = None
    results_url: str = Field("", alias="ACTIONS_RESULTS_URL")
    runtime_token: str = Field("", alias="ACTIONS_RUNTIME_TOKEN", repr=False)
    cache_mode: str = Field("", alias="ACTIONS_CACHE_MODE")

    @property
    def repository_url(self) -> str:
        return f"{self.server_url}/{self.repository}"

    def link_run(self, run_id: int) -> str:
        return f"{self.repository_url}/actions/runs/{run_id}"

    def link_artifact(self, run_id: int, artifact_id: int) -> str:
        return f"{self.link_run(run_id)}/artifacts/{artifact_id}"


class Repository(BaseModel):
    id: int
    full_name: str = ""
    default_branch: str = ""


class PullRequest(BaseModel):
    number: int
    base_sha: Sha = Field(validation_alias=AliasPath("base", "sha"))
    head_sha: Sha = Field(validation_alias=AliasPath("head", "sha"))
    head_repository_id: int | None = Field(None, validation_alias=AliasPath("head", "repo", "id"))
    """None once a fork is deleted."""


class MergeGroup(BaseModel):
    """The commits of a merge queue's entry."""

    base_sha: Sha
    head_sha: Sha
    head_ref: str = ""


class Comment(BaseModel):
    id: int
    node_id: str
    body: str
    author: str = Field(validation_alias=AliasPath("user", "login"))
    created_at: AwareDatetime


class Issue(BaseModel):
    number: int
    pull_request: dict[str, object] | None = None
    """Present if the issue is a pull request."""


class WorkflowRun(BaseModel):
    """The run whose end caused a workflow_run event."""

    id: int
    run_attempt: int = 1
    event: str
    conclusion: str | None = None
    head_sha: Sha
    head_branch: str | None = None
    head_repository: Repository | None = None


class Event(BaseModel):
    """The parts of the event's payload that the action reads."""

    repository: Repository
    pull_request: PullRequest | None = None
    merge_group: MergeGroup | None = None
    workflow_run: WorkflowRun | None = None
    issue: Issue | None = None
    comment: Comment | None = None
    action: str = ""
    ref: str = ""
    before: Sha | None = None
    forced: bool = False

    @property
    def pushes_default_branch(self) -> bool:
        return self.ref == f"refs/heads/{self.repository.default_branch}"

    @property
    def is_from_fork(self) -> bool:
        return self.pull_request is not None and self.pull_request.head_repository_id != self.repository.id


def read_event(job: Job) -> Event:
    """Read the event's payload. Refuse one that the action cannot serve, or cannot serve safely."""
    if job.event_name not in _FIELD_OF_EVENT:
        raise RunError(
            f"The event {job.event_name} names no two commits to compare.",
            advice="Run the action on pull_request, merge_group or push.",
        )
    try:
        event = Event.model_validate_json(job.event_path.read_bytes())
    except (OSError, ValidationError) as error:
        raise RunError(f"The event cannot be read: {error}") from error
    if getattr(event, _FIELD_OF_EVENT[job.event_name]) is None:
        raise RunError(f"The {job.event_name} event has no {_FIELD_OF_EVENT[job.event_name]}.")
    # That event has secrets and a write token, and our own fetch is outside the guard that actions/checkout has.
    if job.event_name == "pull_request_target" and event.is_from_fork:
        raise RunError(
            "A fork's code is not built under pull_request_target, where it could take the repository's secrets.",
            advice="Run on pull_request, and post the comment from a second workflow on workflow_run.",
        )
    return event
