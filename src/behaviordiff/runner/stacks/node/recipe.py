"""Works out how a side is installed, built and served, where its config does not say."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from behaviordiff.config.settings import Config
from behaviordiff.runner.stacks.node import frameworks, managers
from behaviordiff.runner.stacks.node.frameworks import Framework, Output
from behaviordiff.runner.stacks.node.managers import PackageManager, Pin
from behaviordiff.runner.stacks.node.scripts import runs


@dataclass(frozen=True)
class Project:
    """What the files of a checkout say about it."""

    folder: Path
    workspace: Path
    """Where the lock file is, or would be."""
    has_package: bool
    has_dependencies: bool
    scripts: dict[str, str]
    manager: PackageManager
    pin: Pin | None
    lock: Path | None
    framework: Framework | None


@dataclass(frozen=True)
class Recipe:
    """The commands that install, build and start one side."""

    project: Project
    install: str
    """Empty if there is nothing to run, and likewise `build`."""
    install_folder: Path
    build: str
    outputs: tuple[Output, ...]
    """What to look for after the build."""
    start: str
    """The command for when none of those is found."""


def write_recipe(root: Path, folder: Path, config: Config) -> Recipe:
    project = _read_project(root, folder, config)
    commands = config.commands
    build = _build(project, config) if commands.build is None else commands.build.strip()
    outputs, start = _serving(project, config, bool(build))
    if commands.install is not None:
        return Recipe(project, commands.install.strip(), folder, build, outputs, start)
    # Files that are served as they are, such as a published package, need none of the tools that made them.
    needed = project.lock or (project.has_dependencies and (build or start))
    install = project.manager.install if project.lock else project.manager.install_unlocked
    return Recipe(project, install if needed else "", project.workspace, build, outputs, start)


def _read_project(root: Path, folder: Path, config: Config) -> Project:
    has_package = (folder / "package.json").is_file()
    package = read_package(folder)
    upward = [each for each in (folder, *folder.parents) if each.is_relative_to(root)] if has_package else [folder]
    workspace = next((each for each in upward if _owns(each, folder)), folder)
    pin = managers.read_pin([read_package(each) for each in upward if each.is_relative_to(workspace)], workspace)
    manager = managers.choose_manager(workspace, pin)
    dependencies = _table(package, "dependencies") | _table(package, "devDependencies")
    scripts = _table(package, "scripts")
    if has_package and (folder / "server.js").is_file():
        # What `run start` does when there is no such script.
        scripts.setdefault("start", "node server.js")
    framework = _framework(dependencies, scripts)
    if has_package and _serves_stories(folder, framework, scripts, config):
        framework = frameworks.STORYBOOK
    return Project(
        folder=folder,
        workspace=workspace,
        has_package=has_package,
        has_dependencies=bool(dependencies or package.get("workspaces")),
        scripts=scripts,
        manager=manager,
        pin=pin,
        lock=managers.find_lock(workspace, manager) if has_package else None,
        framework=framework,
    )


def find_output(recipe: Recipe) -> tuple[Output, Path] | None:
    """The first of the expected outputs that is there, with its folder."""
    for output in recipe.outputs:
        for path in sorted(recipe.project.folder.glob(output.proof)):
            if not output.mark or (path.is_file() and output.mark in path.read_bytes()):
                return output, path.parent
    return None


def tool_command(project: Project, command: str) -> str:
    """The line that runs one of the project's tools. Under Plug'n'Play only Yarn can find them."""
    return f"yarn {command}" if project.manager is managers.YARN_BERRY else command


def is_dev_server(command: str, scripts: dict[str, str]) -> bool:
    return runs(frameworks.DEV_SERVERS, command, scripts)


def _build(project: Project, config: Config) -> str:
    stories = project.framework is frameworks.STORYBOOK
    names = ("build-storybook", "storybook:build", "build:storybook") if stories else ("build",)
    if script := next((name for name in names if name in project.scripts), None):
        return f"{project.manager.name} run {script}"
    # Whoever says how to serve an app that has no build script may well mean that there is nothing to build.
    served_as_is = config.static and (project.folder / config.static).is_dir()
    if project.framework and (stories or not (config.commands.start or _has_own_server(project))) and not served_as_is:
        return tool_command(project, project.framework.build)
    return ""


def _serving(project: Project, config: Config, builds: bool) -> tuple[tuple[Output, ...], str]:
    """The outputs to look for after the build, and the command that serves the app if none is found."""
    given = config.commands.start
    if config.static or (given and given.strip()):
        return (), (given or "").strip()
    if project.framework is frameworks.STORYBOOK:
        return project.framework.outputs, ""
    script = f"{project.manager.name} run start" if "start" in project.scripts and given is None else ""
    if script and _has_own_server(project):
        return (), script
    if project.framework:
        return project.framework.outputs, script
    if builds:
        # After a build, an index.html among the sources is likely its template.
        return frameworks.BUILT_SITES + (() if script else frameworks.PLAIN_SITES), script
    return (() if script else frameworks.PLAIN_SITES + frameworks.BUILT_SITES), script


def _has_own_server(project: Project) -> bool:
    """Whether the start script does something that the table does not, such as serve an API or migrate a database."""
    script = project.scripts.get("start")
    if script is None or is_dev_server(script, project.scripts):
        return False
    preview = re.fullmatch(rf"(npx )?({'|'.join(frameworks.PREVIEW_SERVERS)})( [^&;|$]*)?", script.strip())
    return not (project.framework and preview) or "prestart" in project.scripts


def _framework(dependencies: dict[str, str], scripts: dict[str, str]) -> Framework | None:
    present = [each for each in frameworks.FRAMEWORKS if dependencies.keys() & each.packages]
    # In a monorepo the tool may be a dependency of the root alone.
    building = [each for each in frameworks.FRAMEWORKS if runs((each.build,), scripts.get("build", ""), scripts)]
    both = [each for each in present if each in building]
    # Vite is shared: SvelteKit builds with it, and Eleventy sites bundle with it.
    return next(iter([each for each in both if each.name != "Vite"] or present or building[::-1]), None)


def _serves_stories(folder: Path, framework: Framework | None, scripts: dict[str, str], config: Config) -> bool:
    if config.discover:
        return config.discover.source == "storybook"
    if config.static or config.commands.start or config.commands.build:
        return config.static is not None and Path(config.static).name == "storybook-static"
    # A component library has no app to serve, only its stories.
    has_app = (folder / "index.html").is_file() if framework is None or framework.name == "Vite" else True
    return (folder / ".storybook").is_dir() and not has_app and "storybook" in scripts.get("start", "storybook")


def _owns(candidate: Path, folder: Path) -> bool:
    """Whether the candidate's lock file is the one for the app in `folder`."""
    locked = any(managers.find_lock(candidate, manager) for manager in managers.MANAGERS)
    if candidate == folder:
        return locked
    return (candidate / "pnpm-workspace.yaml").is_file() or "workspaces" in read_package(candidate)


def read_package(folder: Path) -> dict[str, Any]:
    file = folder / "package.json"
    if not file.is_file():
        return {}
    try:
        package = json.loads(file.read_bytes())
    except ValueError:
        # The package manager says best what is wrong with the file, so see to it that it is run.
        return {"dependencies": {"": ""}, "scripts": {"build": ""}}
    return package if isinstance(package, dict) else {}


def _table(package: dict[str, Any], key: str) -> dict[str, str]:
    table = package.get(key)
    return {name: str(value) for name, value in table.items()} if isinstance(table, dict) else {}
