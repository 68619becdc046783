"""What a recording keeps of a request, and how the files of other tools are played."""

import json
from base64 import b64encode
from types import SimpleNamespace

import pytest

from behaviordiff.capture.api.har import Entry, read_har, write_har
from behaviordiff.capture.api.play import ApiPlay
from behaviordiff.capture.api.playback import Recording
from behaviordiff.capture.api.secrets import without_secrets
from behaviordiff.capture.driver.interception import Answer

API = "https://api.example"
SECRET = "-".join(["made", "up", "4471", "fern"])


@pytest.fixture
def exported(tmp_path):
    """Plays entries as a file of Chrome's."""

    def exported(entries, **content):
        write_har(file := tmp_path / "api.har", entries, "")
        har = json.loads(file.read_text())
        har["log"]["creator"]["name"] = "WebInspector"
        har["log"]["entries"][0]["response"]["content"] |= content
        file.write_text(json.dumps(har))
        return Recording(*read_har(file, "api.har"))

    return exported


def ask(recording, path, play=None, method="GET", body=None, **headers):
    request = SimpleNamespace(method=method, url=API + path, body=body, headers=headers)
    return recording.answer_for(request, play or ApiPlay())


def got(path, status=200, headers=(), kind="application/json", method="GET"):
    return Entry(method, API + path, headers, None, Answer(status, (("Content-Type", kind),), b"{}"))


def test_a_recording_keeps_only_the_headers_that_it_matches_by(tmp_path):
    names = ["ocp-apim-subscription-key", "x-functions-key", "x-parse-master-key", "x-shop"]
    headers = [(name, SECRET + name) for name in names]
    headers += [("x-user", "ada"), ("content-type", "text/xml"), ("cookie", f"theme=dark; sid={SECRET}")]
    (kept,) = without_secrets([got(f"/a?subscription-key={SECRET}", headers=tuple(headers))])
    assert dict(kept.headers) == dict.fromkeys(names, "hidden") | {"content-type": "text/xml", "cookie": "sid=hidden"}
    write_har(tmp_path / "api.har", [kept], "")
    assert "4471-fern" not in (tmp_path / "api.har").read_text()
    assert ask(Recording(*read_har(tmp_path / "api.har", "api.har")), f"/a?subscription-key={SECRET}").status == 200


@pytest.mark.parametrize(
    "body", ["<a><password>§</password><b>¶</b></a>", '{"password": §, "b": "¶"}', "password=§&b=¶"]
)
def test_a_body_with_a_secret_still_finds_its_own_answer(body):
    bodies = [body.replace("§", "447113413").replace("¶", word) for word in ("fern", "fig")]
    entries = without_secrets([Entry("POST", f"{API}/a", (), bodies[at], Answer(200 + at)) for at in (0, 1)])
    assert "447113413" not in repr(entries)
    assert ask(Recording(entries, ""), "/a", method="POST", body=bodies[1]).status == 201


def test_a_recording_with_all_its_headers_still_plays():
    headers = (("accept", "*/*"), ("authorization", "Bearer hidden-1"), ("x-functions-key", SECRET))
    recording = Recording([got("/me?token=hidden-2", 401, headers[::2]), got("/me?token=hidden-2", 200, headers)], "")
    key = {"x-functions-key": SECRET}
    assert ask(recording, "/me?token=k-1", authorization="Bearer k-2", **key).status == 200
    assert ask(recording, "/me?token=k-1", ApiPlay(signed_in=True), **key).status == 401


def test_a_signed_in_page_gets_its_answer_from_an_export_without_cookies(exported):
    recording = exported([got("/me", 401), got("/me"), got("/logout", method="POST"), got("/me", 401)])
    assert ask(recording, "/me").status == ask(recording, "/me", cookie="theme=dark").status == 401
    assert ask(recording, "/me", cookie="sid=1").status == ask(recording, "/me", authorization="Bearer a").status == 200
    play = ApiPlay(signed_in=True)
    steps = [("GET", "/me"), ("POST", "/logout"), ("GET", "/me")]
    assert [ask(recording, path, play, method).status for method, path in steps] == [200, 200, 401]


@pytest.mark.parametrize(
    ("content", "body"),
    [
        ({"text": '{"plants": ["fe', "size": 900}, None),
        ({"text": "", "size": 900}, None),
        ({"text": b64encode(bytes(900)).decode()[:101], "encoding": "base64", "size": 900}, None),
        ({"text": b64encode(bytes(900)).decode()[:100], "encoding": "base64", "size": 900}, None),
        ({"text": '{"edited": 1}', "size": 900}, b'{"edited": 1}'),
        ({"text": "fern", "size": 7}, b"fern"),
    ],
)
def test_a_body_that_was_cut_is_not_played(exported, content, body):
    answer = ask(exported([got("/a")], **content), "/a")
    assert (answer and answer.body) == body


def test_a_part_of_a_file_answers_only_a_request_for_it(exported):
    recording = exported([got("/a", 206, (("Range", "bytes=0-1"),))])
    assert (ask(recording, "/a"), ask(recording, "/a", range="bytes=0-1").status) == (None, 206)


@pytest.mark.parametrize(
    ("label", "text", "codec"),
    [
        ("ISO-8859-1", "café €", "cp1252"),
        ("Shift_JIS", "羊歯", "shift_jis"),
        ("utf-16", "a fern", "utf-16-le"),
        ("utf-8", "café", "utf-8"),
        ("iso-8859-1", "café", "utf-8"),
    ],
)
def test_text_is_played_as_the_bytes_that_the_server_sent(exported, label, text, codec):
    recording = exported([got("/a", kind=f"text/plain; charset={label}")], text=text, size=len(text.encode(codec)))
    answer = ask(recording, "/a")
    assert (answer.body, answer.header("content-type")) == (text.encode(codec), f"text/plain; charset={label}")


def test_text_that_its_charset_cannot_hold_is_played_as_utf_8(exported):
    answer = ask(exported([got("/a", kind="text/plain; charset=latin1")], text="caf\ufffd", size=4), "/a")
    assert (answer.body.decode(), answer.header("content-type")) == ("caf\ufffd", "text/plain; charset=utf-8")
