"""Uploads artifacts to this run, and downloads those of its other jobs."""

import base64
import json
import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from behaviordiff.github import blobs, results
from behaviordiff.github.job import Job
from behaviordiff.github.retry import GitHubError
from behaviordiff.model.record import Record

MOST_NAMESAKES = 256  # The jobs of the largest matrix.
_MIME_TYPES = {".zip": "application/zip", ".html": "text/html"}


class Artifact(Record):
    """An uploaded artifact, as the results service lists it."""

    workflow_run_backend_id: str
    workflow_job_run_backend_id: str
    database_id: int
    name: str
    digest: str | None = None


class _Reply(Record):
    """The results service's answer to a call about artifacts."""

    ok: bool = False
    signed_upload_url: str = ""
    signed_url: str = ""
    artifact_id: int = 0
    artifacts: tuple[Artifact, ...] = ()


def upload(job: Job, file: Path, retention_days: int | None = None) -> str:
    """Store a zip under its stem, or an HTML file as it is, so that a browser opens it. Returns the link."""
    mime_type = _MIME_TYPES[file.suffix]
    request: dict[str, object] = {"version": 7, "mime_type": mime_type}
    if os.environ.get("ACT") == "true":
        # act's server knows only zips, and answers 500 to a field that it does not know.
        if file.suffix != ".zip":
            raise GitHubError("act stores only zips")
        request = {"version": 4}
    if retention_days:
        expiry = datetime.now(UTC) + timedelta(days=min(retention_days, job.retention_days or retention_days))
        request["expires_at"] = expiry.strftime("%Y-%m-%dT%H:%M:%SZ")
    name, url = _create(job, file, request)
    digest = blobs.upload(url, file, mime_type)
    done = _call(job, "FinalizeArtifact", {"name": name, "size": str(file.stat().st_size), "hash": digest})
    if not done.ok:
        raise GitHubError("the service did not accept the upload")
    return link(job, job.run_id, done.artifact_id)


def link(job: Job, run_id: int, artifact_id: int) -> str:
    return f"{job.run_url(run_id)}/artifacts/{artifact_id}"


def list_newest(job: Job) -> dict[str, Artifact]:
    """This run's artifacts by the name that was asked for. A re-run of some jobs repeats names."""
    stored = sorted(_call(job, "ListArtifacts", {}).artifacts, key=lambda artifact: artifact.database_id)
    return {original_name(artifact.name): artifact for artifact in stored}


def original_name(name: str) -> str:
    return re.sub(r" \(\d+\)(?=(\.html)?$)", "", name)


def download(job: Job, artifact: Artifact, target: Path, most_bytes: int) -> None:
    owner = {"workflow_run_backend_id", "workflow_job_run_backend_id", "name"}
    url = _call(job, "GetSignedArtifactURL", artifact.model_dump(include=owner, by_alias=False)).signed_url
    digest = blobs.download(url, target, most_bytes)
    if artifact.digest not in (None, digest):
        raise GitHubError("it is not what was uploaded")


def _create(job: Job, file: Path, request: dict[str, object]) -> tuple[str, str]:
    """Take the first free name. Deleting the holder of a name would break another job's links."""
    for number in range(1, MOST_NAMESAKES + 1):
        name = file.stem + (f" ({number})" if number > 1 else "") + ("" if file.suffix == ".zip" else file.suffix)
        try:
            created = _call(job, "CreateArtifact", {**request, "name": name})
        except GitHubError as error:
            if error.status == 409:
                continue
            raise
        if not created.ok:
            raise GitHubError("the service did not accept the upload")
        return name, created.signed_upload_url
    raise GitHubError(f"the name {file.stem} is taken")


def _call(job: Job, method: str, request: dict[str, object]) -> _Reply:
    results.require_service(job)
    return results.call(job, f"ArtifactService/{method}", _read_backend_ids(job.runtime_token) | request, _Reply)


def _read_backend_ids(token: str) -> dict[str, object]:
    try:
        scopes = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["scp"].split()
        _, run, job = next(scope for scope in scopes if scope.startswith("Actions.Results:")).split(":")
    except (LookupError, ValueError, StopIteration) as error:
        raise GitHubError("the runner's token does not cover artifacts") from error
    return {"workflow_run_backend_id": run, "workflow_job_run_backend_id": job}
