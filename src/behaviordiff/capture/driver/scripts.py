"""Loads the in-page scripts. Each file in a js/ folder is one function, which gets its values as JSON."""

import json
from functools import cache
from pathlib import Path


@cache
def source(name: str) -> str:
    (file,) = Path(__file__).parents[1].glob(f"*/js/{name}.js")
    return file.read_text(encoding="utf-8")


def call(name: str, argument: object = None) -> str:
    return f"({source(name)})({json.dumps(argument)})"


@cache
def library() -> str:
    """Makes the functions that several scripts share available as `bd`."""
    names = (
        "roots",
        "ask",
        "offsets",
        "pixels",
        "animations",
        "story",
        "focused",
        "sheets",
        "scripted",
        "pseudo",
        "classes",
        "styles",
        "tree",
        "covered",
        "scrollers",
        "watch",
        "unfold",
        "measure",
    )
    return "globalThis.bd ??= {" + ",".join(f"{name}: ({source(name)})" for name in names) + "}"
