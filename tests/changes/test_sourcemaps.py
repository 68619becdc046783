"""Source maps, against an encoder that writes one number at a time."""

import json
import random

import pytest

from behaviordiff.changes.coverage.placement import place_by_map
from behaviordiff.changes.files import read_changes
from behaviordiff.changes.sourcemaps import parse
from behaviordiff.changes.syntax.tokens import Text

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
                    fields += [now - then for now, then in zip(place, last, strict=True)] + [0] * dice.randint(0, 1)
                    rows.append([line, column, *(last := place)])
                segments.append("".join(map(vlq, fields)))
            lines.append(",".join(segments))
        found = parse(json.dumps({"sources": [*"abc"], "names": ["n"], "mappings": ";".join(lines)}).encode())
        assert found.segments_of(range(3)).tolist() == rows, seed


def test_sections_are_shifted_to_their_place():
    inner = {"sources": ["turbopack:///[project]/src/a.ts?x"], "mappings": "AACA"}
    sections = [{"offset": {"line": 2, "column": 10}, "map": inner}]
    found = parse(json.dumps({"sections": sections}).encode())
    assert (found.original(3, 10), found.original(3, 11).file, found.original(3, 11).line) == (None, "src/a.ts", 2)


@pytest.mark.parametrize("text", [b"<html>", b"[]", b"{}", b'{"sources": 1, "mappings": ""}', b"[" * 100_000])
def test_what_is_no_map_gives_none(text):
    assert parse(text) is None


@pytest.mark.parametrize("mappings", ["AA!A", "g", "é", "g" * 50 + "AAAA"])
def test_broken_mappings_give_none(mappings):
    assert parse(json.dumps({"sources": ["a.js"], "mappings": mappings}).encode()) is None


@pytest.mark.parametrize("prefix", [b"", b")]}'\n", b")]}',\r\n", b")]}'", b"\xef\xbb\xbf"])
def test_a_segment_of_one_field_ends_the_one_before_it(prefix):
    found = parse(prefix + json.dumps({"sources": ["a.js"], "mappings": "AAAA,K,KACA"}).encode())
    places = [found.original(1, column) for column in (5, 6, 11)] + [found.original(2, 1)]
    assert [place and place.line for place in places] == [1, None, 2, None]


@pytest.mark.parametrize(
    ("spelling", "is_the_file"),
    [
        ({"sources": ["webpack://@acme/web/./src/a.js"]}, True),
        ({"sources": ["webpack://@acme/web/../web/src/a.js"]}, True),
        ({"sources": ["webpack://web/./src/a.js"]}, True),
        ({"sources": ["./src/a.js"], "sourceRoot": "webpack://@acme/web/"}, True),
        ({"sources": ["../src/a.js"], "sourceRoot": "../lib"}, True),
        ({"sources": ["a.js"], "sourceRoot": "/source/", "sourcesContent": ["f();"]}, True),
        ({"sources": ["a.js"], "sourceRoot": "/source/", "sourcesContent": ["g();"]}, False),
        ({"sources": ["a.js"], "sourceRoot": "../admin"}, False),
        ({"sources": ["webpack://@acme/web/./admin/a.js"]}, False),
    ],
)
def test_a_source_is_matched_with_its_own_file_alone(spelling, is_the_file):
    (file,) = read_changes({"apps/web/src/a.js": (None, b"f();")})
    found = parse(json.dumps(spelling | {"mappings": "AAAA"}).encode())
    assert bool(place_by_map(file, Text("f()"), found)) == is_the_file
