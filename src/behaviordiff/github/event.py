"""The parts of the event's payload that the action reads."""

from pydantic import AwareDatetime, BaseModel, ValidationError

from behaviordiff.github.job import Job, Sha
from behaviordiff.model.failure import RunError

_PAYLOADS = {
    "pull_request": "pull_request",
    "pull_request_target": "pull_request",
    "merge_group": "merge_group",
    "push": "before",
    "issue_comment": "comment",
    "workflow_run": "workflow_run",
}


class Repository(BaseModel):
    """A repository, as an event names it."""

    id: int
    full_name: str = ""
    default_branch: str = ""


class Branch(BaseModel):
    """The base or the head of a pull request."""

    sha: Sha
    repo: Repository | None = None
    """None once a fork is deleted."""


class PullRequest(BaseModel):
    """The pull request that an event is about."""

    number: int
    base: Branch
    head: Branch


class MergeGroup(BaseModel):
    """The commits of a merge queue's entry."""

    base_sha: Sha
    head_sha: Sha
    head_ref: str = ""


class User(BaseModel):
    """A person or a bot."""

    login: str


class Comment(BaseModel):
    """The comment that caused an issue_comment event."""

    id: int
    node_id: str
    body: str
    user: User
    created_at: AwareDatetime


class Issue(BaseModel):
    """What was commented on."""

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
    """The payload of the event that started the workflow."""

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
    def from_fork(self) -> bool:
        if self.pull_request is None:
            return False
        return self.pull_request.head.repo is None or self.pull_request.head.repo.id != self.repository.id

    @property
    def pushes_default_branch(self) -> bool:
        return self.ref == f"refs/heads/{self.repository.default_branch}"


def read_event(job: Job) -> Event:
    if job.event_name not in _PAYLOADS:
        raise RunError(
            f"The event {job.event_name} names no two commits to compare.",
            advice="Run the action on pull_request, merge_group or push.",
        )
    try:
        event = Event.model_validate_json(job.event_path.read_bytes())
    except (OSError, ValidationError) as error:
        raise RunError(f"The event cannot be read: {error}") from error
    if getattr(event, _PAYLOADS[job.event_name]) is None:
        raise RunError(f"The {job.event_name} event has no {_PAYLOADS[job.event_name]}.")
    # That event has secrets and a write token, and our own fetch is outside the guard that actions/checkout has.
    if job.event_name == "pull_request_target" and event.from_fork:
        raise RunError(
            "A fork's code is not built under pull_request_target, where it could take the repository's secrets.",
            advice="Run on pull_request, and post the comment from a second workflow on workflow_run.",
        )
    return event
