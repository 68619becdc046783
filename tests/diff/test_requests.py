"""Changes to requests that look like noise, and requests that show a dead API."""

import pytest

from behaviordiff.diff.network.backend import find_dead_api
from behaviordiff.diff.network.requests import diff_network
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.model.sample import Exchange, Sample


def findings(base, pr):
    sides = ([[Exchange(status=200, **request)]] * 3 for request in (base, pr))
    return diff_network(*sides, BuildNoise()).findings


@pytest.mark.parametrize(
    ("base", "pr", "differs"),
    [
        ("/assets/prices.json?version=2024", "/assets/prices.json?version=2025", True),
        ("/_next/data/k3Xp9/p/iphone15pro.json", "/_next/data/k3Xp9/p/galaxy24ultra.json", True),
        ("/_next/data/k3Xp9aQ7z/p/tea.json", "/_next/data/Zt81mWq2v/p/tea.json", False),
    ],
)
def test_the_address_of_data_counts_apart_from_the_builds_id(base, pr, differs):
    assert bool(findings({"url": base}, {"url": pr})) == differs


@pytest.mark.parametrize("bodies", [('{"t": "a  b"}', '{"t": "a b"}'), ('{"t": ["a"]}', '{"t": {"0": "a"}}')])
def test_white_space_and_the_sort_of_a_collection_count_in_a_body(bodies):
    assert len(findings(*({"method": "POST", "url": "/save", "body": body} for body in bodies))) == 1


@pytest.mark.parametrize(
    ("url", "ending", "is_dead"),
    [
        ("https://api.example/rpc/list", {"status": 500}, True),
        ("http://localhost:8000/rpc/list", {"failure": "net::ERR_CONNECTION_FAILED"}, True),
        ("https://counter.example/visit", {"failure": "net::ERR_CONNECTION_FAILED"}, False),
    ],
)
def test_an_api_that_reads_by_post_can_be_dead(url, ending, is_dead):
    samples = [Sample.model_construct(requests=[Exchange(method="POST", url=url, **ending)])]
    result = find_dead_api(samples, samples)
    assert (bool(result.not_compared), bool(result.doubts)) == (is_dead and "localhost" in url, "api." in url)


@pytest.mark.parametrize(("answered", "is_dead"), [("/locales/en.json", True), ("/api/me", False)])
def test_a_static_file_does_not_show_that_the_api_is_there(answered, is_dead):
    requests = [Exchange(url="/api/orders", type="fetch", status=500), Exchange(url=answered, type="fetch", status=200)]
    samples = [Sample.model_construct(requests=requests)]
    result = find_dead_api(samples, samples)
    assert (bool(result.not_compared), bool(result.doubts)) == (is_dead, not is_dead)
