"""Checks the guess that a file is a test, documentation or tooling against what the project does with it."""

import re
from pathlib import PurePosixPath

from behaviordiff.changes.kinds import RUNNER_PATTERN, TEST_FOLDER, Role
from behaviordiff.changes.project import Project

BY_NAME: dict[Role, str] = {
    "test": "Taken for tests, by name. Nothing in the app was found to use them.",
    "documentation": "Taken for documentation, by name. No code was found to read it.",
    "tooling": "Taken for types or the settings of tools, by name. No code was found to read them.",
}
MAX_NEIGHBOURS = 100

_TEST_CODE = re.compile(
    r"""(?<![\w.])(?:describe|it|test|expect)[ (.]\s*["'`(\w]|\bassert|\bdef test_|\bfunc Test|TestCase\b"""
    r"|\b(?:pytest|unittest|RSpec|Minitest|PHPUnit)\b|@Test\b|\[(?:Fact|Theory|Test)\b|#\[test\]"
)
_CODE = re.compile(r"\.([cm]?[jt]sx?|py|rb|php|go|rs|java|kt|cs|exs|sh)$")
_CHORES = re.compile(r"(^|/)(scripts|tools)/")
"""A script that cuts a release reads the changelog, and is no part of the app."""
_STRING = re.compile(r"""(?<=["'`(])[^"'`()\s]{2,200}(?=["'`)])""")


def is_misnamed(path: str, role: Role, text: str, project: Project) -> bool:
    """Whether the file may be a part of the app after all. In doubt it is."""
    if project.list_importers(path) or _is_read_by_code(path, role, project):
        return True
    return role == "test" and not _is_among_tests(path, text, project)


def _is_among_tests(path: str, text: str, project: Project) -> bool:
    """Whether the file reads like a test, or lies in a test folder beside one that does, as a fixture does.

    Its name is not enough: a model may be called ab_test.rb, and a quiz may keep its views in tests/.
    """
    if RUNNER_PATTERN.search(path) or (_CODE.search(path) and _TEST_CODE.search(text)):
        return True
    if not (folder := TEST_FOLDER.search(path)):
        return False
    neighbours = [other for other in project.paths if other.startswith(path[: folder.end()])]
    code = [other for other in neighbours if _CODE.search(other)][:MAX_NEIGHBOURS]
    return not neighbours or any(_TEST_CODE.search(project.read(other)) for other in code)


def _is_read_by_code(path: str, role: Role, project: Project) -> bool:
    """Whether a string in the app's code names the file, or for documentation its folder and another its suffix."""
    file = PurePosixPath(path)
    folders = set(file.parent.parts) - set(project.app_folder.split("/")) if role == "documentation" else set()
    for reader, text in project.programs.items():
        may_name_folder = file.suffix in text and any(folder in text for folder in folders)
        if _CHORES.search(reader) or not (file.name in text or may_name_folder):
            continue
        strings = [string for string in _STRING.findall(text) if "//" not in string]
        if any(f"/{path}".endswith("/" + re.sub(r"^(\.{0,2}/)+", "", string)) for string in strings):
            return True
        # Such as "*.md", ".md" and `${slug}.md`, but not another file's name.
        takes_any = any(re.search(rf"(^|[*}}]|%s){re.escape(file.suffix)}$", string) for string in strings)
        if file.suffix and takes_any and any(folders.intersection(string.split("/")) for string in strings):
            return True
    return False
