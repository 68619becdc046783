"""Reads which programs a command line runs, through package scripts and launchers."""

import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import dropwhile, groupby
from pathlib import PurePosixPath

_SCRIPT_CALL = re.compile(r"(?:\b(?:npm|pnpm|yarn|bun)(?::| +(?:-\S+ +)*(?:run +)?)|\bnode --run +)([\w:.*-]+)")
_SCRIPT_RUNNERS = ("npm-run-all", "run-p", "run-s")
_SHELLS = ("concurrently", "sh", "bash", "cross-env-shell")
"""Programs whose arguments are command lines."""
_LAUNCHING = re.compile(r"npx|bunx|pnpm|yarn|bun|run|exec|env|cross-env|env-cmd|dotenv|-.*|\w+=.*")


def runs(patterns: tuple[str, ...], line: str, scripts: dict[str, str]) -> bool:
    """Whether a command that the line leads to matches a pattern. In these, ^ stands before the program's name."""
    commands = list(_commands(line, dict(scripts)))
    return any(re.search(rf"(?<![\w.:-])(?:{pattern})", each) for pattern in patterns for each in commands)


def programs(line: str, scripts: dict[str, str]) -> set[str]:
    """The names of the programs that the line leads to, also through the scripts that run before and after others."""
    around = {name: "; ".join(scripts.get(hook + name, "") for hook in ("pre", "", "post")) for name in scripts}
    return {command.partition(" ")[0] for command in _commands(line, around)}


def _commands(line: str, unread: dict[str, str]) -> Iterator[str]:
    for words in _split(line):
        called = _SCRIPT_CALL.findall(" ".join(words))
        program, *arguments = _launched(words) or [""]
        if program in _SCRIPT_RUNNERS:
            called += arguments
        own = [unread.pop(name) for name in list(unread) if any(fnmatchcase(name, each) for each in called)]
        for inner in own + (arguments if program in _SHELLS else []):
            yield from _commands(inner, unread)
        # A script may have the name of a program.
        if not (own and program in called):
            yield " ".join([program, *arguments])
        if "--" in arguments and not own:
            yield from _commands(shlex.join(arguments[arguments.index("--") + 1 :]), unread)


def _split(line: str) -> list[list[str]]:
    """The words of each simple command."""
    reader = shlex.shlex(line.replace("\\\n", " ").replace("\n", ";"), posix=True, punctuation_chars="&|;()")
    reader.whitespace_split, reader.commenters = True, ""
    try:
        words = list(reader)
    except ValueError:
        words = line.split()
    return [list(group) for joins, group in groupby(words, lambda word: not word.strip("&|;()")) if not joins]


def _launched(words: list[str]) -> list[str]:
    """The words from the program's name on."""
    for index, word in enumerate(words):
        if re.search(r"node_modules/(.*/)?\.?bin/", word):
            return [PurePosixPath(word).stem, *words[index + 1 :]]
    return list(dropwhile(_LAUNCHING.fullmatch, words))
