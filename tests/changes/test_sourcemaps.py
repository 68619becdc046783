"""Source maps, against an encoder that writes one number at a time."""

import json
import random

import pytest

from behaviordiff.changes.sourcemaps import parse

DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


def vlq(number):
    rest, text = abs(number) * 2 + (number < 0), ""
    while rest > 31:
        text, rest = text + DIGITS[rest & 31 | 32], rest >> 5
    return text + DIGITS[rest]


def test_any_mappings_are_read_back():
    for seed in range(100):
        dice, rows, lines, last = random.Random(seed), [], [], [0, 0, 0]
        for line in range(dice.randint(1, 6)):
            segments, before = [], 0
            for column in sorted(dice.sample(range(100_000), dice.randint(0, 5))):
                fields, before = [column - before], column
                if dice.random() < 0.8:
                    place = [dice.randrange(3), dice.randrange(5000), dice.randrange(200)]
                    fields += [now - then for now, then in zip(place, last, strict=True)] + [1] * dice.randint(0, 1)
                    rows.append([line, column, *(last := place)])
                segments.append("".join(map(vlq, fields)))
            lines.append(",".join(segments))
        found = parse(json.dumps({"sources": [*"abc"], "mappings": ";".join(lines)}).encode())
        assert found.segments.tolist() == rows, seed


def test_sections_are_shifted_to_their_place():
    inner = {"sources": ["turbopack:///[project]/src/a.ts?x"], "mappings": "AACA"}
    sections = [{"offset": {"line": 2, "column": 10}, "map": inner}]
    found = parse(json.dumps({"sections": sections}).encode())
    assert (found.original(3, 10), found.original(3, 11).file, found.original(3, 11).line) == (None, "src/a.ts", 2)


@pytest.mark.parametrize("text", [b"<html>", b"[]", b"{}", b'{"sources": 1, "mappings": ""}', b"[" * 100_000])
def test_what_is_no_map_gives_none(text):
    assert parse(text) is None


@pytest.mark.parametrize("mappings", ["AA!A", "g", "é", "g" * 50 + "AAAA"])
def test_broken_mappings_lead_nowhere_far(mappings):
    found = parse(json.dumps({"sources": ["a.js"], "mappings": mappings}).encode())
    assert found.original(2, 1) is None
