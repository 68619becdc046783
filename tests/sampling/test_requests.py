"""What requests carry: credentials that come or go, uploads that are too large to read, and a shared worker."""

import pytest
from shop import compare_cases, page, said

from behaviordiff.capture.collectors.payloads import MAX_BYTES

pytestmark = pytest.mark.slow
MADE = 'const made = ["made", "up", "4471", "fern"].join("-");'
SIGNED = '{headers: {Authorization: "Bearer " + made, "X-Shop": made}}'
FORM = 'const form = (...all) => { const f = new FormData(); all.forEach((one) => f.append("plant", one)); return f }'


def asking(*options, first=""):
    return tuple({"/": page(js=f'{MADE} {first}; fetch("/me", {one})'), "/me": "{}"} for one in options)


def sharing(*scripts):
    worker = {"/worker.js": "onconnect = ({ ports }) => ports[0].postMessage(1)"}
    return tuple({"/": page(js=f'new SharedWorker("{one}")' if one else "")} | worker for one in scripts)


def posting(body):
    return f'{{method: "POST", body: {body}}}'


def upload(size, last):
    return posting(f'new Blob(["a".repeat({size}), "{last}"])')


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("requests")


@pytest.fixture(scope="module")
def report(folder):
    streamed = f'fetch(new Request("/me", {upload(MAX_BYTES + 9, "a")}))'
    cases = {
        "lost": asking(SIGNED, '{credentials: "omit"}', first='document.cookie = "sid=" + made'),
        "same": asking(SIGNED, '{headers: {"x-shop": made, authorization: "bearer " + made, "x-request-id": made}}'),
        "large": asking(upload(300_000, "a"), upload(300_000, "b")),
        "huge": asking(upload(MAX_BYTES, "a"), upload(MAX_BYTES, "b"), first=streamed),
        "bytes": asking(*(posting(f"new Uint8Array([{byte}])") for byte in (254, 255))),
        "blob": asking(*(posting(f"new Blob([new Uint8Array([{byte}])])") for byte in (254, 255))),
        "list": asking(*(posting(f'form("{plant}", "ivy")') for plant in ("fern", "fig")), first=FORM),
        "files": asking(*(posting(f'form(new Blob(["{plant}"]), "ivy")') for plant in ("fern", "fig")), first=FORM),
        "worker": sharing("", "/worker.js"),
        "lostworker": sharing("", "/gone.js"),
    }
    return compare_cases(folder, cases, confirmationRuns=2)


def test_a_lost_credential_is_named_and_its_value_is_nowhere(report, folder):
    lost = "authorization (Bearer) removed; cookie sid removed; x-shop removed"
    assert said(report, "lost") == [f"network change: /me: credentials {lost}"]
    assert not [file for file in folder.rglob("*.json") if "made-up-4471" in file.read_text()]


def test_the_same_credentials_and_a_new_request_id_are_no_change(report):
    assert said(report, "same") == []


def test_an_upload_is_compared_to_its_end_or_said_not_to_be(report):
    (line,) = said(report, "large")
    assert line.startswith("network change: POST /me: body")
    assert said(report, "huge") == []
    assert [(gap.page, "5 MB" in gap.text) for gap in report.not_compared] == [("huge", True)]


def test_a_new_shared_worker_is_a_regression_only_if_it_does_not_start(report):
    assert said(report, "worker") == ["network change: New request: GET /worker.js"]
    (line,) = said(report, "lostworker")
    assert line.startswith("network regression: /gone.js")
    assert not [note for note in report.notes if "Never settled" in note.text]


@pytest.mark.parametrize("name", ["bytes", "blob", "list", "files"])
def test_every_byte_and_every_field_of_a_body_counts(report, name):
    (line,) = said(report, name)
    assert line.startswith("network change: POST /me: ")
