"""Discovery takes both sides' pages, stays on their servers, and says what it left out."""

import asyncio
import gzip
import json

import pytest

from behaviordiff.config.settings import Config
from behaviordiff.model.failure import RunError
from behaviordiff.model.run import Server
from behaviordiff.runner.discovery.pages import find_pages


@pytest.fixture
def find(host):
    def find(base, pr=None, prefix="", **settings):
        servers = {
            side: Server(side, "http://localhost:3000", host(routes).server_address, prefix)
            for side, routes in (("base", base), ("pr", base if pr is None else pr))
        }
        pages, warnings = asyncio.run(find_pages(Config(**settings), servers))
        return Config(pages=pages).pages, warnings

    return find


def sitemap(*paths, entry="url"):
    entries = "".join(f"<{entry}><loc> https://shop.example{path} </loc></{entry}>" for path in paths)
    return f'<?xml version="1.0"?><set xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</set>'


def links(*targets):
    return "".join(f'<a href="{target}">link</a>' for target in targets)


def stories(*ids):
    entries = {id: {"id": id, "type": "story", "title": "Button", "name": id.partition("--")[2]} for id in ids}
    return {"/index.json": json.dumps({"v": 5, "entries": entries | {"docs": {"id": "docs", "type": "docs"}}})}


def urls(pages):
    return [page.url for page in pages]


def test_no_discovery(find):
    assert find({"/index.json": "[1]"}) == (Config().pages, [])
    assert urls(find(stories("button--big"), pages=["/a"])[0]) == ["/a"]


def test_sitemaps_of_both_sides_join_the_listed_pages(find):
    base = {"/sitemap.xml": sitemap("/", "/old", "/cart/", "/terms.pdf")}
    pr = {"/sitemap.xml": sitemap("", "/new", "/cart", "/über")}
    pages, warnings = find(base, pr, discover="sitemap", pages=[{"url": "/cart", "name": "new"}])
    named = {page.name: page.url for page in pages}
    assert named == {"new": "/cart", "home": "/", "über": "/%C3%BCber", "new (2)": "/new", "old": "/old"}
    assert warnings == []


def test_sitemap_index_from_robots_under_a_base_path(find):
    routes = {
        "/docs/robots.txt": "Sitemap: https://shop.example/docs/all.xml",
        "/docs/all.xml": sitemap("/docs/a.xml.gz", "/docs/all.xml", "/docs/absent.xml", entry="sitemap"),
        "/docs/a.xml.gz": gzip.compress(sitemap("/docs/intro").encode()),
    }
    pages, warnings = find(routes, prefix="/docs", discover="sitemap")
    assert urls(pages) == ["/intro"]
    assert "could not read all" in warnings[0]


def test_few_of_each_pattern_but_the_new_page_too(find):
    paths = [
        "/",
        "/docs/a",
        "/docs/b",
        "/docs/c",
        *(f"/item/{n}" for n in range(5)),
        *(f"/blog/p{n}" for n in range(30)),
    ]
    base, pr = {"/sitemap.xml": sitemap(*paths)}, {"/sitemap.xml": sitemap(*paths, "/blog/zebra")}
    pages, (warning,) = find(base, pr, discover={"samples": 1})
    assert urls(pages) == ["/", "/blog/p0", "/blog/zebra", "/docs/a", "/docs/b", "/docs/c", "/item/0"]
    assert "left out 33: 29 of /blog/*, 4 of /item/*." in warning


def test_include_exclude_and_limit(find):
    routes = {"/sitemap.xml": sitemap("/", "/docs/a", "/docs/b", "/docs/[c]/", "/docs/d")}
    pages, (warning,) = find(routes, discover={"include": ["/docs/*"], "exclude": ["docs/[c]"], "limit": 2})
    assert urls(pages) == ["/docs/a", "/docs/b"]
    assert "left out 1" in warning


def test_nothing_found_is_an_error_and_one_side_alone_a_warning(find):
    with pytest.raises(RunError, match="Neither side has a sitemap"):
        find({"/sitemap.xml": "<!doctype html><div>"}, discover="sitemap")
    with pytest.raises(RunError, match="No page"):
        find({"/sitemap.xml": sitemap("/a")}, discover={"include": ["/b"]})
    assert "base side has no sitemap" in find({}, {"/sitemap.xml": sitemap("/a")}, discover="sitemap")[1][0]


def test_links_are_followed_within_the_side(find, host):
    stranger = host({"/": ""})
    outside = f"http://127.0.0.1:{stranger.server_port}/"
    base = {
        "/": links("docs", "/gone?x=1#y", "/broken", "/away", outside, "mailto:a@b", "/a.pdf", "/logout", "http://["),
        "/docs": ("http://localhost:3000/docs/",),
        "/docs/": links("intro", "../index.html", "/catalog-offers.html"),
        "/catalog-offers.html": "",
        "/index.html": "",
        "/docs/intro": "",
        "/away": (outside,),
        "/a.pdf": "",
        "/logout": "",
    }
    pages, warnings = find(base | {"/gone": ""}, base, discover="links")
    assert (urls(pages), warnings, stranger.asked) == (
        ["/", "/catalog-offers.html", "/docs/", "/docs/intro", "/gone"],
        [],
        [],
    )


def test_endless_links_are_cut(find, monkeypatch):
    monkeypatch.setattr("behaviordiff.runner.discovery.pages.MIN_LINK_BUDGET", 20)
    calendar = {f"/day/{n}": links(f"/day/{n + 1}") for n in range(1000)}
    pages, warnings = find(calendar | {"/": links("/day/0")}, discover={"source": "links", "limit": 5})
    assert len(pages) == 4
    assert "could not read all of the base side's links" in warnings[0]


@pytest.mark.parametrize("settings", [{}, {"discover": "storybook"}])
def test_each_story_of_either_side_is_a_cropped_page(find, settings):
    pages, _ = find(stories("button--big", "button--old"), stories("button--big", "button--new"), **settings)
    assert [page.name for page in pages] == ["Button/big", "Button/old", "Button/new"]
    assert (pages[0].url, pages[0].selector) == ("/iframe.html?id=button--big&viewMode=story", "#storybook-root")
