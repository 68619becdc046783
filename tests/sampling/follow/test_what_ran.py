"""Code that V8 counts, or a page loads, without its having run, each beside a twin that did run.

A changed line ends in `yes` if it ran, and in `no` if it did not.
"""

import json
import re
import subprocess
import time

import pytest
from command_line import behaviordiff, report_in
from sampling.follow.test_follower import follow, lines, write_sides
from shop import SMALL, page

from behaviordiff.capture.coverage import profiler
from behaviordiff.capture.flows.packages import install_packages

pytestmark = pytest.mark.slow

THROWS = """const keep = (value) => (globalThis.kept = value);
function offer(text) {
  keep(«1|2»); // yes
  const found = JSON.parse(text);
  keep(found * «3|4»); // no
}
function outer() {
  offer(keep("{"));
  keep(«5|6»); // no
}
function sometimes(text) {
  keep(JSON.parse(text));
  keep(«7|8»); // yes
}
function tried() {
  try {
    try {
      outer();
      keep(«9|10»); // no
    } finally {
      keep(«11|12»); // yes
    }
  } catch {
    keep(«13|14»); // yes
  }
}
async function later() {
  keep(JSON.parse(keep("{")));
  keep(«15|16»); // no
}
function survives() {
  tried();
  later().catch(keep);
  new Promise((done, fail) => {
    fail(1);
    keep(«17|18»); // yes
  }).catch(keep);
  Promise.reject(1).catch(keep);
  keep(«19|20»); // yes
}
"""
DEFAULTS = """function fee(
  count = «1|2», // no
  each = «4|40», // yes
) {
  return keep(count * each);
}
const label = ({
  size = «"s"|"m"», // yes
  tone = «"dark"|"light"», // no
}) => keep(size + tone);
function pick(options) {
  const {
    items = «[1]|[]», // yes
    most = «5|50», // no
    tags = «[1]|[]», // no
  } = options;
  return keep([items, most, tags]);
}
"""
TABLES = """const fees = {
  GB: «4|2 + 2», // yes
  NO: «12|120», // no
  abroad: [
    { price: «1|2» }, // no
    { price: «3|4» }, // yes
  ],
};
const steps = [1, «2, |»3]; // yes
const sizes = { s: 1, «m: 2, |»l: 3 }; // no
const printed = { level: «2|1 + 1», tags: [«3|1 + 2»] }; // no
const sealed = { count: «0|1 - 1», other: 1 }; // no
Object.seal(sealed);
function local(key) {
  const words = {
    a: «1|2», // yes
    b: «3|4», // no
  };
  return keep(words[key]);
}
"""
CODE = f"""{THROWS}{DEFAULTS}{TABLES}function all() {{
  survives();
  for (const text of ["{{", "1"]) try {{ sometimes(text); }} catch {{}}
  keep([fee(2), label(keep({{ tone: "x" }})), pick(keep({{ most: 50, tags: [] }}))]);
  keep([fees[keep("GB")], fees[keep("abroad")][keep(1)].price, local(keep("a"))]);
  keep([steps.map(keep), sizes[keep("l")]]);
  keep({{ passed: «1|2» }}); // yes
  console.warn(printed, (sealed.count = 1));
  return 0;
}}
globalThis.others = [fee, label, pick, local, fees];
"""


def marked(text):
    numbered = list(enumerate(text.split("\n"), 1))
    return tuple([at for at, line in numbered if re.search(rf"\b{word}\W*$", line)] for word in ("yes", "no"))


def test_scripts_as_they_are_inline_and_minified(tmp_path):
    def build(folder):
        words = ["main.js", "--bundle", "--minify", "--sourcemap", f"--outfile={tmp_path}/min.js"]
        subprocess.run([install_packages() / "node_modules/.bin/esbuild", *words], cwd=folder / "src", check=True)
        text = (tmp_path / "min.js.map").read_text().replace(f'"{folder.name}/', '"')
        # The page has to wait for the probes of a script that comes late, however long they take.
        return {"/min.js": (tmp_path / "min.js").read_text(), "/min.js.map": lambda hits: time.sleep(3.5) or text}

    inline = f"<script>{{\n{CODE}all();\n}}</script>"
    late = '<script>onload = () => import("/min.js")</script>'
    files = {
        "index.html": page(f'<script type="module" src="/app.js"></script>{inline}{late}'),
        "app.js": f"{CODE}all( );",
        "src/main.js": f'{CODE}all();\ndocument.body.append("Ready");',
    }
    report = follow(tmp_path, files, build=build, follow=False)
    assert lines(report) == {path: marked(text) for path, text in files.items()}
    assert (report.findings, report.unstable) == ([], [])
    assert not [note for note in report.notes if "Never settled" in note.text]
    advice = report.coverage.files[0].advice
    assert ["exception was thrown" in advice, "default value" in advice, "this entry" in advice] == [True] * 3


def test_a_node_server(tmp_path):
    server = f"""{CODE}require("node:http").createServer((request, response) => {{
  response.setHeader("content-type", "text/html");
  response.end(`<title>Shop</title><link rel=icon href=data:,><p>${{all()}}</p>`);
}}).listen(process.env.PORT);"""
    config = {"viewports": SMALL, "commands": {"start": "node server.js"}, "follow": False, "timing": False}
    write_sides(tmp_path, {"server.js": server, "behaviordiff.config.yml": json.dumps(config)})
    behaviordiff("run", "--base", "base", "--pr", "pr", "--out", "out", cwd=tmp_path)
    (file,) = report_in(tmp_path / "out")["coverage"]["files"]
    assert (file["ran"], file["notRun"]) == marked(server)


def test_called_functions(tmp_path):
    module = f"{CODE}export function run(): number {{\n  return all();\n}}"
    write_sides(tmp_path, {"index.ts": module, "package.json": '{"name": "fees", "main": "index.ts"}'})
    behaviordiff("functions", "--base", "base", "--pr", "pr", "--out", "out", cwd=tmp_path)
    report = report_in(tmp_path / "out")
    (file,) = report["coverage"]["files"]
    assert (file["ran"], file["notRun"], report["findings"]) == (*marked(module), [])


STYLES = """main { container-type: inline-size }
@container (max-width: 20px) { h1 { top: «1|2»px } } /* no */
@container (min-width: 20px) { h1 { left: «1|2»px } } /* yes */
@supports (display: nonsense) { h1 { right: «1|2»px } } /* no */
@supports (display: grid) { h1 { bottom: «1|2»px } } /* yes */
@scope (footer) { h1 { order: «1|2» } } /* no */
@scope (main) { h1 { z-index: «1|2» } } /* yes */
@keyframes unused { to { order: «1|2» } } /* no */
@keyframes used { to { order: «1|2» } } /* yes */
h1 { padding: «1px|1px 2px»; padding-top: 0 } /* yes */
h1 { animation: used 0s; margin: 0 }
h1 { color: «#f00|red»; «outline: 0|» } /* yes */"""


def picture(width):
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><rect id="{width}"/></svg>'


def test_rules_pictures_and_templates(tmp_path):
    body = """<main><h1>Plants</h1></main><p>Monday - Saturday</p><p>Grown&#32;by Ada</p><p>Stock&#58; 3</p>
        <img src="/shown.svg" alt="A"><p style="background: url(/behind.svg)">Text</p>
        <details><summary>Guide</summary><img src="/closed.svg" alt="B"></details>
        <div style="height: 0; overflow: hidden"><img src="/folded.svg" alt="C"></div>"""
    head = '<link rel="stylesheet" href="/a.css"><style>p { font-size: 16px }</style>'
    home = page(f'{body}<p id="«a|b»">Price</p>', head=head)
    checked = {
        "a.css": STYLES,
        "copy.css": "h1 { color: «blue|red» } /* no */",
        "other.scss": "p { font-size: «18|2»px } /* no */",
        "removed.css": "h1 { «top: 0;|» width: 1px } /* no */",
        "templates/bare.njk": "<p>{{ a }} - {{ «b|c» }}</p> {# no #}",
        "templates/card.njk": "<p>Grown by {{ «a|b» }}</p> {# yes #}\n{% if a %}{{ «b|c» }}{% endif %} {# no #}\n"
        "{% if a %}Stock: {% if b %}!{% endif %}{{ «b|c» }}{% endif %} {# yes #}",
    }
    pictures = {f"{name}.svg": picture("«a|b»") for name in ("shown", "behind", "closed", "folded")}
    report = follow(tmp_path, {"index.html": home, "later.html": home} | checked | pictures, follow=False)
    found = lines(report)
    assert [bool(found.pop(name)[0]) for name in ("index.html", "later.html")] == [True, False]
    assert found == {path: marked(text) for path, text in checked.items()}
    unshown = {file.path: "A page requested it" in file.reason for file in report.coverage.not_measured}
    assert unshown == {"closed.svg": True, "folded.svg": True}
    advice = {file.path: file.advice for file in report.coverage.files}
    assert "@container" in advice["a.css"] and "too little text" in advice["templates/bare.njk"]


def test_counting_is_given_up_beside_a_huge_script_and_the_report_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(profiler, "HUGE_SCRIPT", 5000)
    monkeypatch.setattr(profiler, "MAX_FUNCTIONS", 400)
    huge = '<script src="/huge.js"></script>'
    files = {
        "index.html": page(f'<a href="/next.html">Next</a>{huge}<script src="/first.js"></script>'),
        "next.html": page(f'{huge}<script src="/second.js"></script>'),
        "huge.js": "".join(f"function f{number}(){{}}" for number in range(500)),
        "first.js": "String(«1|2»);",
        "second.js": "String(«3|4»);",
    }
    report = follow(tmp_path, files, follow={"timeLimit": 5})
    assert lines(report) == {"first.js": ([1], []), "second.js": ([], [1])}
    assert "huge.js is so large" in report.coverage.files[1].advice
