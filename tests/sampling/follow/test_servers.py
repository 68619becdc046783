"""Whole runs on an app whose server makes the pages."""

import json

import pytest
from command_line import behaviordiff, make_sides

pytestmark = pytest.mark.slow

APP = """from flask import Flask, request
app = Flask(__name__)
PRICES = {{"fern": 14}}
def page(body):
    return f"<!doctype html><html lang=en><title>Shop</title><link rel=icon href=data:,><main><h1>{{body}}</h1></main>"
@app.get("/")
def home():
    return page("Seeds and bulbs for every garden")
@app.get("/price")
def price():
    return page(f"A fern costs {{PRICES['{}']}}")
@app.get("/hours")
def hours():
    return page(f"We are open until {{CLOSING}}")
CLOSING = {}
"""


def test_a_new_500_names_its_line_and_a_constant_is_followed_to_the_page_that_shows_it(tmp_path):
    base, pr = ({"requirements.txt": "flask", "app.py": APP.format(*values)} for values in (("fern", 6), ("fig", 5)))
    words = make_sides(tmp_path, base, pr, commands={}, confirmationRuns=2)
    report = json.loads(behaviordiff(*words, "--format", "json", cwd=tmp_path).stdout)
    [broken] = [finding for finding in report["findings"] if finding["kind"] == "regression"]
    assert (broken["page"], broken["source"]["changedFile"], broken["source"]["line"]) == ("price", "app.py", 11)
    assert broken["details"][0] == "The server logged: KeyError: 'fig'"
    assert any("open until 5" in finding["title"] for finding in report["findings"])
