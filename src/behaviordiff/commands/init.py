"""`init`: writes a first config and the workflow files."""

import json
from importlib.resources import files
from pathlib import Path

from behaviordiff.config.loading import FILE_NAMES, find_config
from behaviordiff.config.settings import Config
from behaviordiff.model.failure import RunError
from behaviordiff.runner.checkout.git import default_branch, find_repository
from behaviordiff.runner.stacks.node.recipe import write_recipe


def write_starter(cwd: Path, force: bool) -> list[Path]:
    """The files that were written. One that is already there is left alone, unless `force` is set."""
    from jinja2 import Environment

    cwd = cwd.resolve()
    repository = find_repository(cwd)
    root = repository or cwd
    app = cwd.relative_to(root)
    # Each app of a monorepo has a workflow of its own.
    workflows, name = root / ".github" / "workflows", "-".join(["behaviordiff", *app.parts])
    templates = {
        find_config(cwd) or cwd / FILE_NAMES[0]: "config.yml.j2",
        workflows / f"{name}.yml": "workflow.yml.j2",
        # A workflow cannot wait for its own end, and this one may write what the first must not.
        workflows / f"{name}.review.yml": "review.yml.j2",
    }
    wanted = [path for path in templates if force or not (path.exists() or path.is_symlink())]
    if not wanted:
        message = f"{', '.join(str(path.relative_to(root)) for path in templates)} are already there."
        raise RunError(message, step="init", advice="Add --force to overwrite them.")
    jinja = Environment(trim_blocks=True, keep_trailing_newline=True)
    jinja.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    facts = {
        "recipe": write_recipe(root, cwd, Config()),
        "playwright": next((file.name for file in sorted(cwd.glob("playwright.config.*[jt]s"))), None),
        "app": app.as_posix() if app.parts else None,
        "branch": ((default_branch(repository) if repository else None) or "main").removeprefix("origin/"),
    }
    for path in wanted:
        template = files("behaviordiff.commands").joinpath("starter", templates[path]).read_text(encoding="utf-8")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(jinja.from_string(template).render(facts), encoding="utf-8")
        except OSError as error:
            raise RunError(f"{path} cannot be written: {error.strerror}.", step="init") from None
    return wanted
