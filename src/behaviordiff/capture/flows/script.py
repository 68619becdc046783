"""Compiles the interactions file, and finds which of its exports belongs to which page."""

import asyncio
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from behaviordiff.capture.flows.edits import Versions, are_edited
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
    """Raises RunError for a file that does not compile, which takes no build to see. `base` is the base's file."""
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
    pairs = [Versions(base, script.folder / script.name, name) for name in (None, *names)]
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


async def compile_script(script: Script, out: Path | None = None) -> list[str]:
    """Return the names of its exports. With `out`, write it there as one module, with the packages that it imports."""
    command = script.command("bundle.mjs", script.folder / script.name, *filter(None, [out]))
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, cwd=script.folder, env=script.env, stdout=pipe, stderr=pipe
    )
    printed, log = await process.communicate()
    if process.returncode:
        raise RunError(
            f"The compiler for {script.name} did not run.",
            step="interactions",
            log_tail=log.decode(errors="replace")[-2000:],
            advice=f"If its packages are damaged, remove {script.packages}.",
        )
    compiled = _Compiled.model_validate_json(printed)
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
    """The export with the page's name, in which case and punctuation do not count."""
    alike = (name for name in exports if _letters(name) == _letters(page.name))
    return page.name if page.name in exports else next(alike, None)


def unmatched_warnings(script: Script, config: Config, pages: list[Page], exports: list[str]) -> list[str]:
    matched = {config.setup, *(flow_of(page, exports) for page in pages)}
    known = ", ".join(page.name for page in pages[:10]) + ", …" * (len(pages) > 10)
    warnings = [
        f"{script.name} exports {name}, which matches no page and was not run. The pages are: {known}."
        for name in exports
        if name not in matched
    ]
    return warnings if exports else [f"{script.name} exports no function, so no flow was run."]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
