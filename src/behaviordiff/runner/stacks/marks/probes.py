"""Puts a probe before each statement of a PHP or Go file. No line moves, so errors still name the right ones."""

import json
import re
from pathlib import Path

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.syntax.statements import ServerCode

GO_HELPER = Path(__file__).parent / "hooks" / "probe.go.txt"
_GO_PROGRAM_APART = re.compile(r"^//\s*(go:|\+)build\b.*\b(ignore|tools|generate|mage)\b", re.MULTILINE)
"""Marks a file that is never built with its folder, and so may name another package."""


def insert_probes(root: Path, file: ChangedFile, log: Path, is_read: bool) -> None:
    """Rewrites the file in the side's copy. If its marks are read, it must have the statements that the diff has."""
    target = root / file.path
    if not target.is_file() or target.resolve() != target:
        return
    # Latin-1 keeps every byte as it is.
    text = target.read_bytes().decode("latin-1")
    try:
        statements = ServerCode(text, target.suffix).statements
    except SyntaxError:
        return
    if (is_read and len(statements) != len(file.statements)) or _GO_PROGRAM_APART.search(text):
        return
    insertions: list[tuple[int, str]] = []
    for place, statement in enumerate(statements):
        start, end = statement.span
        mark = f"{file.path}\t#{place}\n"
        if target.suffix == ".go":
            insertions.append((start, f"behaviordiffProbe({json.dumps(mark, ensure_ascii=False)}); "))
        elif statement.is_expression:
            insertions += [(start, f"((({_spell_php_probe(mark, log)}) && false) ?: ("), (end, "))")]
        elif text[:start].rstrip().endswith("<?="):
            insertions.append((start, f"({_spell_php_probe(mark, log)}) ? '' : '', "))
        elif statement.needs_braces:
            insertions += [(start, f"{{ {_spell_php_probe(mark, log)}; "), (end, ";}")]
        else:
            insertions.append((start, f"{_spell_php_probe(mark, log)}; "))
    insertions.sort(key=lambda insertion: insertion[0])
    for offset, code in reversed(insertions):
        text = text[:offset] + code.encode().decode("latin-1") + text[offset:]
    target.write_bytes(text.encode("latin-1"))
    if target.suffix == ".go" and statements and (package := re.search(r"^package\s+(\w+)", text, re.MULTILINE)):
        helper = GO_HELPER.read_text(encoding="utf-8").replace("PACKAGE", package[1])
        target.with_name("behaviordiff_probe.go").write_text(
            helper.replace("LOG", json.dumps(str(log))), encoding="utf-8"
        )


def _spell_php_probe(mark: str, log: Path) -> str:
    """Returns an expression that appends the mark to the log, once in each request."""
    key, file = (f"\\hex2bin('{text.encode().hex()}')" for text in (mark, str(log)))
    return f"$GLOBALS['behaviordiffMarks']['{mark.encode().hex()}'] ??= \\error_log({key}, 3, {file})"
