"""Which pages the source suggests, and which of them a changed file leads to."""

import pytest

from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.files import read_changes
from behaviordiff.changes.hints.routes import paths_in_source, relevance, route_of, routes_declared_at
from behaviordiff.changes.project import Project


def project(files, packages='"next" "@sveltejs/kit" "@remix-run/react"'):
    files = files | {"web/package.json": packages}
    return Project(list(files), files.__getitem__, "web")


@pytest.mark.parametrize(
    ("path", "route"),
    [
        ("web/app/(shop)/cart/page.tsx", "/cart"),
        ("web/src/app/page.tsx", "/"),
        ("web/app/blog/[slug]/page.tsx", "/blog/*"),
        ("web/app/blog/layout.tsx", "/blog/**"),
        ("web/src/routes/users/[id]/+page.svelte", "/users/*"),
        ("web/src/routes/_auth/tasks/index.tsx", "/tasks"),
        ("web/app/routes/posts.$id.tsx", "/posts/*"),
        ("web/pages/about.vue", "/about"),
        ("web/pages/api/cart.ts", None),
        ("web/public/care/index.html", "/care/"),
        ("web/src/cart.ts", None),
        ("other/pages/about.tsx", None),
    ],
)
def test_the_route_of_a_file(path, route):
    assert route_of(path, project({})) == route


def test_a_folder_named_routes_is_no_router():
    assert route_of("web/src/routes/landing.tsx", project({}, '"react-router"')) is None


def test_a_hash_router_gets_its_paths_after_the_hash():
    assert paths_in_source(project({"web/router.js": "createWebHashHistory(); [{ path: '/a' }]"})) == [
        "/#/a",
        "/#/not-found",
    ]


def test_routers_and_links_name_paths_and_requests_do_not():
    source = (
        """[{ path: "/orders" }, { path: "/orders/:id" }]; <Link to="/help" />; fetch("/users"); api.get("/cart")"""
    )
    assert paths_in_source(project({"web/src/router.tsx": source})) == ["/orders", "/help", "/not-found"]


def test_a_changed_entry_of_a_router_names_its_page():
    old, new = (f'const routes = [{{ path: "/a" }}, {{ meta: {{ title: "{name}" }}, path: "/b" }}];' for name in "XY")
    (file,) = read_changes({"web/router.js": (old.encode(), new.encode())})
    assert routes_declared_at(file, project({})) == ["/b"]


@pytest.mark.parametrize(
    ("code", "best"),
    [
        ("class GenreDelete(DeleteView):\n    success_url = {}\n", "/catalog/genre/1/delete/"),
        ("class RegistrationForm(Form):\n    email = Field({})\n", "/auth/register"),
        ("@app.get('/catalog/books')\ndef show():\n    return {}\n", "/catalog/books/"),
    ],
)
def test_the_names_around_changed_server_code_lead_to_its_page(code, best):
    files = read_changes({"shop/views.py": (code.format(1).encode(), code.format(2).encode())})
    known = Tracker(files, project({"shop/views.py": code.format(2)})).project
    urls = ["/catalog/", "/catalog/books/", "/catalog/genre/1", "/catalog/genre/1/delete/", "/auth/", "/auth/register"]
    assert max(urls, key=lambda url: relevance(url, "shop/views.py", known)) == best
