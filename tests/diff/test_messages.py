"""The console, network and class rules, on records."""

from random_trees import Item, snapshot

from behaviordiff.diff.console import diff_console
from behaviordiff.diff.dom.edits import find_edits
from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.network.requests import diff_network
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.titles import title_of
from behaviordiff.model.sample import Exchange, Message

NOISE = BuildNoise()


def titles(result):
    return [title_of(finding) for finding in result.findings]


def test_a_varying_id_does_not_hide_a_number_beside_it():
    base, pr = (
        [[Exchange(url=f"/api/{version}/visit/{n}7")] for n in ids] for version, ids in (("v1", "123"), ("v2", "456"))
    )
    assert titles(diff_network(base, pr, NOISE)) == [
        "No longer requested: GET /api/v1/visit/…",
        "New request: GET /api/v2/visit/…",
    ]
    base, pr = ([[Message(level="error", text=f"HTTP {code} req {n}{code}")] for n in "123"] for code in (404, 500))
    assert [finding.kind for finding in diff_console(base, pr, NOISE).findings] == ["regression", "improvement"]


def test_a_request_that_now_repeats_without_end_is_found():
    base, pr = [[Exchange(url="/me")]] * 2, [[Exchange(url="/me", polled=True)] * count for count in (14, 19)]
    assert titles(diff_network(base, pr, NOISE)) == ["/me is now requested over and over (1 → 14)"]


def test_half_an_emoji_in_a_body_can_be_stored():
    base, pr = ([[Exchange(method="POST", url="/note", body=body)]] for body in ('{"a": "x"}', r'{"a": "\ud83d"}'))
    (finding,) = diff_network(base, pr, NOISE).findings
    assert "ud83d" in finding.model_dump_json()


def class_edits(before, after):
    base, pr = ([snapshot(Item("p", {"class": names}, ["Text"]))] for names in (before, after))
    return [(edit.before, edit.after) for edit in find_edits(TreePair.of(base, pr, NOISE))]


def test_hashes_that_read_like_words_are_known_by_their_shape():
    assert class_edits("_note_oobg6_3 Button_root__FbcT_", "_note_exah8_3 Button_root__LzkG_") == []
    assert class_edits("sc-bdVaJa kpBngF", "sc-bdVaJa icpwGH") == []
    assert class_edits("card__title", "card__label") == [("card__title", "card__label")]
    assert class_edits("sc-bdVaJa active", "sc-bdVaJa paused") == [("active", "paused")]
