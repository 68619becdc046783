"""Saves and restores one archive through the Actions cache."""

import hashlib
from pathlib import Path

from behaviordiff.github import blobs, results
from behaviordiff.github.job import Job
from behaviordiff.github.retry import GitHubError
from behaviordiff.model.record import Record

VERSION = hashlib.sha256(b"behaviordiff dependencies, tar and zstd, 1").hexdigest()
MOST_BYTES = 10 * 2**30
# A cache is there to save time, so it is not worth the minute that five tries take.
TRIES = 2


class _Reply(Record):
    """The results service's answer to a call about the cache."""

    ok: bool = False
    signed_download_url: str = ""
    signed_upload_url: str = ""
    matched_key: str = ""
    message: str = ""


def can_restore(job: Job) -> bool:
    return bool(job.results_url) and job.cache_mode not in ("none", "write-only")


def can_save(job: Job) -> bool:
    return bool(job.results_url) and job.cache_mode not in ("none", "read")


def restore(job: Job, keys: list[str], target: Path) -> str | None:
    """Download the entry under the first key that has one, and return its key."""
    found = _call(job, "GetCacheEntryDownloadURL", {"key": keys[0], "restore_keys": keys[1:]})
    if not found.ok:
        return None
    blobs.download(found.signed_download_url, target, MOST_BYTES, TRIES)
    return found.matched_key


def save(job: Job, key: str, archive: Path) -> None:
    created = _call(job, "CreateCacheEntry", {"key": key})
    if not created.ok:
        raise GitHubError(created.message or "another job is saving it")
    blobs.upload(created.signed_upload_url, archive, "application/octet-stream", TRIES)
    done = _call(job, "FinalizeCacheEntryUpload", {"key": key, "size_bytes": str(archive.stat().st_size)})
    if not done.ok:
        raise GitHubError(done.message or "the service did not accept the upload")


def _call(job: Job, method: str, request: dict[str, object]) -> _Reply:
    return results.call(job, f"CacheService/{method}", {**request, "version": VERSION}, _Reply, TRIES)
