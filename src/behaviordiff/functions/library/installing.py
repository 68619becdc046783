"""Installs and builds what a library's modules need in order to load."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from behaviordiff.concurrency import together
from behaviordiff.functions.library.entries import offered_modules
from behaviordiff.functions.library.environments import python_install
from behaviordiff.functions.library.modules import find_modules, language_of, read_texts
from behaviordiff.functions.library.pythons import Python, choose_pythons
from behaviordiff.model.failure import RunError
from behaviordiff.model.functions import Language, Library, Module
from behaviordiff.model.record import Side
from behaviordiff.runner.checkout.sides import Checkout, Checkouts
from behaviordiff.runner.environment import side_environment
from behaviordiff.runner.stacks.node.recipe import read_package, write_recipe
from behaviordiff.runner.stacks.node.stack import NodeStack
from behaviordiff.runner.stacks.node.tools import project_node, search_path

MOST_MODULES = 1000
OLDEST_NODE = (16, 14)
"""The worker's own code needs it."""


def find_pythons(checkouts: Checkouts, progress: Callable[[str], None]) -> dict[Side, Python]:
    """For the sides that are in Python."""
    sides = [
        one for one in (checkouts.base, checkouts.pr) if language_of_side(one, checkouts.changed_files) == "python"
    ]
    return choose_pythons(sides, progress)


async def install_libraries(
    checkouts: Checkouts, pythons: Mapping[Side, Python], logs: Path, progress: Callable[[str], None]
) -> dict[Side, Library]:
    logs.mkdir(parents=True, exist_ok=True)
    sides = (checkouts.base, checkouts.pr)
    libraries = await together(_install(side, pythons.get(side.side), logs, progress) for side in sides)
    if libraries[0].language != libraries[1].language and not all(one.is_snippet for one in libraries):
        raise RunError("One side is in Python and the other in JavaScript.", advice="Only two single files may be.")
    return {library.side: library for library in libraries}


def language_of_side(checkout: Checkout, changed_files: list[str]) -> Language:
    if not checkout.folder:
        raise RunError(f"The {checkout.side} side is a URL, which has no functions to call.", side=checkout.side)
    if checkout.snippet:
        return "python" if checkout.snippet.suffix == ".py" else "javascript"
    return language_of(checkout.folder, changed_files)


def app_libraries(checkouts: Checkouts, paths: list[str]) -> dict[Side, Library]:
    """These files of an app that is already installed. The paths start at the repository's root."""
    libraries = {}
    for checkout in (checkouts.base, checkouts.pr):
        assert checkout.root and checkout.folder
        modules = [
            Module(f"./{os.path.relpath(checkout.root / path, checkout.folder)}", checkout.root / path)
            for path in paths
        ]
        sources = [module.file.read_text(encoding="utf-8-sig", errors="replace") for module in modules]
        library = Library(checkout.side, "javascript", checkout.root, modules, sources=sources)
        libraries[checkout.side] = _on_projects_node(library, checkout)
    return libraries


async def _install(checkout: Checkout, python: Python | None, logs: Path, progress: Callable[[str], None]) -> Library:
    language: Language = "python" if python else "javascript"
    side = checkout.side
    root, folder, config = checkout.root, checkout.folder, checkout.config
    assert root and folder
    venv = root.with_name(f"{root.name}-tools") / "venv"
    if file := checkout.snippet:
        module = Module(file.stem if language == "python" else f"./{file.name}", file)
        return Library(side, language, root, [module], [root], is_snippet=True, sources=read_texts(root, language)[0])
    if python:
        install, env = python_install(checkout, python, venv)
        wanted: dict[str, str | None] = {"install": install, "build": config.commands.build or ""}
        progress(f"{side}: using Python {python.version}")
    else:
        wanted, env = _node_commands(checkout), {}
    own = config.model_copy(update={"commands": config.commands.model_copy(update=wanted), "env": env | config.env})
    with closing(NodeStack(replace(checkout, config=own), "", logs, progress, caches_build=False)) as stack:
        await stack.prepare()
    modules, imported_from = find_modules(folder, language, config.functions)
    if not 0 < len(modules) <= MOST_MODULES:
        count = f"over {MOST_MODULES:,} modules" if modules else "no module to call"
        advice = "Name the files to test under functions.include in the config."
        raise RunError(f"The {side} side ({checkout.label}) has {count}.", side=side, step="load", advice=advice)
    sources, docs = read_texts(folder, language)
    library = Library(side, language, root, modules, imported_from, sources=sources, docs=docs)
    return replace(library, interpreter=venv / "bin/python") if python else _on_projects_node(library, checkout)


def _on_projects_node(library: Library, checkout: Checkout) -> Library:
    """Native addons were built for that Node. A machine that has none, as with Bun alone, uses ours."""
    root, folder, side = checkout.root, checkout.folder, checkout.side
    assert root and folder
    env = side_environment(side, checkout.config, "", {})
    project, shims = write_recipe(root, folder, checkout.config).project, root.with_name(f"{root.name}-tools") / "bin"
    if not (node := project_node(folder, env | {"PATH": search_path(project, env.get("PATH", os.defpath), shims)})):
        return library
    version, oldest = (".".join(map(str, one)) for one in (node.version, OLDEST_NODE))
    if node.version < OLDEST_NODE:
        message = f"The {side} side uses Node {version}, and functions are called on {oldest} or newer."
        raise RunError(message, side=side, step="load", advice="Put a newer Node first on the PATH.")
    return replace(library, interpreter=Path(node.program), node_version=version)


def _node_commands(checkout: Checkout) -> dict[str, str | None]:
    """Source is read as it is, so a build is run only where an entry has no source of its own name."""
    root, folder, given = checkout.root, checkout.folder, checkout.config.commands
    assert root and folder
    package, project = read_package(folder), write_recipe(root, folder, checkout.config).project
    is_built = offered_modules(folder, package) is not None
    has_source = offered_modules(folder, package, from_source=True) is not None
    build = "" if given.build is None and (has_source or not project.has_package) else given.build
    if given.install is not None:
        return {"build": build}
    if is_built and build == "" and not any(package.get(key) for key in ("dependencies", "peerDependencies")):
        return {"install": "", "build": build}
    if project.lock:
        return {"build": build}
    if is_built and build == "" and project.workspace == folder:
        # npm resolves the tools that made a package even when it is told to omit them, and old ones may be gone.
        (folder / "package.json").write_text(json.dumps(package | {"devDependencies": {}}), encoding="utf-8")
        return {"install": f"{project.manager.install_unlocked} --ignore-scripts", "build": build}
    return {"install": project.manager.install_unlocked * project.has_dependencies, "build": build}
