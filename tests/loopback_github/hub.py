"""The whole of it, and the events that people cause there."""

import json
import re
import secrets
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from loopback_github.repository import FORK_ID, FORK_NAME, ID, NAME, Files, Repository, git
from loopback_github.rest import Json, Rest
from loopback_github.storage import Storage
from loopback_github.web import Server

READ = frozenset({"contents:read", "pull-requests:read", "actions:read"})
USUAL = READ | {"pull-requests:write"}
REVIEWING = frozenset({"pull-requests:read", "pull-requests:write", "actions:read", "actions:write"})
_REPOSITORY = {"id": ID, "full_name": NAME, "default_branch": "main"}
_ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())


@dataclass(frozen=True)
class Run:
    event_name: str
    payload: Json
    sha: str
    ref: str
    summary: Json
    """As artifacts describe their run."""
    permissions: frozenset[str]
    attempt: int = 1

    def again(self) -> "Run":
        return replace(self, attempt=self.attempt + 1)


@dataclass(frozen=True)
class Job:
    """One job's folders and variables."""

    folder: Path
    environment: dict[str, str]

    @property
    def workspace(self) -> Path:
        return self.folder / "workspace"

    @property
    def outputs(self) -> dict[str, str]:
        text = (self.folder / "file_commands/output").read_text()
        outputs = {name: value for name, _, value in re.findall(r"(\w+)<<(\w+)\n(.*?)\n\2\n", text, re.DOTALL)}
        assert outputs.keys() <= _ACTION["outputs"].keys()
        return outputs

    @property
    def summary(self) -> str:
        return (self.folder / "file_commands/summary").read_text()


class Hub:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tokens: dict[str, set[str]] = {}
        self._ids = count(7000)
        self.server = Server()
        self.repository = Repository(self.server, folder / "remote.git", self._tokens)
        self.storage = Storage(self.server)
        self.rest = Rest(self.server, self.repository, self.storage, self._tokens)

    def __enter__(self) -> "Hub":
        return self

    def __exit__(self, *_: object) -> None:
        self.server.close()

    def comments(self, number: int = 1) -> list[str]:
        return [comment["body"] for comment in self.rest.comments.get(number, [])]

    def push(self, files: Files, branch: str = "main") -> Run:
        before = self.repository.tip(branch) or "0" * 40
        after = self.repository.commit(branch, files)
        ref = f"refs/heads/{branch}"
        return self.start("push", {"ref": ref, "before": before, "after": after}, after, ref, branch=branch)

    def pull_request(self, files: Files, number: int = 1, fork: bool = False) -> Run:
        """Opens it, or adds a commit to it."""
        branch = f"change-{number}"
        head = self.repository.commit(branch, files)
        source = {"id": FORK_ID, "full_name": FORK_NAME} if fork else _REPOSITORY
        owner = str(source["full_name"]).split("/")[0]
        # Like GitHub's, base.sha stays where it was when the pull request was opened.
        base = self.rest.pulls.get(number, {}).get("base", {"sha": self.repository.tip("main"), "repo": _REPOSITORY})
        self.rest.pulls[number] = pull = {
            "number": number,
            "state": "open",
            "user": {"login": owner},
            "base": base,
            "head": {"sha": head, "ref": branch, "label": f"{owner}:{branch}", "repo": source},
        }
        merge, ref = self.repository.merge_for_test(number, head), f"refs/pull/{number}/merge"
        run = self.start("pull_request", {"pull_request": pull}, merge, ref, branch=branch)
        summary = run.summary | {"head_sha": head, "head_repository_id": source["id"]}
        return replace(run, summary=summary, permissions=READ if fork else USUAL)

    def finish(self, run: Run, conclusion: str = "success") -> Run:
        """The workflow_run event that follows a pull request's run."""
        self.rest.runs[run.summary["id"]].update(status="completed", conclusion=conclusion, run_attempt=run.attempt)
        finished = {
            **run.summary,
            "event": run.event_name,
            "run_attempt": run.attempt,
            "conclusion": conclusion,
            "head_repository": run.payload["pull_request"]["head"]["repo"],
            "pull_requests": [],
        }
        return self.start("workflow_run", {"workflow_run": finished}, str(self.repository.tip("main")))

    def say(self, login: str, body: str, number: int = 1) -> Run:
        """A person's comment on a pull request, and the run that it starts on the default branch."""
        comment = self.rest.add_comment(number, login, body)
        issue = {"number": number, "pull_request": {"html_url": comment["html_url"].partition("#")[0]}}
        payload = {"action": "created", "comment": comment, "issue": issue}
        return replace(self.start("issue_comment", payload, str(self.repository.tip("main"))), permissions=REVIEWING)

    def start(
        self, event_name: str, payload: Json, sha: str, ref: str = "refs/heads/main", branch: str = "main"
    ) -> Run:
        summary = {"id": next(self._ids), "head_repository_id": ID, "head_branch": branch, "head_sha": sha}
        self.rest.runs[summary["id"]] = {"status": "in_progress", "conclusion": None, "run_attempt": 1}
        return Run(event_name, payload | {"repository": _REPOSITORY}, sha, ref, summary, USUAL)

    def prepare(self, run: Run, depth: int | None = None, **inputs: Any) -> Job:
        """Do what the runner does before the action starts. `depth` adds a checkout step, with all history for 0."""
        folder = self._folder / f"job-{next(self._ids)}"
        for name in ("workspace", "home", "workflow", "file_commands", "runner_temp"):
            (folder / name).mkdir(parents=True)
        (folder / "workflow/event.json").write_text(json.dumps(run.payload))
        for name in ("output", "summary", "env"):
            (folder / "file_commands" / name).touch()
        if depth is not None:
            extent = f"--depth={depth}" if depth else "--tags"
            git(folder / "workspace", "init", "--quiet")
            git(folder / "workspace", "fetch", "--quiet", extent, str(self.repository.folder), run.sha)
            git(folder / "workspace", "checkout", "--quiet", run.sha)
        token = f"ghs_{secrets.token_hex(18)}"
        self._tokens[token] = set(run.permissions)
        assert inputs.keys() <= _ACTION["inputs"].keys()
        defaults = {name: entry.get("default", "") for name, entry in _ACTION["inputs"].items()}
        given = defaults | {"github_token": token} | inputs
        environment = {f"INPUT_{name.upper()}": str(value) for name, value in given.items()} | {
            "CI": "true",
            "HOME": str(folder / "home"),
            "RUNNER_TEMP": str(folder / "runner_temp"),
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": f"{self.server.url}/api/v3",
            "GITHUB_SERVER_URL": self.server.url,
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_EVENT_NAME": run.event_name,
            "GITHUB_EVENT_PATH": str(folder / "workflow/event.json"),
            "GITHUB_SHA": run.sha,
            "GITHUB_REF": run.ref,
            "GITHUB_RUN_ID": str(run.summary["id"]),
            "GITHUB_RUN_ATTEMPT": str(run.attempt),
            "GITHUB_RETENTION_DAYS": "90",
            "GITHUB_WORKSPACE": str(folder / "workspace"),
            "GITHUB_OUTPUT": str(folder / "file_commands/output"),
            "GITHUB_ENV": str(folder / "file_commands/env"),
            "GITHUB_STEP_SUMMARY": str(folder / "file_commands/summary"),
            "ACTIONS_RESULTS_URL": f"{self.server.url}/",
            "ACTIONS_RUNTIME_TOKEN": self.storage.grant(run.summary, run.attempt, run.ref),
        }
        return Job(folder, environment)
