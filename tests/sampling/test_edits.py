"""Any edit to what a visitor reads, follows or sends is reported, however random the value looks."""

import json
import random
import string
import uuid

import pytest
from shop import compare_cases, page

pytestmark = pytest.mark.slow

EDITS = 25
SEEDS = (1, 2)


def token(dice):
    def letters(alphabet, length):
        return "".join(dice.choices(alphabet, k=length))

    return dice.choice(
        [
            str(uuid.UUID(int=dice.getrandbits(128))),
            letters("0123456789abcdef", dice.choice([7, 8, 16, 40])),
            letters(string.ascii_letters + string.digits, dice.choice([5, 8, 21])),
            letters(string.digits, dice.choice([2, 4, 9, 20])),
            f"index-{letters(string.ascii_letters, 8)}",
            f":r{letters('0123456789abcdef', 2)}:",
            f"css-{letters(string.ascii_lowercase, 6)}",
            f"scope:r{letters(string.ascii_lowercase, 3)}:all",
        ]
    )


def edited(dice, value):
    """Another token, or the same one with a character changed."""
    place = dice.randrange(len(value))
    other = dice.choice([token(dice), value[:place] + dice.choice("7bQ") + value[place + 1 :]])
    return other if other != value else edited(dice, value)


def sides(kind, seed):
    dice = random.Random(seed)
    before = [token(dice) for _ in range(EDITS)]
    forms = dice.choices(["/a/{}", "/a/{}.pdf", "/a.pdf?v={}", "/assets/a-{}.png", "/a.js?version={}"], k=EDITS)

    def side(values):
        rows = list(enumerate(values))
        if kind == "text":
            return page("".join(f"<p id=n{row}>Code {value}</p>" for row, value in rows))
        if kind == "link":
            return page("".join(f'<p><a href="{forms[row].format(value)}">Link {row}</a></p>' for row, value in rows))
        body = json.dumps({f"field{row}": value for row, value in rows})
        return {"/": page(js=f"fetch('/send', {{method: 'POST', body: JSON.stringify({body})}})"), "/send": "{}"}

    return side(before), side([edited(dice, value) for value in before])


CASES = {f"{kind}-{seed}": sides(kind, seed) for kind in ("text", "link", "body") for seed in SEEDS}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return compare_cases(tmp_path_factory.mktemp("edits"), CASES, confirmationRuns=1)


@pytest.mark.parametrize("name", CASES)
def test_every_edit_is_reported(report, name):
    found = [one for one in report.findings if one.page == name and one.category != "visual"]
    assert sum(len(one.details) if one.category == "network" else one.count for one in found) == EDITS, [
        one.title for one in found
    ]
