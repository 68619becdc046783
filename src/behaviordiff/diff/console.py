"""Finds new and resolved console messages."""

import re
from collections import Counter
from collections.abc import Sequence

from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.noise.hashes import names_a_file, same_files
from behaviordiff.diff.noise.presence import is_intermittent, samples_to_judge, stable_names
from behaviordiff.diff.noise.words import readable
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import Result, capped
from behaviordiff.model.findings.evidence import ConsoleChange
from behaviordiff.model.findings.finding import Finding, Kind
from behaviordiff.model.sample import Message

# A minifier's names, a place in a script, a duration and a policy's hash differ between builds of the same code.
_INCIDENTAL = re.compile(
    r"(?<![\w$.])[\w$]{1,2}(?=(\.[\w$.]+)? is not (a function|a constructor|defined|iterable))"
    r"|(?<=access ')[\w$]{1,2}(?=' before)|\b\d+(\.\d+)? ?ms\b|(?<='sha256-)[^']+|(?<='nonce-)[^']+"
    r"|(?<=\.js):\d+(?::\d+)?"
)


def diff_page_console(pair: SamplePair) -> Result:
    base, pr = ([sample.messages for sample in side] for side in (pair.base, pair.pr))
    return diff_console(base, pr, pair.context.noise)


def diff_console(base: Sequence[Sequence[Message]], pr: Sequence[Sequence[Message]], noise: BuildNoise) -> Result:
    """Takes each sample's messages."""
    keyed = [[{_key(message, noise): message for message in sample} for sample in side] for side in (base, pr)]
    names = stable_names(*([set(sample) for sample in side] for side in keyed))
    old, new = (
        Counter(name for sample in side for name in dict.fromkeys(names[key] for key in sample)) for side in keyed
    )
    examples = {names[key]: message for side in keyed for sample in reversed(side) for key, message in sample.items()}
    gone = [name for name in old if name not in new]
    came = [name for name in new if name not in old]
    for name in [name for name in came if names_a_file(name)][:100]:
        if renamed := next((other for other in gone if same_files(other, name)), None):
            came.remove(name)
            gone.remove(renamed)

    result = Result()
    unstable = [name for name in gone if old[name] < len(base)]
    findings = [_finding(name, examples[name], new=False) for name in gone if old[name] == len(base)]
    for name in came:
        serious = examples[name].level in ("error", "exception")
        if new[name] == len(pr):
            findings.append(_finding(name, examples[name], new=True))
        elif serious and is_intermittent(new[name], len(pr)):
            finding = _finding(name, examples[name], new=True, intermittent=True)
            seen = [f"Seen in {new[name]} of {len(pr)} loads, and never on the base."]
            findings.append(finding.model_copy(update={"details": seen}))
        else:
            unstable.append(name)
            result.samples_wanted = max(result.samples_wanted, samples_to_judge(new[name], len(pr)) * serious)
    result.findings = capped(findings, "console messages")
    result.set_aside("console", [readable(name, 160) for name in unstable])
    return result


def is_dialog(text: str) -> bool:
    """js/console.js logs each dialog that a page opens."""
    return text.startswith(("alert dialog:", "confirm dialog:", "prompt dialog:"))


def _key(message: Message, noise: BuildNoise) -> str:
    return f"{message.level}: {_INCIDENTAL.sub('*', noise.canonical(message.text))}"


def _finding(name: str, message: Message, new: bool, intermittent: bool = False) -> Finding:
    kind: Kind = "change"
    if message.level in ("error", "exception") or (message.level == "warning" and not new):
        kind = "regression" if new else "improvement"
    subjects = [f"url:{message.script.partition('?')[0]}"] if message.script else []
    subjects += [f"after:url:{message.after_failed.partition('?')[0]}"] if message.after_failed else []
    level = "dialog" if message.level == "log" and is_dialog(message.text) else message.level
    return Finding(
        category="console",
        kind=kind,
        rule=message.level,
        evidence=ConsoleChange(level=level, text=readable(message.text, 200), new=new, intermittent=intermittent),
        key=f"{'new' if new else 'resolved'} {name}",
        subjects=subjects,
        before=None if new else message.text,
        after=message.text if new else None,
        source=message.source,
        severity=message.level,
        intermittent=intermittent,
    )
