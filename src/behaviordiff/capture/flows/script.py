"""Compiles the interactions file, and tells which exports a pull request edits and which belong to which page."""

import asyncio
import json
import os
import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from behaviordiff.capture.flows.packages import SOURCES, find_node, install_packages
from behaviordiff.config.settings import Config, Page
from behaviordiff.model.failure import RunError
from behaviordiff.model.findings.finding import Source
from behaviordiff.model.record import Record


@dataclass(frozen=True)
class Script:
    """The user's interactions file, and what the Node helper needs to run it."""

    name: str
    """As the config gives it."""
    folder: Path
    """What that is relative to, and where the flows run."""
    packages: Path
    env: dict[str, str]
    base: "Script | None" = None
    """The base's version, if the pull request edits the file or what it imports."""
    unedited: frozenset[str] = frozenset()
    """With `base`, the exports that are known to be the same there."""
    node: str | None = None
    """The project's Node. None for Playwright's own."""

    def command(self, program: str, *arguments: object) -> list[str]:
        return [str(word) for word in (self.node or find_node(), SOURCES / program, self.packages, *arguments)]


class _Compiled(Record):
    """What the bundler reports: the file's exports, or its error."""

    exports: list[str] = []
    error: str | None = None
    source: Source | None = None


async def check_script(config: Config, folder: Path, env: dict[str, str], base: Path | None = None) -> Script | None:
    """Compiles the config's file before anything is built, so that an error shows early. `base` is the base's file."""
    if not config.interactions:
        return None
    script = Script(config.interactions, folder.resolve(), await asyncio.to_thread(install_packages), env)
    exports = await compile_script(script)
    if base:
        script = await _with_base_version(script, base, exports)
    # What a CommonJS file or a default object exports is known only once it runs.
    if "default" not in exports and not script.base:
        require_setup(script, config, exports)
    return script


async def _with_base_version(script: Script, base: Path, exports: list[str]) -> Script:
    names = [] if "default" in exports else exports
    pairs = [(base, script.folder / script.name, name) for name in (None, *names)]
    is_edited, *edits = await are_edited(pairs, script.packages, script.env)
    if not is_edited:
        return script
    # A base that is not built has no packages of its own.
    packages = os.pathsep.join(str(parent / "node_modules") for parent in (script.folder, *script.folder.parents))
    return replace(
        script,
        base=replace(script, name=base.name, folder=base.parent, env=script.env | {"NODE_PATH": packages}),
        unedited=frozenset(name for name, edited in zip(names, edits, strict=True) if not edited),
    )


async def are_edited(pairs: list[tuple[Path, Path, str | None]], packages: Path, env: dict[str, str]) -> list[bool]:
    """Tells for each pair of files, or for one export of them, whether its code or what that imports differs.

    If that cannot be told, all count as edited.
    """
    wanted = [{"file": str(file), "name": export} for base, pr, export in pairs for file in (base, pr)]
    command = [find_node(), str(SOURCES / "digests.mjs"), str(packages)]
    done = await asyncio.to_thread(
        subprocess.run, command, input=json.dumps(wanted).encode(), env=env, capture_output=True
    )
    if done.returncode:
        return [True for _ in pairs]
    digests = json.loads(done.stdout)
    return [base != pr for base, pr in zip(digests[::2], digests[1::2], strict=True)]


async def compile_script(script: Script, out: Path | None = None) -> list[str]:
    """Returns the names of its exports. With `out`, writes it there as one module, with the packages it imports."""
    command = script.command("bundle.mjs", script.folder / script.name, *filter(None, [out]))
    done = await asyncio.to_thread(subprocess.run, command, cwd=script.folder, env=script.env, capture_output=True)
    if done.returncode:
        raise RunError(
            f"The compiler for {script.name} did not run.",
            step="interactions",
            log_tail=done.stderr.decode(errors="replace")[-2000:],
            advice=f"If its packages are damaged, remove {script.packages}.",
        )
    compiled = _Compiled.model_validate_json(done.stdout)
    if compiled.error:
        raise script_error(script, compiled.source, compiled.error)
    return compiled.exports


def script_error(script: Script, source: Source | None, error: str) -> RunError:
    where = f"{source.file}:{source.line}" if source else script.name
    return RunError(f"The interactions file cannot be used: {where}: {error}", step="interactions")


def require_setup(script: Script, config: Config, exports: list[str]) -> None:
    if config.setup and config.setup not in exports:
        raise RunError(
            f"`setup` is {config.setup}, but {script.name} exports no such function.",
            step="interactions",
            advice=f"It exports: {', '.join(exports) or 'nothing'}.",
        )


def flow_of(page: Page, exports: list[str]) -> str | None:
    """Returns the export that has the page's name, regardless of case and punctuation."""
    alike = (name for name in exports if _normalize_name(name) == _normalize_name(page.name))
    return page.name if page.name in exports else next(alike, None)


def unmatched_warnings(script: Script, config: Config, pages: list[Page], exports: list[str]) -> list[str]:
    """Returns a warning for each export that is neither a page's flow nor the setup."""
    matched = {config.setup, *(flow_of(page, exports) for page in pages)}
    known = ", ".join(page.name for page in pages[:10]) + (", …" if len(pages) > 10 else "")
    warnings = [
        f"{script.name} exports {name}, which matches no page and was not run. The pages are: {known}."
        for name in exports
        if name not in matched
    ]
    return warnings if exports else [f"{script.name} exports no function, so no flow was run."]


def _normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
