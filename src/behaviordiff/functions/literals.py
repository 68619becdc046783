"""Writes a string, a number, a boolean or nothing as source text."""

import json
import math

from behaviordiff.model.functions import Language


def literal(value: str | float | None, language: Language) -> str:
    if language == "python":
        text = f"float('{value}')" if isinstance(value, float) and not math.isfinite(value) else repr(value)
    else:
        printable = (
            one if one.isprintable() else json.dumps(one)[1:-1] for one in json.dumps(value, ensure_ascii=False)
        )
        text = "".join(printable).removesuffix(".0")
    # A report shows a run of spaces as one.
    return text.replace("  ", " \\x20")
