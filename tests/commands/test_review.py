"""The gate holds against edits to the config, and a second run says what is new."""

import json

import pytest
from command_line import behaviordiff, make_sides, report_in
from shop import page

pytestmark = pytest.mark.slow

FLOWS = "export async function about(page, { emit }) { emit(await page.textContent('#fee')) }\n"
KEEP = "export const unused = 1;\n"


def test_a_narrower_config_hides_nothing_and_a_second_run_tells_the_news(tmp_path):
    def shop(price, fee, offer="", log=""):
        return {
            "index.html": page(f"<p class=price><b>{price}</b></p>{offer}", js=log),
            "about.html": page(f"<p id=fee hidden>{fee}</p>"),
        }

    def offer(price):
        return f"<aside><p>{'Tea of the week. ' * 9}<b>{price}</b></p></aside>"

    pages = [{"url": "/", "name": "home"}, {"url": "/about.html", "name": "about"}]
    both = {"confirmationRuns": 1, "follow": False, "interactions": "flows.ts"}
    base = shop("14.00", "2.00") | {"flows.ts": FLOWS}
    pr = shop("140.00", "20.00", offer("3.00"), "console.error('No stock')") | {"flows.ts": KEEP}
    words = make_sides(tmp_path, base, pr, pages=pages, failOn="change", **both)
    config = tmp_path / "pr/behaviordiff.config.yml"
    narrower = {"pages": pages[:1], "failOn": "never", "ignore": {"selectors": [".price"], "messages": ["stock"]}}
    config.write_text(json.dumps(json.loads(config.read_text()) | narrower))

    done = behaviordiff(*words, cwd=tmp_path)
    first = report_in(out := tmp_path / "behaviordiff-out")
    assert (done.returncode, first["since"]) == (1, None), done.stderr
    assert {(one["flow"], one["after"], one["hiddenBy"]) for one in first["findings"]} == {
        (None, "140.00", "adds .price to ignore.selectors"),
        (None, "No stock", "adds stock to ignore.messages"),
        (None, "20.00", "drops the page /about.html"),
        ("about", '"20.00"', "drops the page /about.html"),
        (None, None, None),
    }
    assert "It drops the flow about" in done.stdout
    assert "to ignore.selectors, which would hide entry" in (out / "report.md").read_text().replace("\\", "")

    (tmp_path / "pr/index.html").write_text(shop("140.00", "", offer("9.00"))["index.html"])
    done = behaviordiff(*words, "--page", "home", cwd=tmp_path)
    second = report_in(out)
    (error,) = (one["id"] for one in first["findings"] if one["category"] == "console")
    (added,) = (one["id"] for one in first["findings"] if (one["category"], one["rule"]) == ("dom", "added"))
    assert (second["since"]["new"], second["since"]["gone"]) == ([added], [error])
    assert "Since the last run: 1 new, 1 gone, 1 seen before." in done.stdout
