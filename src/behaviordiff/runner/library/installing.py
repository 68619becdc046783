"""Installs and builds what a library's modules need in order to load."""

import json
import os
import shlex
import sys
import tomllib
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import distributions
from pathlib import Path

from behaviordiff.model.failure import RunError
from behaviordiff.model.functions import Language, Library, Module
from behaviordiff.model.record import Side
from behaviordiff.runner.checkout.published import PIP
from behaviordiff.runner.checkout.sides import Checkout, Checkouts
from behaviordiff.runner.library.entries import offered_modules
from behaviordiff.runner.library.modules import find_modules, language_of, read_texts
from behaviordiff.runner.project.recipe import read_package, write_recipe
from behaviordiff.runner.serving.builder import Builder
from behaviordiff.runner.serving.processes import stop
from behaviordiff.runner.serving.servers import together

MOST_MODULES = 1000


async def install_libraries(checkouts: Checkouts, logs: Path, progress: Callable[[str], None]) -> dict[Side, Library]:
    logs.mkdir(parents=True, exist_ok=True)
    sides = (checkouts.base, checkouts.pr)
    libraries = await together(_install(side, checkouts.changed_files, logs, progress) for side in sides)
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
        libraries[checkout.side] = Library(checkout.side, "javascript", checkout.root, modules, sources=sources)
    return libraries


async def _install(
    checkout: Checkout, changed_files: list[str], logs: Path, progress: Callable[[str], None]
) -> Library:
    language, side = language_of_side(checkout, changed_files), checkout.side
    root, folder, config = checkout.root, checkout.folder, checkout.config
    assert root and folder
    venv = root.with_name(f"{root.name}-tools") / "venv"
    if file := checkout.snippet:
        module = Module(file.stem if language == "python" else f"./{file.name}", file)
        return Library(side, language, root, [module], [root], is_snippet=True, sources=read_texts(root, language)[0])
    wanted = _python_commands(checkout, venv) if language == "python" else _node_commands(checkout)
    env = {"PATH": f"{venv}/bin:$PATH", "VIRTUAL_ENV": str(venv)} if language == "python" else {}
    own = config.model_copy(update={"commands": config.commands.model_copy(update=wanted), "env": env | config.env})
    builder = Builder(replace(checkout, config=own), "", logs, progress, measure=False)
    try:
        builder.check_tools()
        await builder.build()
    finally:
        stop(builder.commands.started)
    modules, search_path = find_modules(folder, language, config.functions)
    if not 0 < len(modules) <= MOST_MODULES:
        count = f"over {MOST_MODULES:,} modules" if modules else "no module to call"
        advice = "Name the files to test under functions.include in the config."
        raise RunError(f"The {side} side ({checkout.label}) has {count}.", side=side, step="load", advice=advice)
    sources, docs = read_texts(folder, language)
    return Library(side, language, root, modules, search_path, venv / "bin/python", sources=sources, docs=docs)


def _python_commands(checkout: Checkout, venv: Path) -> dict[str, str | None]:
    """Each side gets a virtual environment, so that it sees neither the other's packages nor ours."""
    create, given = f"{shlex.quote(sys.executable)} -m venv {shlex.quote(str(venv))}", checkout.config.commands
    if given.install and given.install.strip():
        return {"install": f"{create} && {given.install}", "build": given.build or ""}
    wanted = _requirements(checkout) if given.install is None else []
    install = f" && {shlex.join([*PIP, '--python', str(venv), 'install', *wanted])}" * bool(wanted)
    return {"install": f"{create} --without-pip{install}", "build": given.build or ""}


def _requirements(checkout: Checkout) -> list[str]:
    """As arguments for pip."""
    folder = checkout.folder
    assert folder
    try:
        file = folder / "pyproject.toml"
        project = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.is_file() else {}
    except ValueError as error:
        raise RunError(
            f"The {checkout.side} side's pyproject.toml cannot be read: {error}", side=checkout.side
        ) from None
    if "build-system" in project or (folder / "setup.py").is_file():
        return ["--editable", "."]
    named = [line for one in distributions(path=[str(folder)]) for line in one.requires or () if "extra ==" not in line]
    if named := named or project.get("project", {}).get("dependencies", []):
        return ["--", *named]
    return ["--requirement", "requirements.txt"] * (folder / "requirements.txt").is_file()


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
