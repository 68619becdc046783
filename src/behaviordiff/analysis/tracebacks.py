"""Reads the pull request's server log, to say why a request failed and at which line."""

import re
from urllib.parse import urlsplit

from behaviordiff.diff.noise.words import readable
from behaviordiff.model.findings.finding import Finding, Remark, Source
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.run import Run

MAX_LINES = 400
"""Of one traceback."""
LOG_LINES = 4
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_REQUEST = re.compile(r"""\b(?:GET|POST|PUT|PATCH|DELETE) "?(/[^\s"?]*)|(?:Server Error:|Exception on) (/[^\s?]*)""")
_FRAME = re.compile(r"""File "([^"]+)", line (\d+)|([\w./@+-]+\.(?:rb|erb|php|go|[cm]?[jt]s))(?::| on line |\()(\d+)""")
_ERROR = re.compile(r"(?:[\w:\\.]*(?:Error|Exception|DoesNotExist|NotFound)\b(?::| - | \()|panic serving \S+) ?.*")


def with_tracebacks(findings: list[Finding], folder: RunFolder, run: Run) -> list[Finding]:
    """Gives each request that now fails the error which the server logged for it, and the changed line in that."""
    failures = [one for one in findings if one.kind == "regression" and one.url and _is_failed_request(one)]
    lines = _read_log(folder) if failures else []
    explained = {one.id: _explain(one, lines, run.changed_files) for one in failures}
    return [explained.get(finding.id, finding) for finding in findings]


def with_server_log(gaps: list[Remark], folder: RunFolder, is_any_compared: bool) -> list[Remark]:
    """If no page loads on either side, adds the end of the server's log, since only that may say why."""
    if is_any_compared or not any(gap.category == "page" for gap in gaps):
        return gaps
    lines = [line for line in dict.fromkeys(_read_log(folder)[1:]) if line.strip() and not line.startswith((" ", "\t"))]
    telling = [line for line in lines if not _REQUEST.search(line)][-LOG_LINES:]
    text = "The server's log ends: " + " / ".join(readable(line, 200) for line in telling)
    return [*gaps, Remark(text=text)] if telling else gaps


def _is_failed_request(finding: Finding) -> bool:
    return finding.category == "page" or (finding.category in ("network", "interaction") and not finding.source)


def _read_log(folder: RunFolder) -> list[str]:
    file = folder.root / "logs" / "pr-start.log"
    return _COLOUR.sub("", file.read_text(encoding="utf-8", errors="replace")).splitlines() if file.is_file() else []


def _explain(finding: Finding, lines: list[str], changed_files: list[str]) -> Finding:
    path = urlsplit(finding.url or "").path
    requests = [(number, found[1] or found[2]) for number, line in enumerate(lines) if (found := _REQUEST.search(line))]
    bounds = [-1, *(number for number, _ in requests), len(lines)]
    for place, (number, asked) in enumerate(requests):
        if asked != path:
            continue
        # Some servers name the request before its traceback, and some after it, with the status.
        after, before = lines[number : bounds[place + 2]], lines[bounds[place] + 1 : number + 1]
        has_failed = bool(re.search(r"\b5\d\d\b", lines[number].replace(path, "")))
        is_head = "Started" in lines[number] or not re.search(r"\b[A-Z]{3,6} .*/", lines[number])
        for block in [after, before] if has_failed else [after] if is_head else []:
            if explained := _read_traceback(finding, block[:MAX_LINES], changed_files):
                return explained
    return finding


def _read_traceback(finding: Finding, block: list[str], changed_files: list[str]) -> Finding | None:
    frames = [found for line in block for found in _FRAME.finditer(line)]
    errors = [found[0] for line in block if not line.startswith((" ", "\t")) and (found := _ERROR.search(line))]
    if not frames or not errors:
        return None
    if frames[0][1]:
        # Python lists the innermost call, and the error, last.
        frames, errors = frames[::-1], errors[::-1]
    error = re.sub(r"/\S*behaviordiff-\w+/b/[^/]+/", "", errors[0])
    update: dict[str, object] = {"details": [f"The server logged: {readable(error, 300)}", *finding.details]}
    for frame in frames:
        name, line = frame[1] or frame[3], int(frame[2] or frame[4])
        matches = [file for file in changed_files if f"/{name}".endswith(f"/{file}") and "site-packages" not in name]
        if matches:
            update["source"] = Source(file=max(matches, key=len), line=line, mapped=True)
            break
    return finding.model_copy(update=update)
