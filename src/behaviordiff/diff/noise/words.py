"""Compares text word by word, so that a timestamp in a sentence does not hide the rest of it."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Indel

from behaviordiff.diff.noise.build import BuildNoise

ANY = "\ue000"
"""Stands for words that differ between captures of one side."""
NUMBER = "\ue001"
"""The same, where each of them had a digit."""
_WORD = re.compile(r"\s*(?:(?:[^\s,;(){}\[\]\"=&?/\ue000\ue001\u2e80-\u9fff\u0e00-\u0e7f]|(?<=\d),(?=\d))+|\S)")


_BROKEN = re.compile(r"\b(?:undefined|null|NaN|Infinity|Invalid Date)\b|\[object \w+]")


class _Varying(str):
    """A text with wildcards, which remembers the values that it stands for."""

    values: Sequence[str]


def stable_text(values: Sequence[str]) -> str:
    """Returns the first value, with a wildcard for each word that another value does not share."""
    words = _WORD.findall(values[0])
    for value in values[1:]:
        if value == values[0]:
            continue
        other, merged = _WORD.findall(value), list[str]()
        for tag, start, end, other_start, other_end in _blocks(words, other):
            own, theirs = "".join(words[start:end]), "".join(other[other_start:other_end])
            if tag == "equal":
                merged += words[start:end]
            else:
                numeric = all(re.search(rf"\d|{NUMBER}", part) for part in (own, theirs))
                merged.append((" " if (own or theirs)[0].isspace() else "") + (NUMBER if numeric else ANY))
        words = merged
    if len(set(values)) == 1:
        return values[0]
    wild = [place for place, word in enumerate(words) if ANY in word]
    # Any two sentences share a few words by chance. Between wildcards, so few of them mean nothing.
    if len(wild) > 1 and (len(words) - len(wild)) * 2 < max(len(_WORD.findall(value)) for value in values):
        words[wild[0] + 1 : wild[-1] + 1] = []
    text = _Varying("".join(words))
    text.values = values
    return text


def varies(text: str) -> bool:
    return ANY in text or NUMBER in text


def values_of(text: str) -> Sequence[str]:
    """Returns what a stable text was in each capture. One that never varied is given once."""
    return text.values if isinstance(text, _Varying) else [text]


def differs(base: str, pr: str, noise: BuildNoise) -> bool:
    """Whether two stable texts differ in a word that is neither unstable nor build noise."""
    if not varies(base) and not varies(pr):
        return not noise.same(base, pr)
    if _stopped_or_broke(base, pr) or _stopped_or_broke(pr, base):
        return True
    if ANY in (base.strip(), pr.strip()):
        return False
    base_words, pr_words = _WORD.findall(base), _WORD.findall(pr)
    for tag, start, end, pr_start, pr_end in _blocks(base_words, pr_words):
        old, new = "".join(base_words[start:end]), "".join(pr_words[pr_start:pr_end])
        if old != new and old.strip() == new.strip() and not varies(old) and base_words[start - 1 : start] == ['"']:
            # A space at the start of a quoted value, as in stored JSON, is part of the value.
            return True
        old, new = old.strip(), new.strip()
        if tag != "equal" and not (_covers(old, new) or _covers(new, old) or noise.same(old, new)):
            return True
    return False


def readable(text: str, most: int = 80) -> str:
    """Returns the text on one line and cut to length, with "…" for its wildcards."""
    text = " ".join(text.replace(ANY, "…").replace(NUMBER, "…").split())
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def excerpts(before: str, after: str, most: int = 70) -> tuple[str, str]:
    """Cuts two long texts to the part where they begin to differ."""
    if max(len(before), len(after)) > most:
        same = next(
            (i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), min(len(before), len(after))
        )
        if same > 30:
            start = before.find(" ", same - 30, same) + 1 or same - 20
            before, after = "…" + before[start:], "…" + after[start:]
    return readable(before, most), readable(after, most)


def _stopped_or_broke(text: str, varying: str) -> bool:
    """Tells whether a text that always varied now stands still, or has turned into `undefined` or the like."""
    if not isinstance(varying, _Varying) or text in varying.values:
        return False
    stands_still = not varies(text) and len(set(varying.values)) == len(varying.values)
    return stands_still or not set(_BROKEN.findall(text)) <= set(_BROKEN.findall(" ".join(varying.values)))


def _covers(wild: str, other: str) -> bool:
    """Tells whether the first text is only wildcards, and they can stand for the second."""
    if not wild or wild.strip(ANY + NUMBER + " "):
        return False
    # A number that varies has not merely varied when it turns into NaN.
    return ANY in wild or varies(other) or any(map(str.isdigit, other))


def _blocks(first: list[str], second: list[str]) -> list[tuple[str, int, int, int, int]]:
    """Returns the opcodes of a diff by words, with each deletion and the insertion beside it as one block."""
    blocks: list[tuple[str, int, int, int, int]] = []
    for code in Indel.opcodes([word.strip() for word in first], [word.strip() for word in second]):
        if code.tag != "equal" and blocks and blocks[-1][0] != "equal":
            blocks[-1] = ("replace", blocks[-1][1], code.src_end, blocks[-1][3], code.dest_end)
        else:
            blocks.append((code.tag, code.src_start, code.src_end, code.dest_start, code.dest_end))
    return blocks
