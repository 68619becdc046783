"""Recordings: what they answer, in which order, and what they keep to themselves."""

import asyncio
import json
import random
import string
from types import SimpleNamespace

import pytest
from shop import page, serving

from behaviordiff.capture.api.har import Entry, read_har, write_har
from behaviordiff.capture.api.play import ApiPlay
from behaviordiff.capture.api.playback import Recording
from behaviordiff.capture.api.secrets import without_secrets
from behaviordiff.capture.driver.browser import launch
from behaviordiff.capture.driver.interception import Answer
from behaviordiff.model.failure import RunError

API = "https://api.example"


def entry(request, answer, body=None, headers=(), told=()):
    method, path = request.split()
    return Entry(method, API + path, headers, body and json.dumps(body), Answer(200, told, answer.encode()))


@pytest.fixture
def played(tmp_path):
    def played(entries, *requests):
        write_har(tmp_path / "api.har", without_secrets(entries), "")
        recording, play = Recording(*read_har(tmp_path / "api.har", "api.har")), ApiPlay()
        asked = (SimpleNamespace(method=one.method, url=one.url, body=one.body, headers={}) for one in requests)
        return [answer and answer.body.decode() for answer in (recording.answer_for(one, play) for one in asked)]

    return played


def test_repeats_come_in_order_and_only_a_write_moves_past_a_write(played):
    listed, add = entry("GET /list", ""), entry("POST /list", "", {"at": 2})
    entries = [
        entry("GET /list", "a"),
        entry("GET /list", "b"),
        entry("POST /list", "ok", {"at": 1}),
        entry("GET /list", "c"),
    ]
    assert played(entries, listed, listed, listed, add, listed, listed) == ["a", "b", "b", "ok", "c", "c"]


def test_graphql_is_matched_by_operation_and_variables(played):
    def query(name, fields, answer="", **variables):
        return entry("POST /graphql", answer, {"query": f"query {name} {{ {fields} }}", "variables": variables})

    entries = [
        query("Plant", "id", "fern", id=1, shop=2),
        query("Plant", "id", "fig", id=2),
        query("Pots", "id", "pots"),
    ]
    asked = [
        query("Pots", "id size"),
        query("Plant", "id", id=2),
        query("Plant", "id", shop=2, id=1),
        query("Plant", "id", id=3),
    ]
    assert played(entries, *asked) == ["pots", "fig", "fern", None]


def test_the_order_of_a_query_its_key_and_a_cache_buster_do_not_count(played):
    recorded = [entry("GET /a?x=1&y=2&api_key=k-1234567&_=1790000000000", "a")]
    asked = [entry("GET /a?y=2&x=1&api_key=k-7654321&_=1790000009999", ""), entry("GET /a?x=2&y=2", "")]
    assert played(recorded, *asked) == ["a", None]


@pytest.mark.parametrize("seed", range(20))
def test_no_secret_is_written_wherever_else_it_stands(tmp_path, seed):
    dice = random.Random(seed)
    token, cookie, key = ("".join(dice.choices(string.ascii_letters + string.digits, k=20)) for _ in range(3))
    password = dice.choice(["hunter", "p&ss wörd", "1234"])
    entries = [
        entry(
            "POST /login",
            json.dumps({"user": {"jwt": token}}),
            {"password": password},
            told=(("Set-Cookie", f"s={cookie}; Path=/"),),
        ),
        entry(f"GET /files/{token}?key={key}", f"for {cookie}", headers=(("authorization", f"Bearer {token}"),)),
    ]
    write_har(tmp_path / "api.har", without_secrets(entries), "")
    login, files = read_har(tmp_path / "api.har", "api.har")[0]
    assert not [secret for secret in (token, cookie, key) if secret in (tmp_path / "api.har").read_text()]
    assert json.loads(login.body)["password"].startswith("hidden-")
    assert json.loads(login.answer.body)["user"]["jwt"] in files.url
    assert Recording(entries, "").secrets >= {token, cookie, key}


@pytest.mark.parametrize(
    "recorded",
    [
        entry("GET /a", r'{"token": "Zx81kq\/Pw\u002677"}'),
        entry("GET /a", '{"name": "ci", "value": "x", "token": "Zx81kqPw77"}'),
        entry("GET /a", '{"file": "https://cdn.example/a.pdf?v=1&signature=Zx81kqPw77"}'),
        entry("GET /a", "", told=(("Location", "http://[x/cb#access_token=Zx81kqPw77"),)),
        entry("GET /a", "", headers=(("Referer", "https://shop.example/?token=Zx81kqPw77"),)),
        entry("POST /graphql", "", {"query": 'mutation { login(password: "Zx81kq!xyz") }'}),
        Entry("POST", API, (), "user%5Bpassword%5D=Zx81kq*x%21+%7E", Answer(200)),
    ],
)
def test_a_secret_is_found_in_any_place_and_spelling(recorded):
    assert "Zx81kq" not in repr(without_secrets([recorded]))


def test_a_plain_word_is_replaced_only_as_the_secret():
    answer = '{"role": "admin", "admin": true}'
    (kept,) = without_secrets([entry("POST /login?page=1&sid=1", answer, {"password": "admin"})])
    assert (kept.url, kept.body) == (f"{API}/login?page=1&sid=hidden-1", '{"password": "hidden-2"}')
    assert kept.answer.body.decode() == answer


def test_a_graphql_read_never_gets_the_answer_for_other_variables(played):
    for call in ({"query": "query User { user { subscription { plan } } }"}, {"operationName": "User"}):
        first, second = (entry("POST /graphql", "Ada", call | {"variables": {"id": one}}) for one in (1, 2))
        assert played([first], first, second) == ["Ada", None]


@pytest.mark.parametrize(("status", "size", "is_kept"), [(206, 9, False), (200, -1, False), (204, -1, True)])
def test_an_answer_whose_body_was_lost_is_left_out(tmp_path, status, size, is_kept):
    file = tmp_path / "api.har"
    write_har(file, [entry("GET /a", ""), entry("GET /b", "b")], "")
    har = json.loads(file.read_text())
    har["log"]["entries"][0]["response"] |= {"status": status, "content": {"size": size}}
    file.write_text(json.dumps(har))
    assert (f"{API}/a" in [one.url for one in read_har(file, "api.har")[0]]) == is_kept


@pytest.mark.parametrize("text", [None, "", '{"entries": ', "[]", '{"log": {"entries": [{"request": {}}]}}'])
def test_a_file_that_is_no_har_is_named(tmp_path, text):
    if text is not None:
        (tmp_path / "x").write_text(text)
    with pytest.raises(RunError, match=r"The recording \./api\.har cannot be read"):
        read_har(tmp_path / "x", "./api.har")


@pytest.mark.slow
def test_playwrights_own_files_are_read(tmp_path):
    kinds = {"plain.har": "embed", "attached.har": "attach", "packed.zip": "attach"}

    async def record(port):
        async with launch() as browser:
            for name, content in kinds.items():
                context = await browser.new_context(record_har_path=tmp_path / name, record_har_content=content)
                tab = await context.new_page()
                await tab.goto(f"http://127.0.0.1:{port}/")
                await tab.evaluate("fetch('/a.json', {method: 'POST', body: 'sent'}).then((answer) => answer.text())")
                await context.close()

    with serving({"/": page(), "/a.json": '"£"'}) as port:
        asyncio.run(record(port))
    for name in kinds:
        last = read_har(tmp_path / name, name)[0][-1]
        assert (last.body, last.answer.body.decode()) == ("sent", '"£"')
