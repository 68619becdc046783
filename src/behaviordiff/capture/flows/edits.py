"""Tells which flows and tests a pull request edits, be it in their own file or in one that they import."""

import asyncio
import json
from dataclasses import dataclass
from pathlib import Path

from behaviordiff.capture.flows.packages import SOURCES, find_node


@dataclass(frozen=True)
class Versions:
    """A file on each side, or one export of it."""

    base: Path
    pr: Path
    export: str | None = None


async def are_edited(pairs: list[Versions], packages: Path, env: dict[str, str]) -> list[bool]:
    """What cannot be told counts as edited."""
    wanted = [{"file": str(file), "name": pair.export} for pair in pairs for file in (pair.base, pair.pr)]
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        find_node(), SOURCES / "digests.mjs", packages, env=env, stdin=pipe, stdout=pipe, stderr=pipe
    )
    printed, _ = await process.communicate(json.dumps(wanted).encode())
    if process.returncode:
        return [True for _ in pairs]
    digests = json.loads(printed)
    return [base != pr for base, pr in zip(digests[::2], digests[1::2], strict=True)]
