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
    """Install the wanted version of Node for the sandbox, unless the image's own will do."""
    # A leading dash would be an option to the tools below.
    if not re.fullmatch(r"(?!-)[\w .*/|<>=^~-]{1,100}", wanted):
        raise RunError(f"{wanted[:100]!r} is no version of Node.", advice=_ADVICE)

    def run_or_fail(*words: str) -> str:
        ended = sandbox.run_tool(*words)
        if ended.status:
            raise RunError(f"Node {wanted} could not be installed.", log_tail=ended.tail, advice=_ADVICE)
        return ended.tail

    def pick_newest_match(versions: str) -> str | None:
        matching = sandbox.run_tool("semver", "--range", wanted, *versions.split())
        return matching.tail.split()[-1] if matching.status == 0 else None

    if pick_newest_match(run_or_fail("node", "--version")):
        return
    # n knows aliases but few ranges, so semver chooses among the versions that n lists.
    published = run_or_fail("n", "--all", "ls-remote")
    version = pick_newest_match(published) or _ALIASES.get(wanted, wanted.removeprefix("lts/"))
    prefix = sandbox.make_folder("node")
    run_or_fail("env", f"N_PREFIX={prefix}", "n", "--quiet", "install", version)
    # The Corepack that came with an older Node lacks the registry's newer keys, and would hide the image's.
    run_or_fail("rm", "-f", str(prefix / "bin" / "corepack"))
    sandbox.environment["PATH"] = f"{prefix / 'bin'}:{sandbox.environment['PATH']}"
    workflow.log(f"Building with Node {run_or_fail('node', '--version').strip()}.")


def read_wanted_version(project: Path, checkout: Path) -> str:
    """Read which Node the project asks for. The nearest statement wins, as an app may leave it to its monorepo."""
    for folder in [project, *(parent for parent in project.parents if parent.is_relative_to(checkout))]:
        for name in (".nvmrc", ".node-version"):
            lines = (line.split("#")[0].strip() for line in _read_inside(folder / name, checkout).splitlines())
            if version := next(filter(None, lines), ""):
                return version
        # The install reports a broken package.json better than we could.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            package = json.loads(_read_inside(folder / "package.json", checkout))
            runtimes = (entry for entry in read_dev_engines(package, "runtime") if entry["name"] == "node")
            return str(next(runtimes, {}).get("version") or package["engines"]["node"])
    return ""


def _read_inside(file: Path, checkout: Path) -> str:
    """Read a file only if it lies in the checkout. This process is root, and the pull request makes the links."""
    if not file.is_file() or not file.resolve().is_relative_to(checkout):
        return ""
    return file.read_text(encoding="utf-8-sig", errors="replace")
