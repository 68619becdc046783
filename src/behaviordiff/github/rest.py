"""The repository's REST API."""

from functools import cached_property
from pathlib import Path

from github import Auth, Github

from behaviordiff.github import blobs
from behaviordiff.github.connection import client
from behaviordiff.github.event import WorkflowRun
from behaviordiff.github.job import Job
from behaviordiff.github.retry import GitHubError, check, retrying


class Api:
    """A client for one repository's REST API."""

    def __init__(self, job: Job, token: str) -> None:
        self.job = job
        self.token = token
        # PyGithub's own retries repeat a POST blindly, and its pauses are meant for far more calls than ours.
        self._client = Github(
            auth=Auth.Token(token),
            base_url=job.api_url,
            lazy=True,
            per_page=100,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        )
        self.repo = self._client.get_repo(job.repository)

    @cached_property
    def login(self) -> str:
        """Who the token writes as."""
        try:
            return retrying(lambda: self._client.get_user().login)
        except GitHubError as error:
            if error.status != 403:
                raise
        # /user refuses the workflow's token and an App's alike, but the App has a login of its own.
        try:
            _, reply = retrying(lambda: self._client.requester.graphql_query("query { viewer { login } }", {}))
        except GitHubError:
            return "github-actions[bot]"
        return str(reply["data"]["viewer"]["login"]).removesuffix("[bot]") + "[bot]"

    @property
    def calls_left(self) -> int | None:
        """This hour, as of the last answer. None where the server sets no limit."""
        left, _ = self._client.requester.rate_limiting
        return left if left >= 0 else None

    def find_merge_base(self, base: str, head: str) -> str:
        return retrying(lambda: self.repo.compare(base, head, comparison_commits_per_page=1).merge_base_commit.sha)

    def find_pulls(self, run: WorkflowRun) -> list[int]:
        """The open pull requests whose head a run tested. The event's own list is empty for forks."""
        source = run.head_repository
        if source is None:
            return []
        head = f"{source.full_name.split('/')[0]}:{run.head_branch}"
        pulls = retrying(lambda: list(self.repo.get_pulls(state="open", head=head)))
        return [
            pull.number
            for pull in pulls
            if pull.head.sha == run.head_sha and pull.head.repo is not None and pull.head.repo.id == source.id
        ]

    def list_artifacts(self, run_id: int) -> dict[int, str]:
        """Names by id, for any run."""
        run = self.repo.get_workflow_run(run_id)
        return retrying(lambda: {artifact.id: artifact.name for artifact in run.get_artifacts()})

    def download_artifact(self, artifact_id: int, target: Path, most_bytes: int) -> None:
        # PyGithub has no download. The token must not follow the redirect, which leads to another host.
        url = f"{self.job.api_url}/repos/{self.job.repository}/actions/artifacts/{artifact_id}/zip"
        reply = retrying(lambda: check(client().get(url, headers={"Authorization": f"Bearer {self.token}"})))
        if not reply.has_redirect_location:
            raise GitHubError("the artifact has no download address")
        blobs.download(reply.headers["location"], target, most_bytes)
