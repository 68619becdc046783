"""Compiling the interactions file, and matching its exports to pages."""

import asyncio
import os

import pytest
from capture.flows.played import write

from behaviordiff.capture.flows.packages import install_packages
from behaviordiff.capture.flows.script import check_script, compile_script, flow_of, unmatched_warnings
from behaviordiff.config.settings import Config, Page
from behaviordiff.model.failure import RunError

pytestmark = pytest.mark.slow


def check(folder, files, **settings):
    write(folder, files)
    return asyncio.run(check_script(Config(interactions="flows.ts", **settings), folder, dict(os.environ)))


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        ({"flows.ts": "import './parts/one';", "parts/one.ts": "\nlet = = __dirname;"}, {}, r"parts/one\.ts:2"),
        ({"flows.ts": "\n\nexport * from './gone';"}, {}, r"flows\.ts:3: Could not resolve"),
        ({"flows.ts": "export function logIn() {}"}, {"setup": "signIn"}, "exports no such function"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_before_the_build(tmp_path, files, settings, message):
    with pytest.raises(RunError, match=message):
        check(tmp_path, files, **settings)


def test_a_package_is_missed_only_after_the_install(tmp_path):
    script = check(tmp_path, {"flows.ts": "import fake from 'not-installed';\nexport const home = fake;"})
    with pytest.raises(RunError, match=r'flows\.ts:1: Could not resolve "not-installed"'):
        asyncio.run(compile_script(script, tmp_path / "out.mjs"))


def test_exports_match_pages_whatever_the_case_and_punctuation(tmp_path):
    pages = [Page(url="/", name="plant-shop"), Page(url="/b", name="blog/First post"), Page(url="/c", name="cart")]
    exports = ["plantShop", "blog_first_post", "CART", "cart", "signIn"]
    assert [flow_of(page, exports) for page in pages] == ["plantShop", "blog_first_post", "cart"]
    config = Config(interactions="flows.ts", setup="signIn")
    (warning,) = unmatched_warnings(check(tmp_path, {"flows.ts": ""}), config, pages, exports)
    assert warning.startswith("flows.ts exports CART, which matches no page")


def test_installed_packages_need_no_npm_and_missing_ones_say_so(tmp_path, monkeypatch):
    folder = install_packages()
    monkeypatch.setenv("PATH", str(tmp_path))
    assert install_packages() == folder
    monkeypatch.setenv("BEHAVIORDIFF_CACHE", str(tmp_path))
    with pytest.raises(RunError, match="Flows and functions need npm"):
        install_packages()
    assert not list((tmp_path / "helper").iterdir())
