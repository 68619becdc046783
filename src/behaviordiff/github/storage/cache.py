"""Saves and restores one archive through the Actions cache."""

import hashlib
from pathlib import Path

from behaviordiff.github.job import Job
from behaviordiff.github.storage.service import ServiceReply, call_service, download_blob, upload_blob

VERSION = hashlib.sha256(b"behaviordiff dependencies, tar and zstd, 1").hexdigest()
MAX_BYTES = 10 * 2**30
# A cache is there to save time, so it is not worth the minute that five tries take.
TRIES = 2


def restore_archive(job: Job, keys: list[str], target: Path) -> str | None:
    """Download the entry under the first key that has one, and return its key."""
    found = _call_cache_service(job, "GetCacheEntryDownloadURL", key=keys[0], restore_keys=keys[1:])
    if not found.ok:
        return None
    download_blob(found.signed_download_url, target, MAX_BYTES, TRIES)
    return found.matched_key


def save_archive(job: Job, key: str, archive: Path) -> None:
    created = _call_cache_service(job, "CreateCacheEntry", key=key).raise_unless_ok("another job is saving it")
    upload_blob(created.signed_upload_url, archive, "application/octet-stream", TRIES)
    size = str(archive.stat().st_size)
    _call_cache_service(job, "FinalizeCacheEntryUpload", key=key, size_bytes=size).raise_unless_ok()


def _call_cache_service(job: Job, method: str, **request: object) -> ServiceReply:
    return call_service(job, f"CacheService/{method}", {**request, "version": VERSION}, TRIES)
