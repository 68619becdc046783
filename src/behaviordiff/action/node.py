"""Puts the project's version of Node on the sandbox's PATH. setup-node has no effect inside a container."""

import json
import re
from contextlib import suppress
from pathlib import Path

from behaviordiff.action.sandbox import Sandbox
from behaviordiff.github import workflow
from behaviordiff.model.failure import RunError
from behaviordiff.runner.stacks.node.managers import read_dev_engines

_ADVICE = "Set the input node_version to a version, a range or an alias such as lts/*."
_ALIASES = {"node": "latest", "stable": "latest", "lts/*": "lts"}


def provide_node(sandbox: Sandbox, wanted: str) -> None:
    # A leading dash would be an option to the tools below.
    if not re.fullmatch(r"(?!-)[\w .*/|<>=^~-]{1,100}", wanted):
        raise RunError(f"{wanted[:100]!r} is no version of Node.", advice=_ADVICE)
    if _pick(sandbox, wanted, _ask(sandbox, wanted, ["node", "--version"]).split()):
        return
    # n knows aliases but few ranges, so semver chooses among the versions that n lists.
    published = _ask(sandbox, wanted, ["n", "--all", "ls-remote"]).split()
    version = _pick(sandbox, wanted, published) or _ALIASES.get(wanted, wanted.removeprefix("lts/"))
    prefix = sandbox.make_folder("node")
    _ask(sandbox, wanted, ["env", f"N_PREFIX={prefix}", "n", "--quiet", "install", version])
    # The Corepack that came with an older Node lacks the registry's newer keys, and would hide the image's.
    _ask(sandbox, wanted, ["rm", "-f", str(prefix / "bin" / "corepack")])
    sandbox.environment["PATH"] = f"{prefix / 'bin'}:{sandbox.environment['PATH']}"
    workflow.log(f"Building with Node {_ask(sandbox, wanted, ['node', '--version']).strip()}.")


def read_wanted_version(project: Path, checkout: Path) -> str:
    """The nearest statement wins, as an app in a monorepo may leave it to the root."""
    for folder in [project, *(parent for parent in project.parents if parent.is_relative_to(checkout))]:
        for name in (".nvmrc", ".node-version"):
            lines = (line.split("#")[0].strip() for line in _read(folder / name, checkout).splitlines())
            if version := next(filter(None, lines), ""):
                return version
        # The install reports a broken package.json better than we could.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            package = json.loads(_read(folder / "package.json", checkout))
            runtimes = (entry for entry in read_dev_engines(package, "runtime") if entry["name"] == "node")
            return str(next(runtimes, {}).get("version") or package["engines"]["node"])
    return ""


def _read(file: Path, checkout: Path) -> str:
    """This process is root, and the pull request decides where a link leads."""
    if not file.is_file() or not file.resolve().is_relative_to(checkout):
        return ""
    return file.read_text(encoding="utf-8-sig", errors="replace")


def _pick(sandbox: Sandbox, wanted: str, versions: list[str]) -> str | None:
    matching = sandbox.ask(["semver", "--range", wanted, *versions])
    return matching.tail.split()[-1] if matching.status == 0 else None


def _ask(sandbox: Sandbox, wanted: str, words: list[str]) -> str:
    ended = sandbox.ask(words)
    if ended.status:
        raise RunError(f"Node {wanted} could not be installed.", log_tail=ended.tail, advice=_ADVICE)
    return ended.tail
