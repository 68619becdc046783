import random
import string
from datetime import UTC, datetime, timedelta

import pytest

from behaviordiff.analysis.shards import join_shards
from behaviordiff.config.settings import Config
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.noise.hashes import is_built_file, same_but_for_hashes, same_files
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.run import Build, Run, Shard

START = datetime(2026, 3, 1, 14, 30, tzinfo=UTC)
NOISE = BuildNoise(("4f2a9c1d" * 5, "b7e03d55" * 5), ((START, timedelta(minutes=3)),))


@pytest.mark.parametrize(
    ("base", "pr"),
    [
        ("/static/js/main.3f2a1b9c.chunk.js", "/static/js/main.77d0e4aa.chunk.js"),
        ("/_next/static/chunks/app/page-0a1b2c3d4e5f6071.js", "/_next/static/chunks/app/page-ffee00112233aa44.js"),
        (
            "/_next/static/Xk3_pQ9zLm-2Rt8vYw1Ab/_buildManifest.js",
            "/_next/static/d9Fh-q0Lz7_uTTe4mNc5S/_buildManifest.js",
        ),
        ("/_app/immutable/chunks/Bq1x_9Zk.js", "/_app/immutable/chunks/C-7hGfTa.js"),
        ("/logo.svg?v=4.1.3", "/logo.svg?v=4.1.4"),
        ("/a.4fe9c2d1.png 1x, /b.99ab01cd.png 2x", "/a.0c1d2e3f.png 1x, /b.7f7e6d5c.png 2x"),
    ],
)
def test_made_up_names_are_the_same_as_files_and_differ_as_text(base, pr):
    assert same_files(base, pr) and not NOISE.same(base, pr)


def test_a_sides_own_commit_and_build_time_are_the_same_anywhere():
    assert NOISE.same("Built from 4f2a9c1", "Built from b7e03d5")
    assert NOISE.same("Built 2026-03-01T14:30:41.120Z", "Built 2026-03-01T14:31:02.993Z")
    assert not NOISE.same("Built from 4f2a9c1", "Built from 9c1e07a")


def test_a_name_with_a_digit_is_not_a_bundlers():
    assert is_built_file("/assets/index-B7x9Qk2p.js") and is_built_file("/main.3f2a1b9c.css")
    assert not any(map(is_built_file, ["/js/html2canvas.js", "/js/jquery.html2canvas.min.js", "/js/i18next.js"]))


@pytest.mark.parametrize(
    ("base", "pr"),
    [
        ("/api/v1/orders", "/api/v2/orders"),
        ("/orders/1001", "/orders/1002"),
        ("/terms-3f2a1b9c.pdf", "/terms-77d0e4aa.pdf"),
        ("/docs/iphone15pro.pdf", "/docs/galaxy24ultra.pdf"),
        ("/orders/0b1f6c1e-8d0a-4c56-9a43-2f5d7e9b1a01", "/orders/7c9e2d44-31b7-4f08-b6e2-90aa4c3d5f72"),
        ("scope:read:all", "scope:remove:all"),
        ("/img/summer-sale.png", "/img/winter-sale.png"),
        ("/img/hero-1080p.jpg", "/img/hero-2160p.jpg"),
        ("/img/photo-20260101.jpg", "/img/photo-20260102.jpg"),
        ("/js/jquery-3.5.1.js", "/js/jquery-3.6.0.js"),
        ("/assets/cart-B7x9Qk2p.js", "/assets/menu-Zp01Lm8x.js"),
        ("/products/blue-widget-sku-ab12cd", "/products/blue-widget-sku-ab12ce"),
        ("GB29NWBK60161331926819", "GB29NWBK60161331926818"),
        ("/lightgreen.png", "/darkyellow.png"),
        ("/items.json?version=1", "/items.json?version=2"),
        ("Code AB12CD34", "Code ZX98YW76"),
        ("Opens 09:00:00", "Opens 10:00:00"),
        ("/blog/ten-ways-to-bind-a-book-1", "/blog/ten-ways-to-bind-a-book-2"),
    ],
)
def test_meaningful_names_differ(base, pr):
    assert not NOISE.same(base, pr) and not same_files(base, pr)


@pytest.mark.parametrize(
    ("base", "pr"), [("col-md-4", "col-md-6"), ("text-2xl", "text-3xl"), ("_card_1x9fz_3", "_hero_k27qe_3")]
)
def test_meaningful_classes_differ(base, pr):
    assert not same_but_for_hashes(base, pr)


@pytest.mark.parametrize(
    ("pattern", "alphabet", "length"),
    [
        ("/assets/index-{}.js", string.ascii_letters + string.digits + "-_", 8),
        ("/main.{}.css", "0123456789abcdef", 8),
        ("/_next/static/chunks/{}.js", string.ascii_lowercase + string.digits + "-_", 13),
        ("/_next/static/{}/_ssgManifest.js", string.ascii_letters + string.digits + "-_", 21),
    ],
)
def test_nearly_all_random_hashes_are_recognised(pattern, alphabet, length):
    dice = random.Random(1)
    names = [pattern.format("".join(dice.choices(alphabet, k=length))) for _ in range(2000)]
    missed = [pair for pair in zip(names[::2], names[1::2], strict=True) if not same_files(*pair)]
    assert len(missed) <= 5, missed[:10]


def test_the_hours_between_a_shard_and_its_second_attempt_are_no_build_time(tmp_path):
    sides = {"base": Build(label=""), "pr": Build(label=""), "config": Config(), "tool_version": ""}
    runs = {
        tmp_path / str(index): Run(started=start, clock_start=start, shard=Shard(index=index, count=2), **sides)
        for index, start in ((1, START), (2, START + timedelta(hours=5)))
    }
    join_shards(runs, RunFolder(tmp_path))
    noise = BuildNoise.of(RunFolder(tmp_path).run())
    assert noise.same("Built 14:30:10", "Built 14:31:00") and noise.same("Built 19:30:10", "Built 19:31:00")
    assert not noise.same("Departs 15:30:00", "Departs 16:45:00")
