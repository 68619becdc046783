"""Whole runs of the command that get to a change through a worker, data, a picture or an earlier map."""

import json

import pytest
from command_line import behaviordiff
from shop import SMALL

pytestmark = pytest.mark.slow

HEAD = "<!doctype html><html lang=en><title>Shop</title><link rel=icon href=data:,>"
HEAD += "<h1>Seeds and bulbs for every garden</h1>"
SETTINGS = {"viewports": SMALL, "thirdParty": "block", "confirmationRuns": 2, "timing": False}
SETTINGS |= {"follow": {"proofTimeLimit": 0}}


@pytest.fixture(autouse=True)
def own_corpus(tmp_path, monkeypatch):
    monkeypatch.setenv("BEHAVIORDIFF_CACHE", str(tmp_path / "cache"))


def write(folder, files, **settings):
    """A pair of texts stands for the base's and the pull request's."""
    for index, side in enumerate(("base", "pr")):
        (folder / side).mkdir()
        for name, text in (files | {"behaviordiff.config.yml": json.dumps(SETTINGS | settings)}).items():
            (folder / side / name).write_text(text[index] if isinstance(text, tuple) else text)


def run(folder):
    done = behaviordiff("run", "--base", "base", "--pr", "pr", "--format", "json", cwd=folder)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def logs(folder):
    return [json.loads(file.read_text()) for file in folder.glob("behaviordiff-out/samples/*/exploration*.json")]


def test_lines_in_a_worker_count_and_a_page_that_runs_no_change_is_not_timed(tmp_path):
    start = 'const worker = new Worker("/sum.js"); worker.onmessage = (e) => { total.textContent = e.data };'
    worker = "onmessage = (event) => {{\n  postMessage(event.data + {});\n  if (!event.data) close({});\n}};"
    page = f"{HEAD}<button id=add>Add</button><p id=total></p><script src=/app.js></script>"
    files = {"index.html": page, "app.js": f"{start}\nadd.onclick = () => worker.postMessage(1);"}
    write(tmp_path, files | {"sum.js": (worker.format(1, 1), worker.format(2, 2))}, timing={}, follow={"timeLimit": 10})
    report = run(tmp_path)
    assert [finding["witness"]["steps"] for finding in report["findings"]] == [['Click button "Add"']]
    assert [(file["ran"], file["notRun"]) for file in report["coverage"]["files"]] == [([2], [3])]
    assert any("runs none of the changed code" in note["text"] for note in report["notes"])


def test_a_picture_that_only_a_step_shows_is_compared(tmp_path):
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle r="{}"/></svg>'
    page = f"""{HEAD}<button onclick="this.outerHTML = '<img alt=Pot src=/pot.svg>'">Show</button>"""
    explore = {"scenarioBudget": 1, "maxSteps": 1}
    write(
        tmp_path,
        {"index.html": page, "pot.svg": (picture.format(10), picture.format(30))},
        explore=explore,
        follow=False,
    )
    report = run(tmp_path)
    assert [finding["title"] for finding in report["findings"]] == [
        'Click button "Show": image "Pot": its pixels changed'
    ]
    assert report["coverage"]["shown"] == ["pot.svg"]


def test_what_works_only_once_is_confirmed_since_the_servers_data_is_put_back(tmp_path):
    server = """const fs = require("fs");
    let taken = false;
    require("http").createServer((request, response) => {{
      const text = request.method !== "POST" ? "" : taken || fs.existsSync("taken") ? "Gone" : "{}";
      if (text) {{ taken = true; fs.writeFileSync("taken", "") }}
      response.setHeader("content-type", "text/html");
      response.end(`{}<form method=post><button>Take</button></form><p>${{text}}`);
    }}).listen(process.env.PORT, "127.0.0.1");"""
    files = {"server.js": (server.format("Yours", HEAD), server.format("Ours", HEAD))}
    settings = {
        "commands": {"start": "node server.js"},
        "explore": {"scenarioBudget": 1, "maxSteps": 1},
        "follow": False,
    }
    write(tmp_path, files, **settings)
    (finding,) = run(tmp_path)["findings"]
    assert (finding["before"], finding["after"]) == ("Yours", "Ours")


def test_after_a_map_the_first_scenario_goes_straight_to_the_change(tmp_path):
    buttons = "".join(f"<button id={name}>{name.title()}</button>" for name in ("one", "two"))
    page = f"{HEAD}{buttons}<button id=deep hidden>Deep</button><p id=note></p><script src=/app.js></script>"
    script = "function price() {{\n  return {};\n}}\n"
    app = "two.onclick = () => { deep.hidden = false };\ndeep.onclick = () => { note.textContent = price() };"
    files = {"index.html": HEAD, "far.html": page + "<script src=/price.js></script>", "app.js": app}
    write(tmp_path, files | {"price.js": (script.format(9), script.format(90))})
    done = behaviordiff("map", "--app", "pr", "--minutes", "2", cwd=tmp_path)
    assert done.stdout.startswith("Found ways to"), done.stderr
    (finding,) = run(tmp_path)["findings"]
    assert finding["witness"]["steps"] == ['Click button "Two"', 'Click button "Deep"']
    (entry,) = (
        one
        for file in tmp_path.glob("cache/corpus/*")
        for one in json.loads(file.read_text())["entries"]
        if one["actions"] and "price.js" in one["functions"]
    )
    (log,) = logs(tmp_path)
    # It takes the entry's steps, less any detours, and no other.
    first = log["scenarios"][0]
    way, remembered = first[: first.index(entry["actions"][-1]) + 1], iter(entry["actions"])
    assert log["scouted"] == 0 and all(step in remembered for step in way)


def test_a_worker_that_only_fills_a_cache_is_left_out_of_scenarios(tmp_path):
    files = {f"{number}.txt": "x" for number in range(25)}
    worker = (
        f'oninstall = (e) => e.waitUntil(caches.open("a").then((cache) => cache.addAll({json.dumps(list(files))})))'
    )
    page = f'{HEAD}<button id=go>Go</button><script>navigator.serviceWorker.register("/sw.js")</script>'
    page += "<script src=/a.js></script>"
    script = "go.onclick = () => {{\n  go.textContent = {};\n}};"
    write(tmp_path, files | {"index.html": page, "sw.js": worker, "a.js": (script.format(1), script.format(2))})
    report = run(tmp_path)
    assert len(report["findings"]) == 1
    assert any("ran without it" in note["text"] for note in report["notes"])


def test_a_difference_behind_a_renamed_control_is_confirmed(tmp_path):
    page = HEAD + "<button id=add>{}</button><p id=count></p><script src=/app.js></script>"
    script = 'add.onclick = () => {{\n  count.textContent = "{} in the basket";\n}};'
    write(
        tmp_path,
        {"index.html": (page.format("Add"), page.format("Buy")), "app.js": (script.format(1), script.format(11))},
    )
    report = run(tmp_path)
    assert [one["witness"]["steps"] for one in report["findings"] if one["witness"]] == [['Click button "Add"']]
    assert not report["doubts"]


def test_a_new_route_of_a_single_page_app_is_a_new_page_and_its_request_is_made_to_fail(tmp_path):
    routes = 'const views = {{ "/": () => "<h1>Seeds and bulbs for every garden</h1>"{} }};\n'
    routes += "app.innerHTML = views[location.pathname]?.() ?? `<p>There is nothing at ${{location.pathname}}</p>`;"
    soil = """,\n"/soil": () => {
      fetch("/soil.json").then((answer) => answer.json()).then((soil) => app.append(soil.kinds.join()));
      return "<h1>All that there is to know of soil</h1>";
    }"""
    shell = "<!doctype html><html lang=en><title>Shop</title><link rel=icon href=data:,><main id=app></main>"
    files = {"index.html": f"{shell}<script src=/app.js></script>", "soil.json": '{"kinds": ["Peat"]}'}
    write(tmp_path, files | {"app.js": (routes.format(""), routes.format(soil))}, pages=["/", "/soil"])
    titles = [one["title"] for one in run(tmp_path)["findings"] if one["page"] == "soil"]
    assert "The page is new: on base it shows the page for unknown addresses" in titles
    assert len(titles) == 2
    assert any("GET /soil.json answers 500" in title and "TypeError" in title for title in titles), titles


@pytest.mark.parametrize("more", ["<button data-target=#menu {}>More</button>", "<div class=more>More"])
def test_the_first_steps_open_the_hidden_part_that_a_change_is_about(tmp_path, more):
    show = "onclick=document.querySelector(this.dataset.target).hidden=false"
    panels = "".join(f"<button data-target=#p{name} {show}>{name}</button><p id=p{name} hidden>" for name in "abcdefgh")
    hidden = f"<div id=menu hidden><button data-target=#tools {show}>Tools</button></div></div>"
    hidden += "<div id=tools hidden><button id=weigh>Weigh</button><p id=grams></p></div>"
    style = "<style>.more:hover #menu { display: block }</style>"
    page = f"{HEAD}{style}{panels}</p>{more.format(show)}{hidden}<script src=/app.js></script>"
    code = "weigh.onclick = () => {{\n  grams.textContent = {};\n}};"
    write(tmp_path, {"index.html": page, "app.js": (code.format(1), code.format(2))})
    assert run(tmp_path)["verdict"] == "changed"
    [log] = logs(tmp_path)
    assert [action["target"]["name"] for action in log["scenarios"][0][:3]] in (
        ["More", "Tools", "Weigh"],
        ["More Tools", "Tools", "Weigh"],
    )
