"""Finds values to type and files to upload in the project's own tests, fixtures and examples."""

import re
from collections.abc import Iterable, Iterator, Mapping

from behaviordiff.changes.files import Versions
from behaviordiff.changes.kinds import SCRIPTS, guess_role
from behaviordiff.changes.project import Project
from behaviordiff.model.steps.scenario import File
from behaviordiff.redaction.redactor import redact

MAX_VALUES = 8
MAX_FILES = 40
MAX_FILE_CHARACTERS = 50_000
_LITERAL = re.compile(r"""(["'`])((?:(?!\1)[^\\\n$]){1,200})\1|(?<![\w.])(\d{4,40})n?\b""")
_NO_VALUE = re.compile(r"\b(import|require|from|describe|it|test|to[A-Z]\w+|getBy\w+|locator|goto|mock)\s*\(?\s*$")
"""What stands before a literal that is a module, a title, an expected result or a way to find an element."""
_SAMPLE_FILE = re.compile(
    r"(^|/)_*(fixtures?|examples?|samples?|test-?data|tests?|e2e|demos?)_*/(.*/)?(?!package|[jt]sconfig)[^/.]+"
    r"\.(csv|tsv|json|txt|md|xml|ya?ml|sql|svg|html)$"
)


def find_edited_examples(versions: Mapping[str, Versions]) -> list[str]:
    """Returns the literals that the diff adds to its tests, or takes out of them."""
    values: list[str] = []
    for path, contents in versions.items():
        if guess_role(path) == "test" and path.endswith(SCRIPTS):
            old, new = (list(_find_literals((content or b"").decode(errors="replace"))) for content in contents)
            values += [value for value in (*new, *old) if (value in old) != (value in new)]
    return _take_first(values)


def find_test_examples(paths: Iterable[str], project: Project) -> list[str]:
    """Returns the literals in the tests that are named after these files."""
    stems = {path.rpartition("/")[2].partition(".")[0] for path in paths} - {"index"}
    named = (path for path in project.paths if path.rpartition("/")[2].partition(".")[0] in stems)
    tests = (path for path in named if guess_role(path) == "test" and path.endswith(SCRIPTS))
    return _take_first(value for path in tests for value in _find_literals(project.read(path)))


def find_sample_files(project: Project) -> list[File]:
    """Returns the small text files among the fixtures and examples, the changed ones first."""
    paths = sorted(filter(_SAMPLE_FILE.search, project.paths), key=lambda path: path not in project.not_counted)
    texts = ((path, project.read(path)) for path in paths[:MAX_FILES])
    return [
        File(name=path.rpartition("/")[2], content=text)
        for path, text in texts
        if 0 < len(text) <= MAX_FILE_CHARACTERS and redact(text) == text
    ]


def _find_literals(code: str) -> Iterator[str]:
    for found in _LITERAL.finditer(code):
        before = code[max(0, found.start() - 30) : found.start()]
        value = found[2] or found[3]
        # The name before it may be all that shows a value to be a secret.
        if not _NO_VALUE.search(before) and value in redact(before + found[0]):
            yield value


def _take_first(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))[:MAX_VALUES]
