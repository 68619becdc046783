"""What the project itself suggests trying."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from behaviordiff.changes.hints.examples import find_sample_files
from behaviordiff.changes.hints.steering import Steering
from behaviordiff.changes.project import Project
from behaviordiff.model.steps.scenario import File
from behaviordiff.scenarios.keys import find_edge_keys, find_keys

MAX_KEYS = 8
_MAY_HAVE_SHORTCUTS = re.compile(
    r"hotkey|shortcut|keydown|keybind|mousetrap|MagicKeys|\b(keyCode|ctrlKey):", re.IGNORECASE
)


@dataclass(frozen=True)
class Suggestions:
    """Each list has the most promising first."""

    values: tuple[str, ...] = ()
    """Texts to type."""
    keys: tuple[str, ...] = ()
    """Keys that the changed files name."""
    edited_keys: tuple[str, ...] = ()
    """Those of them that stand on an added or a removed line."""
    other_keys: tuple[str, ...] = ()
    """Shortcuts that the rest of the source names."""
    files: tuple[File, ...] = ()


@lru_cache(maxsize=1)
def suggest_for_project(project: Project) -> Suggestions:
    """Returns what holds for every page: the sample files, and the shortcuts that the source spells out."""
    own = (text for path, text in project.own_code.items() if path.startswith(project.app_folder))
    keys = (key for text in own if _MAY_HAVE_SHORTCUTS.search(text) for key in find_keys(text))
    return Suggestions(other_keys=tuple(dict.fromkeys(keys)), files=tuple(find_sample_files(project)))


def suggest_for_changes(project: Project, steering: Steering) -> Suggestions:
    """Adds the values and the keys that the changed files suggest."""
    edited = tuple(dict.fromkeys(key for line in steering.list_edited_lines() for key in find_edge_keys(line)))
    nearby = (key for code in steering.list_code_nearby() for key in find_keys(code))
    keys = tuple(dict.fromkeys([*edited, *nearby]))[:MAX_KEYS]
    values = tuple(steering.list_inputs())
    return replace(suggest_for_project(project), values=values, keys=keys, edited_keys=edited[:MAX_KEYS])
