"""Apps that Node does not serve: how they are recognised, served and measured, and what happens to their data."""

import asyncio
import os
import sqlite3
from contextlib import closing

import pytest
from runner.projects import CONFIG, sides

from behaviordiff.model.failure import RunError
from behaviordiff.runner.checkout.changes import track_changes
from behaviordiff.runner.serving.health import connect
from behaviordiff.runner.serving.servers import serve
from behaviordiff.runner.stacks.table import detect_stack
from behaviordiff.runner.toolchains.conda import Tool, provide

FLASK = "from flask import Flask\napp = Flask(__name__)\n"
VITE = {"scripts": {"build": "vite build"}}
GO_MOD = "module example.com/shop\n\ngo 1.22\n"
MANAGE = 'import os\nos.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")\n'


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def own_cache(cache, monkeypatch):
    """One for all these tests, so that a toolchain is fetched once."""
    monkeypatch.setenv("BEHAVIORDIFF_CACHE", str(cache))


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("Django", {"manage.py": MANAGE, "package.json": VITE}),
        ("NodeStack", {"manage.py": MANAGE, CONFIG: {"commands": {"start": "./serve"}}}),
        (
            "Flask",
            {"requirements.txt": "Flask==3.0", "shop/__init__.py": "def create_app():\n    return Flask(__name__)"},
        ),
        ("NodeStack", {"pyproject.toml": 'dependencies = ["flask"]', "examples/app.py": FLASK}),
        ("FastApi", {"requirements.txt": "fastapi", "app/main.py": "api = FastAPI()"}),
        (
            "Split",
            {"api/requirements.txt": "flask", "api/app.py": FLASK, "web/package.json": {"scripts": {"build": ""}}},
        ),
        ("Flask", {"Pipfile": '[packages]\nflask = "*"', "app.py": FLASK}),
        ("NodeStack", {"pyproject.toml": '[project.optional-dependencies]\nweb = ["flask"]', "shop/app.py": FLASK}),
        ("NodeStack", {"setup.py": "flask", "shop/dashboard.py": FLASK}),
        ("NodeStack", {"setup.py": "", "manage.py": MANAGE.replace("shop.", "tests.")}),
        (
            "NodeStack",
            {"requirements.txt": "flask", "api/index.py": FLASK, "index.html": "", "package.json": VITE},
        ),
        ("NodeStack", {"index.html": "", "hugo.png": ""}),
        ("MkDocs", {"mkdocs.yml": ""}),
        ("NodeStack", {"mkdocs.yml": "", "shop/__init__.py": ""}),
        ("Sphinx", {"source/conf.py": "", "source/index.rst": ""}),
        ("Hugo", {"config.toml": "", "content/a.md": "", "themes/plain/theme.toml": ""}),
        ("Jekyll", {"_config.yml": "", "_posts/a.md": ""}),
        ("Rails", {"config/application.rb": "class Application < Rails::Application"}),
        ("Sinatra", {"Gemfile": "gem 'sinatra'", "config.ru": ""}),
        ("Laravel", {"artisan": "", "bootstrap/app.php": "", "public/index.php": ""}),
        ("Php", {"public/index.php": ""}),
        ("Go", {"go.mod": GO_MOD, "cmd/shop/main.go": "package main\nfunc main() { http.ListenAndServe() }"}),
        ("NodeStack", {"go.mod": GO_MOD, "sum.go": "package sum"}),
    ],
)
def test_a_project_is_recognised(tmp_path, name, files):
    assert detect_stack(sides(tmp_path, files).pr).__name__ == name


def visit(tmp_path, both, changed, work):
    """Serves both sides of a pull request that turns each `OLD` of the changed files into `NEW`, and awaits `work`."""
    base = {name: text.replace("NEW", "OLD") for name, text in changed.items()}
    checkouts = sides(tmp_path, both, base, changed)
    tracker = track_changes(checkouts)

    async def run():
        serving = serve(checkouts, tmp_path / "logs", lambda line: None, measure=True, changed=tracker.files)
        async with serving as running, connect(running.servers["pr"]) as client:

            async def get(path):
                """Returns the answer, and the text of the changed lines that it ran."""
                answer, [marks] = await client.get(path), running.pr_stack.server_lines()
                ranges = (await marks.take(tracker)).lines
                lines = [(one.path, line) for one in ranges for line in range(one.first, one.last + 1)]
                return answer.text, sorted(changed[path].splitlines()[line - 1].strip() for path, line in lines)

            client.headers["cookie"] = "; ".join(f"{name}={value}" for name, value in running.pr_stack.cookies.items())
            await get("/favicon.ico")
            await asyncio.sleep(0.05)
            return await work(get, running)

    return asyncio.run(run())


async def get_home(get, running):
    return await get("/")


@pytest.mark.slow
def test_php_counts_each_statement_though_they_share_lines_or_lack_braces(tmp_path):
    source = """<?php
declare(strict_types=1);
namespace Shop;
function price(bool $trade): string {
    if ($trade) return "NEW trade";
    elseif ("NEW" === "") { return "never"; }
    else
        return "NEW price";
}
?>
<p><?= "NEW " . price(false) ?></p>
<?php if (true): ?>
<?php elseif ("NEW" > 5): ?>
<?php endif;
for ($i = 0; $i < 0; $i++): price(true);
    price("NEW");
endfor;
$unused = fn () => "NEW unused";
$used = fn () => "NEW used";
if (!$used()) echo 1; else if ("NEW asked" === "") echo 2;
match ($i) { 0 => 0,
    1 => "NEW arm" };
"""
    text, ran = visit(tmp_path, {}, {"index.php": source}, get_home)
    assert text.strip() == "<p>NEW NEW price</p>"
    assert ran == [
        '$used = fn () => "NEW used";',
        '<p><?= "NEW " . price(false) ?></p>',
        'elseif ("NEW" === "") { return "never"; }',
        'if (!$used()) echo 1; else if ("NEW asked" === "") echo 2;',
        'return "NEW price";',
    ]


@pytest.mark.slow
def test_go_counts_the_statements_that_ran_and_lists_its_routes(tmp_path):
    source = """package main

import ("fmt"; "net/http"; "os")

func main() {
	http.HandleFunc("GET /plants/{id}", func(w http.ResponseWriter, r *http.Request) {
		switch r.PathValue("id") {
		case "1":
			fmt.Fprint(w, "NEW fern")
		default:
			fmt.Fprint(w, "NEW other")
		}
	})
	http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil)
}
"""

    async def work(get, running):
        return [await get(route) for route in running.pr_stack.routes]

    generator = '//go:build ignore\n\npackage gen\n\nfunc main() { print("NEW") }\n'
    assert visit(tmp_path, {"go.mod": GO_MOD}, {"main.go": source, "gen.go": generator}, work) == [
        ("NEW fern", ['fmt.Fprint(w, "NEW fern")'])
    ]


@pytest.mark.slow
def test_flask_counts_lines_of_views_and_templates_and_has_records_and_a_session(tmp_path):
    app = """from flask import Flask, render_template
from flask_login import LoginManager, UserMixin, current_user
from flask_sqlalchemy import SQLAlchemy
app = Flask(__name__)
app.config.update(SECRET_KEY="for-tests", SQLALCHEMY_DATABASE_URI="sqlite:///shop.db")
db = SQLAlchemy(app)
class User(UserMixin, db.Model):
    id = db.Column(db.Integer, primary_key=True)
    username = db.Column(db.String(20))
LoginManager(app).user_loader(lambda id: db.session.get(User, int(id)))
@app.get("/")
def home():
    if current_user.is_anonymous: return "NEW stranger"
    word = "NEW"
    return render_template("home.html", word=word)
"""
    template = "{% if word %}\n{{ 'NEW' }} {{ current_user.username }}\n{% else %}\n{{ 'NEW' }} nothing\n{% endif %}"
    both = {"requirements.txt": "flask\nflask-login\nflask-sqlalchemy"}
    text, ran = visit(tmp_path, both, {"app.py": app, "templates/home.html": template}, get_home)
    assert text.strip() == "NEW maple"
    assert ran == ['word = "NEW"', "{{ 'NEW' }} {{ current_user.username }}"]


def django_project(database, packages=""):
    settings = f"""import os
SECRET_KEY, ROOT_URLCONF, ALLOWED_HOSTS = "for-tests", "shop.urls", ["shop.example.com"]
INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.sessions", "shop"]
MIDDLEWARE = ["django.contrib.sessions.middleware.SessionMiddleware"]
MIDDLEWARE += ["django.contrib.auth.middleware.AuthenticationMiddleware"]
TEMPLATES = [{{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}}]
DATABASES = {{"default": {database}}}
"""
    models = "from django.db import models\nclass Plant(models.Model):\n    name = models.CharField(max_length=20)"
    urls = """from django.shortcuts import render
from django.urls import path
from shop.models import Plant
def sell(request, pk):
    Plant.objects.first().delete()
    return render(request, "sold.html", {"left": Plant.objects.count(), "user": request.user})
urlpatterns = [path("plants/<int:pk>/", sell)]
"""
    files = {"shop/settings.py": settings, "shop/models.py": models, "shop/urls.py": urls, "shop/__init__.py": ""}
    return files | {"manage.py": MANAGE, "requirements.txt": f"django>=5,<6\n{packages}"}


SOLD = {"shop/templates/sold.html": "{% if left %}\nNEW {{ left }} {{ user }}\n{% else %}\nNEW none\n{% endif %}"}
SQLITE = '{"ENGINE": "django.db.backends.sqlite3", "NAME": "%s"}'
POSTGRES = '__import__("dj_database_url").parse(os.environ["DATABASE_URL"])'


@pytest.mark.slow
@pytest.mark.parametrize(
    "project", [django_project(SQLITE % "shop.db"), django_project(POSTGRES, "dj-database-url\npsycopg[binary]")]
)
def test_django_gets_a_database_of_its_own_that_is_put_back(tmp_path, monkeypatch, project):
    monkeypatch.setenv("DATABASE_URL", "postgresql://someone@db.example.com/live")

    async def work(get, running):
        [route] = running.pr_stack.routes
        answers = [await get(route), await get(route)]
        await running.reset()
        return [*answers, await get(route)]

    answers = visit(tmp_path, project, SOLD, work)
    assert [text.strip() for text, _ in answers] == ["NEW 11 maple", "NEW 10 maple", "NEW 11 maple"]
    assert answers[0][1] == ["NEW {{ left }} {{ user }}"]


WRITES_AS_IMPORTED = """import fastapi, sqlalchemy
app = fastapi.FastAPI()
with sqlalchemy.create_engine("sqlite:///%s").begin() as connection:
    connection.exec_driver_sql("create table plants (id)")
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "make_project",
    [
        lambda file: django_project(SQLITE % file),
        lambda file: django_project(SQLITE % f"file:{file}?mode=rwc"),
        lambda file: {"Pipfile": '[packages]\nfastapi = "*"\nsqlalchemy = "*"', "main.py": WRITES_AS_IMPORTED % file},
    ],
)
def test_a_database_that_the_run_did_not_make_is_not_touched(tmp_path, make_project):
    with closing(sqlite3.connect(file := tmp_path / "live.db")) as live:
        live.execute("create table orders (id)")
    before = file.read_bytes()
    with pytest.raises(RunError, match="a database that the run did not make"):
        visit(tmp_path, make_project(file), SOLD, get_home)
    assert file.read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("middleware", ["", "whitenoise.middleware.WhiteNoiseMiddleware"])
def test_django_serves_its_static_files_and_collects_none_outside_its_copy(tmp_path, middleware):
    project = django_project(SQLITE % "shop.db")
    project["shop/settings.py"] += f"""INSTALLED_APPS += ["django.contrib.staticfiles"]
MIDDLEWARE += "{middleware}".split()
STATIC_URL, STATIC_ROOT = "/static/", "{tmp_path / "live"}"
"""
    poetry = '[build-system]\n[tool.poetry]\npackage-mode = false\ndependencies = {django = "*", whitenoise = "*"}'
    project |= {"shop/static/shop.css": "p {}", "requirements.txt": "", "pyproject.toml": poetry}

    async def work(get, running):
        return (await get("/static/shop.css"))[0]

    assert visit(tmp_path, project, SOLD, work) == "p {}"
    assert not (tmp_path / "live").exists()


@pytest.mark.slow
def test_ruby_counts_lines_of_a_server_that_the_config_starts(tmp_path):
    source = """require "socket"
def answer(line)
  return "NEW icon" if line.include?("nothing")
  "NEW page"
end
server = TCPServer.new("127.0.0.1", ENV["PORT"])
loop do
  client = server.accept
  body = answer(client.readpartial(9999)) rescue next
  client.write("HTTP/1.1 200 OK\\r\\nConnection: close\\r\\n\\r\\n#{body}")
  client.close
end
"""
    folder = provide(Tool("ruby", "ruby"), os.environ["PATH"], "pr", print)
    config = {"commands": {"start": f"{folder / 'ruby' if folder else 'ruby'} server.rb"}}
    assert visit(tmp_path, {CONFIG: config}, {"server.rb": source}, get_home) == ("NEW page", ['"NEW page"'])


@pytest.mark.slow
def test_a_frontend_gets_its_data_from_the_api_beside_it(tmp_path):
    build = "mkdir dist && echo Plants > dist/index.html"
    both = {"frontend/package.json": {"scripts": {"build": build}}, "backend/requirements.txt": "fastapi"}
    api = 'from fastapi import FastAPI\napp = FastAPI()\n@app.get("/api/plants")\ndef plants():\n    return ["NEW"]\n'

    async def work(get, running):
        return await get("/"), await get("/api/plants")

    assert visit(tmp_path, both, {"backend/main.py": api}, work) == (("Plants\n", []), ('["NEW"]', ['return ["NEW"]']))
