"""The repository's REST API."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from github import Auth, Github

from behaviordiff.github import blobs
from behaviordiff.github.artifacts import original_name
from behaviordiff.github.connection import client
from behaviordiff.github.event import WorkflowRun
from behaviordiff.github.job import Job
from behaviordiff.github.retry import GitHubError, check, retrying


class RunState(NamedTuple):
    """A workflow run's latest attempt."""

    attempt: int
    conclusion: str | None
    """None until it has ended."""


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
            viewer = retrying(lambda: self.query("query { viewer { login } }", {}))["viewer"]
        except GitHubError:
            return "github-actions[bot]"
        return str(viewer["login"]).removesuffix("[bot]") + "[bot]"

    def query(self, text: str, variables: dict[str, Any]) -> Any:
        """The data that GraphQL answers with."""
        return self._client.requester.graphql_query(text, variables)[1]["data"]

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

    def find_head(self, number: int) -> str:
        return retrying(lambda: self.repo.get_pull(number).head.sha)

    def find_fork_author(self, number: int) -> str | None:
        """None for a pull request from a branch of this repository."""

        def find() -> str | None:
            pull = self.repo.get_pull(number)
            return None if pull.head.repo is not None and pull.head.repo.id == pull.base.repo.id else pull.user.login

        return retrying(find)

    def find_merged_pull(self, commit: str) -> int | None:
        pulls = retrying(lambda: list(self.repo.get_commit(commit).get_pulls()))
        return next((pull.number for pull in pulls if pull.merge_commit_sha == commit), None)

    def may_write(self, login: str) -> bool:
        """GitHub counts the role maintain as write, and triage as read. `author_association` tells neither."""
        try:
            return retrying(lambda: self.repo.get_collaborator_permission(login)) in ("admin", "write")
        except GitHubError as error:
            # The answer for a bot.
            if error.status == 404:
                return False
            raise

    def look_at_run(self, run_id: int) -> RunState:
        def look() -> RunState:
            run = self.repo.get_workflow_run(run_id)
            return RunState(run.run_attempt, run.conclusion if run.status == "completed" else None)

        return retrying(look)

    def rerun_failed_jobs(self, run_id: int) -> None:
        # PyGithub's own method drops the reason for a refusal.
        url = f"{self.job.api_url}/repos/{self.job.repository}/actions/runs/{run_id}/rerun-failed-jobs"
        retrying(lambda: self._client.requester.requestJsonAndCheck("POST", url))

    def list_artifacts(self, run_id: int) -> dict[str, int]:
        """Ids by the name that was asked for. A re-run of some jobs repeats names, and the highest id is the latest."""
        run = self.repo.get_workflow_run(run_id)
        stored = retrying(lambda: sorted((one.id, one.name) for one in run.get_artifacts() if not one.expired))
        return {original_name(name): id_ for id_, name in stored}

    def download_artifact(self, artifact_id: int, target: Path, most_bytes: int) -> None:
        # PyGithub has no download. The token must not follow the redirect, which leads to another host.
        url = f"{self.job.api_url}/repos/{self.job.repository}/actions/artifacts/{artifact_id}/zip"
        reply = retrying(lambda: check(client().get(url, headers={"Authorization": f"Bearer {self.token}"})))
        if not reply.has_redirect_location:
            raise GitHubError("the artifact has no download address")
        blobs.download(reply.headers["location"], target, most_bytes)
