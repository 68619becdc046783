"""Finds a file's code in a minified script by its text, where the source map is too coarse for that."""

import re

from rapidfuzz.distance import Indel

MIN_RUN = 8
"""So many tokens in a row are not alike by chance."""
MAX_CHARACTERS, MAX_COMPARISONS = 200_000, 500_000_000
_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))
    | (?P<quote>["'`])(?P<string>(?:\\.|[^\\\n]){0,1000}?)(?P=quote)
    | (?P<property>(?<=\.)[\w$]+|(?<![\w$])[\w$]+(?=:))
    | (?P<variable>[A-Za-z_$][\w$]*)
    | \d+ | [^\s;]""",
    re.VERBOSE | re.DOTALL,
)

Run = list[tuple[int, int]]
"""For each of some tokens that follow each other in both texts, its offset in the source and in the script."""


def find_like_runs(source: str, script: str) -> list[Run]:
    """Lists the runs of tokens that a minifier has left in their order, though it renamed the variables."""
    if max(len(source), len(script)) > MAX_CHARACTERS:
        return []
    (own_starts, own), (their_starts, theirs) = _split(source), _split(script)
    if len(own) * len(theirs) > MAX_COMPARISONS:
        return []
    texts = "\0".join(own), "\0".join(theirs)
    blocks = [block for block in Indel.opcodes(own, theirs).as_matching_blocks() if block.size >= MIN_RUN]
    # A run that stands twice may be paired with its twin, such as a function that the build has dropped.
    blocks = [one for one in blocks if all(text.count("\0".join(own[one.a :][: one.size])) == 1 for text in texts)]
    return [[(own_starts[one.a + at], their_starts[one.b + at]) for at in range(one.size)] for one in blocks]


def _split(code: str) -> tuple[list[int], list[str]]:
    """Returns where each token starts, and its text without what a minifier changes."""
    starts, texts = [], []
    for found in _TOKEN.finditer(code):
        if not found["comment"]:
            starts.append(found.start())
            texts.append("name" if found["variable"] else f'"{found["string"]}"' if found["quote"] else found[0])
    return starts, texts
