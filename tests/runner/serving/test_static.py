"""The static server answers as a host would, and hides nothing that is missing."""

import asyncio
import os

import httpx
import pytest
from runner.projects import get, sides, write

from behaviordiff.runner.serving.site import Site
from behaviordiff.runner.serving.static import make_app

SHELL = '<div id="app"></div><script src="/app.js"></script>'
HOME = '<a href="/about">About</a><script src="/app.js"></script>'


def ask(folder, path, other=None, prefix="", accept="text/html", **headers):
    async def request():
        app = make_app(Site(folder), prefix, other and Site(other))
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return await client.get(f"http://localhost:3000{path}", headers={"Accept": accept} | headers)

    return asyncio.run(request())


def test_plain_html_needs_no_config_and_a_removed_page_is_gone(tmp_path):
    checkouts = sides(tmp_path, {"index.html": HOME}, base={"about.html": "About"})
    _, answers = get(checkouts, tmp_path, "/about")
    assert (answers["base"].text, answers["pr"].status_code) == ("About", 404)


def test_base_path_is_read_from_the_build(tmp_path):
    files = {"index.html": '<script src="/my shop/assets/a.js"></script>', "assets/a.js": "run()"}
    running, answers = get(sides(tmp_path, files), tmp_path, "/assets/a.js")
    assert (running.servers["pr"].prefix, answers["pr"].text) == ("/my shop", "run()")


@pytest.mark.parametrize(
    ("source", "prefix", "deployed"),
    [
        ("/assets/a.js", "", False),
        ("assets/a.js", "", False),
        ("/absent/b.js", "", False),
        ("/shop/v2/assets/a.js?v=1", "/shop/v2", False),
        ("https://shop.example/assets/a.js", "", True),
        ("https://cdn.example/lib/a.js", "", False),
    ],
)
def test_where_the_home_page_looks_for_its_scripts(tmp_path, source, prefix, deployed):
    site = Site(write(tmp_path, {"index.html": f'<script src="{source}"></script>', "assets/a.js": ""}))
    assert (site.base_path(), bool(site.deployed_script())) == (prefix, deployed)


def test_a_file_is_gzipped_as_it_is_now_and_a_part_or_a_picture_not_at_all(tmp_path):
    for moment, word in enumerate(["older", "newer"]):
        write(tmp_path, {"data.json": word * 1000, "logo.png": word * 1000})
        os.utime(tmp_path / "data.json", (moment, moment))
        answer = ask(tmp_path, "/data.json")
        assert (answer.text, answer.num_bytes_downloaded < 100) == (word * 1000, True)
    part = ask(tmp_path, "/data.json", Range="bytes=0-4")
    assert (part.status_code, part.text, ask(tmp_path, "/logo.png").num_bytes_downloaded) == (206, "newer", 5000)


def test_a_page_too_small_to_compress_varies_as_a_larger_one_does(tmp_path):
    write(tmp_path, {"small.html": "Ink", "large.html": "Ink " * 500})
    assert [ask(tmp_path, path).headers["vary"] for path in ("/small", "/large")] == ["Accept-Encoding"] * 2


def test_clean_urls(tmp_path):
    write(
        tmp_path, {"index.html": "home", "a.html": "a", "docs/index.html": "docs", "über.html": "ü", "404.html": "no"}
    )
    assert [ask(tmp_path, path).text for path in ("/", "/a", "/a.html", "/docs/", "/über")] == [
        "home",
        "a",
        "a",
        "docs",
        "ü",
    ]
    assert ask(tmp_path, "/docs?x=1").headers["location"] == "/docs/?x=1"
    assert ask(tmp_path, "//docs").headers["location"] == "/docs/"
    missing = ask(tmp_path, "/b")
    assert (missing.status_code, missing.text) == (404, "no")


def test_base_path(tmp_path):
    write(tmp_path, {"index.html": "home", "a.js": ""})
    assert ask(tmp_path, "/shop/", prefix="/shop").text == "home"
    assert [ask(tmp_path, path, prefix="/shop").headers["location"] for path in ("/", "/shop")] == ["/shop/"] * 2
    assert [ask(tmp_path, path, prefix="/shop").status_code for path in ("/a.js", "/shopa.js")] == [404, 404]


def test_types_and_compression(tmp_path):
    write(tmp_path, {"a.mjs": "run();" * 1000, "a.wasm": "", "a.woff2": "", "a.svg": ""})
    types = [
        ask(tmp_path, f"/a.{kind}").headers["content-type"].split(";")[0] for kind in ("mjs", "wasm", "woff2", "svg")
    ]
    assert types == ["text/javascript", "application/wasm", "font/woff2", "image/svg+xml"]
    script = ask(tmp_path, "/a.mjs")
    assert (script.headers["content-encoding"], script.text) == ("gzip", "run();" * 1000)


@pytest.mark.parametrize(
    ("files", "path", "accept", "status"),
    [
        ({"index.html": SHELL}, "/orders/7", "text/html", 200),
        ({"index.html": SHELL}, "/users/ada.lovelace", "text/html", 200),
        ({"index.html": SHELL, "offline.html": ""}, "/orders", "text/html", 200),
        ({"index.html": HOME}, "/orders", "text/html", 200),
        ({"index.html": HOME, "a.html": "", "200.html": SHELL}, "/orders", "text/html", 200),
        ({"index.html": SHELL}, "/api/orders", "*/*", 404),
        ({"index.html": SHELL}, "/app.js", "*/*", 404),
        ({"index.html": SHELL}, "/about.html", "text/html", 404),
        ({"index.html": HOME, "blog/index.html": ""}, "/about", "text/html", 404),
        ({"index.html": "<h1>Shop</h1>"}, "/about", "text/html", 404),
    ],
)
def test_fallback_is_for_the_routes_of_a_single_page_app(tmp_path, files, path, accept, status):
    assert ask(write(tmp_path, files), path, accept=accept).status_code == status


def test_site_that_becomes_a_single_page_app_keeps_its_pages(tmp_path):
    old = write(tmp_path / "old", {"index.html": HOME, "about.html": ""})
    assert ask(write(tmp_path / "new", {"index.html": SHELL}), "/about", other=old).status_code == 200


def test_story_that_the_index_lacks_is_not_found(tmp_path):
    write(tmp_path, {"iframe.html": "", "index.json": {"entries": {"button--big": {}}}})
    assert [ask(tmp_path, f"/iframe.html?id=button--{size}").status_code for size in ("big", "small")] == [200, 404]


@pytest.mark.parametrize(
    "path", ["/%2e%2e/private.txt", "/link.txt", "/.git/config", "/.env.local", "/a%00", f"/{'a' * 5000}"], ids=range(6)
)
def test_nothing_outside_the_site_is_served(tmp_path, path):
    write(tmp_path, {"private.txt": "", "site/.git/config": "", "site/.env.local": ""})
    (tmp_path / "site/link.txt").symlink_to("../private.txt")
    assert ask(tmp_path / "site", path).status_code == 404
