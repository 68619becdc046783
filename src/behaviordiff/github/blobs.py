"""Files to and from the signed addresses of GitHub's blob storage, a piece at a time and with no token."""

import base64
import hashlib
from functools import partial
from pathlib import Path
from urllib.parse import quote

from behaviordiff.github.connection import client
from behaviordiff.github.retry import TRIES, GitHubError, check, retrying

BLOCK_BYTES = 8 * 2**20


def upload(url: str, file: Path, mime_type: str, tries: int = TRIES) -> str:
    """Returns the digest of what was sent."""

    def put(query: str, content: bytes, headers: dict[str, str]) -> None:
        # httpx's `params` would replace the query, and the signature with it.
        send = partial(
            client().put, f"{url}&{query}", content=content, headers={"x-ms-version": "2026-04-06"} | headers
        )
        retrying(lambda: check(send()), tries)

    digest = hashlib.sha256()
    ids: list[str] = []
    with file.open("rb") as source:
        for block in iter(partial(source.read, BLOCK_BYTES), b""):
            ids.append(base64.b64encode(b"%08d" % len(ids)).decode())
            put(f"comp=block&blockid={quote(ids[-1], safe='')}", block, {})
            digest.update(block)
    blocks = "".join(f"<Latest>{block_id}</Latest>" for block_id in ids)
    put(
        "comp=blocklist",
        f'<?xml version="1.0" encoding="UTF-8"?><BlockList>{blocks}</BlockList>'.encode(),
        {"content-type": "application/xml", "x-ms-blob-content-type": mime_type},
    )
    return f"sha256:{digest.hexdigest()}"


def download(url: str, target: Path, most_bytes: int, tries: int = TRIES) -> str:
    """Returns the digest of what was received."""

    def fetch() -> str:
        digest = hashlib.sha256()
        with client().stream("GET", url, follow_redirects=True) as reply, target.open("wb") as file:
            for piece in check(reply).iter_bytes():
                file.write(piece)
                digest.update(piece)
                if file.tell() > most_bytes:
                    raise GitHubError(f"it is larger than {most_bytes:,} bytes")
        return f"sha256:{digest.hexdigest()}"

    return retrying(fetch, tries)
