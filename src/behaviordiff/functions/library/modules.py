"""Tells what language a side is in, which modules it has, and whether it has anything to serve."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from behaviordiff.changes.files import MAX_FILE_BYTES, MINIFIED_LINE
from behaviordiff.changes.kinds import SCRIPTS, kind_of
from behaviordiff.config.patterns import matches_file
from behaviordiff.config.settings import Config, Functions
from behaviordiff.functions.library.entries import offered_modules
from behaviordiff.model.functions import Language, Module
from behaviordiff.runner.checkout.files import list_files
from behaviordiff.runner.checkout.sides import Checkout, Checkouts
from behaviordiff.runner.stacks.node.recipe import find_output, read_package, write_recipe

MOST_TEXT_BYTES = 10_000_000
_ASIDE = re.compile(
    r"(^|/)(\.[^/]+|__pycache__|v?env|site-packages|testing)/|(^|/)(setup|conftest|noxfile|manage|__main__|tests?)\.py$"
    r"|^(docs?|examples?|demos?|samples?|bench\w*|scripts|tools|bin|coverage|website)/|\.config\.\w+$|\.behaviordiff\.mjs$"
)
_DOCS = re.compile(r"\.(md|rst)$|(^|/)(METADATA|tests?\.\w+|test_\w+\.py)$|\.(test|spec)\.\w+$|(^|/)_*(tests?|spec)_*/")


def language_of(folder: Path, changed_files: Sequence[str]) -> Language:
    """In a project that has both, that of most changed files."""
    for paths in (changed_files, list_files(folder)):
        scripts, python = (len(_code_files(paths, language)) for language in ("javascript", "python"))
        if scripts != python:
            return "python" if python > scripts else "javascript"
    return "javascript"


def find_modules(folder: Path, language: Language, settings: Functions) -> tuple[list[Module], list[Path]]:
    """The modules, and for Python the folders from which they are imported."""
    paths = [path for path in _code_files(list_files(folder), language) if is_included(path, settings)]
    if language == "python":
        return _python_modules(folder, paths, bool(settings.include))
    if not settings.include and (offered := offered_modules(folder, read_package(folder), from_source=True)):
        return [one for one in offered if is_included(one.file.relative_to(folder).as_posix(), settings)], []
    return [Module(f"./{path}", folder / path) for path in paths], []


def is_included(path: str, settings: Functions) -> bool:
    return matches_file(settings.include or ["*"], path) and not matches_file(settings.exclude, path)


def read_texts(folder: Path, language: Language) -> tuple[list[str], list[str]]:
    """The code, and then the docs and tests."""
    paths = sorted(list_files(folder), key=lambda path: (path.count("/"), path))
    return _read(folder, _code_files(paths, language)), _read(folder, filter(_DOCS.search, paths))


def has_nothing_to_serve(checkouts: Checkouts) -> bool:
    """True only where a run of pages has nothing to show, and there are modules to call."""
    config, plain = checkouts.config, Config()
    pages = (config.static, config.commands.start, config.discover, config.interactions, config.tests, config.explore)
    if any(pages) or config.pages != plain.pages:
        return False
    return all(_is_library(checkout, checkouts.changed_files) for checkout in (checkouts.base, checkouts.pr))


def _is_library(checkout: Checkout, changed_files: list[str]) -> bool:
    if not checkout.root or not (folder := checkout.folder):
        return False
    recipe, package = write_recipe(checkout.root, folder, checkout.config), read_package(folder)
    framework, start = recipe.project.framework, recipe.project.scripts.get("start", "")
    is_published = bool(package.keys() & {"exports", "types", "typings", "files", "module"})
    if (
        find_output(recipe)
        or (folder / "index.html").is_file()
        or (framework and not (framework.name == "Vite" and is_published))
    ):
        return False
    if (start and not re.search(r"\bwatch\b|\s-w\b", start)) or (
        recipe.build and not is_published and not _is_built(package)
    ):
        return False
    return bool(find_modules(folder, language_of(folder, changed_files), checkout.config.functions)[0])


def _is_built(package: dict[str, object]) -> bool:
    """`npm init` names index.js for anything, but an entry that a build writes is meant to be imported."""
    return bool(re.match(r"(\./)?(dist|lib|build)/", str(package.get("main"))))


def _code_files(paths: Iterable[str], language: Language) -> list[str]:
    own = (path for path in paths if path.endswith(".py" if language == "python" else SCRIPTS))
    return sorted(path for path in own if not _ASIDE.search(path) and kind_of(path) not in ("inert", "build"))


def _python_modules(folder: Path, paths: list[str], is_chosen: bool) -> tuple[list[Module], list[Path]]:
    top = (
        folder / "src" if any(path.startswith("src/") for path in paths) and "src/__init__.py" not in paths else folder
    )
    files = [folder / path for path in paths if (folder / path).is_relative_to(top)]
    names = {file: file.relative_to(top).with_suffix("").parts for file in files}
    # A loose folder is a package only where there is no other.
    packaged = [file for file in files if len(names[file]) == 1 or (top / names[file][0] / "__init__.py").is_file()]
    modules = []
    for file in files if is_chosen else packaged or files:
        parts = [part for part in names[file] if part != "__init__"]
        if parts and all(part.isidentifier() and not part.startswith("_") for part in parts):
            modules.append(Module(".".join(parts), file))
    return sorted(modules, key=lambda module: module.name), [top]


def _read(folder: Path, paths: Iterable[str]) -> list[str]:
    texts, room = [], MOST_TEXT_BYTES
    for file in (folder / path for path in paths):
        if not file.is_symlink() and file.is_file() and (size := file.stat().st_size) <= min(room, MAX_FILE_BYTES):
            text = file.read_text(encoding="utf-8-sig", errors="replace")
            texts += [text] * (size <= MINIFIED_LINE * (text.count("\n") + 2))
            room -= size
    return texts
