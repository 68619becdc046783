"""Secrets are hidden in every format, and all else stays. Those here are made up, and put together as tests run."""

import json
import random
import re
import string
import time
from base64 import b64encode
from html import escape
from urllib.parse import quote, quote_plus

import pytest

from behaviordiff.model.failure import RunError
from behaviordiff.redaction.redactor import Redactor, for_commands

SECRET = "-".join(["made", "up", "4471", "fern"])
PLACES = [
    '{"apiKey": "§", "page": 2}',
    '{"tokens": ["§"], "page": 2}',
    '{"credentials": {"user": "ada", "proof": "§"}}',
    '{"name": "password", "value": "§"}',
    '[["password", "§"]]',
    'mutation { signIn(password: "§") { id } }',
    'mutation { revoke(tokens: ["§"]) { id } }',
    "<signIn><password>§</password></signIn>",
    '<s:Password Type="text"><![CDATA[§]]></s:Password>',
    '<user password="§" role="admin"/>',
    '<input name="user[password]" type="text" value="§">',
    '--x\r\nContent-Disposition: form-data; name="password"\r\n\r\n§\r\n--x--',
    "/a?subscription-key=§&page=2",
    "user[password]=§&page=2",
    "Ocp-Apim-Subscription-Key: §",
    "x-functions-key: §",
    "{'X-Parse-Master-Key': '§'}",
    "X-Shop-Key: §",
    "Authorization: Basic §",
    "Set-Cookie: s=§; Path=/",
    "password §",
    "The password is §.",
    "{user: ada, password: §}",
    "DB_PASSWORD=§ npm start",
    "psql --password §",
    "'secret' => '§',",
    "redis://:§@db.example/",
]
ESCAPES = [lambda text: json.dumps({"settings": text}), lambda text: f"/a?next={quote(text, safe='')}&b=1", escape]


def plain(text):
    return re.sub(r"\[hidden:\w{8}]", "§", text)


@pytest.mark.parametrize("place", PLACES)
def test_only_the_secret_is_hidden(place):
    assert plain(Redactor().text(place.replace("§", SECRET))) == place


@pytest.mark.parametrize("seed", range(5))
def test_however_it_is_escaped_a_secret_is_hidden_and_its_change_shows(seed):
    dice, redactor = random.Random(seed), Redactor()
    for place in PLACES:
        first, second = ("Q7" + "".join(dice.choices(string.ascii_letters + string.digits, k=14)) for _ in range(2))
        text = place.replace("§", first)
        for escaped in dice.choices(ESCAPES, k=dice.randint(1, 3)):
            text = escaped(text)
        hidden = redactor.text(text)
        assert plain(hidden) == text.replace(first, "§")
        assert hidden == Redactor().text(text) == redactor.text(hidden) != redactor.text(text.replace(first, second))


def test_a_number_is_hidden_and_json_stays_json():
    inner = json.dumps({"pin": 4471})
    hidden = json.loads(plain(Redactor().text(json.dumps({"password": 447113413, "maxTokens": 150, "a": inner}))))
    assert hidden == {"password": "§", "maxTokens": 150, "a": '{"pin": "§"}'}
    assert plain(Redactor().text('{"account_password":4471}')) == '{"account_password":"§"}'
    assert Redactor().text('{"password": 447113413}') != Redactor().text('{"password": "447113413"}')


def test_a_secret_that_is_only_spelled_anew_is_no_change():
    assert len({Redactor().text(f"/a?token={one}") for one in ("a+b/1", "a%20b%2F1", quote_plus("a b/1"))}) == 1


@pytest.mark.parametrize(
    ("prefix", "length"),
    [("ghp_", 36), ("github_pat_", 82), ("AKIA", 16), ("xoxb-12-34-", 24), ("npm_", 36), ("sq0csp-", 43)],
)
def test_a_services_key_is_known_by_its_shape(prefix, length):
    key = prefix + ("FERN0FIG1" * 10)[:length]
    for redactor in (Redactor(), Redactor(signed_in=True)):
        assert plain(redactor.log(f"cloning with \x1b[1m{key}\x1b[0m now")) == "cloning with § now"


def test_a_private_key_is_hidden_whole_and_line_by_line():
    line = b64encode(random.Random(1).randbytes(48)).decode()
    key = "-----BEGIN {0} KEY-----\n{1}\n-----END {0} KEY-----"
    assert plain(Redactor().text(key.format("PRIVATE", f"{line}\n{line[:8]}"))) == key.format("PRIVATE", "§")
    assert plain(Redactor().code(line)) == "§"


@pytest.mark.parametrize(
    "text",
    [
        "Forgot your password? Password: required. Unexpected token '<' at 12",
        '{"label":"Password:","next":"Go","sortKey":"name","cacheKey":"4f2a9c1e77b0d3a1","hasPassword":true}',
        '{"fields":["password","email"],"session":{"title":"Ferns","starts":"2026-01-02T09:00"}}',
        '{"authorization":"Bearer undefined","token":null,"tokens":[12,40],"passengers":["ada-lovelace-1815"]}',
        '{"passwordMinLength":8,"total_tokens":128000,"passwordChangedAt":1700000000}',
        "APARTMENTS use Bearer authentication. Ski pass 2026/27",
        "sha512-" + b64encode(bytes(range(64))).decode(),
        "4f2a9c1e" * 8,
        "git@github.com:shop/web.git ssh://git@shop.example/web https://shop.example:8080/@ada",
    ],
)
def test_what_is_no_secret_stays(text):
    assert Redactor().text(text) == text


def test_in_code_a_variable_stays_and_a_literal_is_hidden():
    code = "login({ user, password: hashed }, token=self.token, secret = sha256(a), { Authorization: `Bearer ${jwt}` })"
    code += '; t({ key: "checkout.button.label" }, password=parts[1])'
    assert Redactor().code(code) == code
    assert plain(Redactor().code(f'const apiKey = "fern"; // TOKEN={SECRET}')) == 'const apiKey = "§"; // TOKEN=§'


def test_signing_in_hides_no_change_of_words_or_of_a_key():
    for text in ('{"sessionName":"§ talk"}', '{"token":"§ talk"}', '{"apiKey":"§-4471"}', '{"authToken":"§"}'):
        assert len({Redactor(signed_in=True).text(text.replace("§", word)) for word in ("early", "late")}) == 2


def test_the_jobs_secrets_reach_no_log_and_no_error(monkeypatch):
    monkeypatch.setenv("DEPLOY_KEY", SECRET)
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    assert plain(for_commands().log(f"postgres {SECRET}")) == "§ §"
    assert plain(Redactor().text(f"postgres {SECRET}")) == "postgres §"
    failure = RunError(f"No {SECRET}", command=f"curl {SECRET}", log_tail=SECRET, advice=SECRET).failure
    assert "4471" not in failure.model_dump_json()


def test_no_text_takes_long():
    """A pattern that went back over the text would take minutes here."""
    pieces = ["token:[\n", "token:[", "key=", 'key:"', "<token ", "eyJ", "://a:", "password ", "\\", "%25", "a", "aws"]
    pieces += ["tokenA=x,", "cookie: a=", "token:a:", '"name":"token",', "token:{'", "ghp_", "tokenA:[a]", "pass=null;"]
    Redactor().text("")
    for piece in pieces:
        started = time.process_time()
        Redactor().text("token " + piece * (50_000 // len(piece)))
        assert time.process_time() - started < 1.5, piece
