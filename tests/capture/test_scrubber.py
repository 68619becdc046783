import re

import pytest

from behaviordiff.capture.scrubber import Scrubber
from behaviordiff.model.run import Server

STARTED = Server("pr", "http://localhost:3000", ("127.0.0.1", 41234))
PREVIEW = Server("pr", "https://pr-7.example", None, "/docs")


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("/me?access_token=abc123&page=2", "/me?access_token=[hidden]&page=2"),
        ("/cb#id_token=abc123", "/cb#id_token=[hidden]"),
        ('{"user":"ada","password":"p\\"w"}', '{"user":"ada","password":"[hidden]"}'),
        ("auth {token: abc-123-def}", "auth {token: [hidden]}"),
        ("{&quot;access_token&quot;:&quot;abc-123-def&quot;}", "{&quot;access_token&quot;:&quot;[hidden]&quot;}"),
        ("/book?session=morning&PHPSESSID=a1b2", "/book?session=morning&PHPSESSID=[hidden]"),
        ("sent Bearer abc.def-123", "sent Bearer [hidden]"),
        ("https://ada:hunter2@db.example/", "https://[hidden]@db.example/"),
        ("listening on localhost:41234", "listening on localhost:{port}"),
        ("/list?key=name&code=E1042&author=ada&compass=north", "/list?key=name&code=E1042&author=ada&compass=north"),
    ],
)
def test_text(text, scrubbed):
    assert re.sub(r"\[hidden:\w{8}]", "[hidden]", Scrubber(STARTED, even_origin=False).text(text)) == scrubbed


def test_a_hidden_value_still_shows_whether_it_changed():
    first, again, other = (
        Scrubber(STARTED, False).text(f"/pay?apiKey={key}") for key in ("k-4471", "k-4471", "k-9013")
    )
    assert first == again != other and "4471" not in first


def test_what_comes_with_a_sides_own_session_has_no_digest():
    assert Scrubber(STARTED, False, signed_in=True).text("/me?access_token=abc123") == "/me?access_token=[hidden]"


def test_a_field_about_a_secret_is_none():
    body = '{"sessionTitle":"Ferns for shade","tokenCount":"12","apiKey":"undefined"}'
    assert Scrubber(STARTED, False).text(body) == body


def test_a_known_secret_is_hidden_in_any_encoding():
    scrubber = Scrubber(STARTED, even_origin=False, secrets=["a b&c/d1"])
    assert scrubber.text("a b&c/d1 a%20b%26c%2Fd1 a+b%26c%2Fd1") == "[hidden] [hidden] [hidden]"


def test_a_secret_does_not_break_the_snapshots_structure():
    scrubber = Scrubber(STARTED, even_origin=False, secrets=["section"])
    assert scrubber.xml('<e t="section"><t>a section</t></e>') == '<e t="section"><t>a [hidden]</t></e>'


def test_an_attribute_is_judged_by_its_name():
    key = "-".join(["made", "up", "4471", "fern", "fig"])
    names = '<a k="class" v="password-field css-1a2b3c"/><a k="aria-describedby" v="password-hint mui-123456"/>'
    scrubbed = Scrubber(STARTED, False).xml(f'{names}<a k="data-api-key" v="{key}"/><a k="data-row" v="{key}"/>')
    assert re.sub(r"\[hidden:\w{8}]", "§", scrubbed) == f'{names}<a k="data-api-key" v="§"/><a k="data-row" v="{key}"/>'


def test_origins_that_differ_are_evened_out():
    scrubber = Scrubber(PREVIEW, even_origin=True)
    assert scrubber.url("https://pr-7.example/docs/intro?a=1") == "/intro?a=1"
    assert scrubber.text("Share https://pr-7.example/docs/intro") == "Share {origin}/intro"


def test_a_missing_token_and_a_recordings_tokens_still_differ():
    scrubber = Scrubber(STARTED, False, ["tok-111", "tok-222"], signed_in=True, shared=["tok-111", "tok-222"])
    assert scrubber.text("?token=undefined") == "?token=undefined"
    assert len({scrubber.text("tok-111"), scrubber.text("tok-222"), "tok-111"}) == 3
    assert scrubber.text('{"session":"Morning keynote"}') == '{"session":"Morning keynote"}'
