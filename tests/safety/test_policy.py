"""Which addresses are taken for writes, and that the crawl and the sitemap keep to that."""

import asyncio
import random

import pytest
from shop import reply, serving

from behaviordiff.config.settings import Config
from behaviordiff.model.run import Server
from behaviordiff.runner.discovery.pages import find_pages
from behaviordiff.safety.policy import Link, WritePolicy, cleared_by

COMMANDS = """
    /posts/3/delete /posts/3/delete.json /logout /users/sign_out /logout.html /Account/LogOff /dologout.php /abmelden
    /konto/l%C3%B6schen /fr/se-d%C3%A9connecter /cerrar-sesion /uitloggen /выйти /ログアウト /删除/3
    /deleteUser.php?id=3
    /index.php?action=delete&id=3 /?logout=1 /#/logout /remove-from-cart/3 /delete-all-of-my-saved-data /api/cart.remove
    /blog/delete-this-post?id=3 /blog/3/delete-this-post /pixel.gif?do=unsubscribe https://other.example/a/3/destroy
"""
PAGES = """
    / /blog/how-to-remove-stains /how-to-cancel-a-plan /help/delete-your-account /remove-coffee-stains.html
    /de/ratgeber/wie-sie-flecken-entfernen /posts/ten-good-ways-to-remove-old-paint /cancellation-policy /deleted-items
    /catalog-offers /blog-outline /icons/delete.svg /assets/DeleteDialog-a1b2.js /locales/en/logout.json /confirm.html
    /search?q=delete /login?next=/logout /_next/image?url=%2Fdelete.png /about#remove /removals /silver
    /iframe.html?id=button--delete&viewMode=story https://esm.example/react-remove-scroll@2.5.5
    https://icons.example/mdi.json?icons=delete,home
"""


def test_commands_are_told_from_pages():
    policy = WritePolicy()
    assert [url for url in COMMANDS.split() if not policy.objection(url)] == []
    assert [url for url in PAGES.split() if policy.objection(url)] == []


def test_no_spelling_of_a_command_gets_past():
    chance = random.Random(1)
    policy = WritePolicy([Server("pr", "http://localhost:3000", ("127.0.0.1", 4000), "/app")])
    policy.read_links([Link("http://localhost:3000/app/x/7", "Go", {"data-confirm": "Sure?"})])
    for _ in range(300):
        verb = chance.choice([str.lower, str.upper, str.title])(chance.choice(["delete", "supprimer", "log-out"]))
        escaped = "".join(f"%{ord(char):02X}" if chance.random() < 0.3 else char for char in verb)
        start = chance.choice(["", "http://localhost:3000/app", "http://127.0.0.1:4000/app"])
        ending = chance.choice(["", "/", "#top"])
        assert policy.objection(f"{start}/items/{chance.randrange(99)}/{escaped}{ending}")
        assert policy.objection(f"{start}/x/7{ending}")
        assert not policy.objection(f"{start}/x/8{ending}")


def test_a_listed_page_is_always_opened():
    assert WritePolicy(listed=["/account/delete"]).may_open("/account/delete")


@pytest.mark.parametrize(
    ("header", "cleared"),
    [
        (("Set-Cookie", "connect.sid=; Expires=Thu, 01-Jan-1970 00:00:00 GMT"), {"connect.sid"}),
        (("set-cookie", "auth_token=x; Max-Age=0"), {"auth_token"}),
        (("Clear-Site-Data", '"cache", "cookies"'), {"*"}),
        (("Set-Cookie", "session=x; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT"), set()),
        (("Set-Cookie", "flash=; Max-Age=0"), set()),
        (("Set-Cookie", "session=x; Expires=never"), set()),
    ],
)
def test_an_answer_that_clears_the_session(header, cleared):
    assert cleared_by([header]) == cleared


def discover(routes, source):
    """The pages, the addresses that were requested, and the links that were skipped."""
    asked = set()
    counting = {path: lambda _, path=path: asked.add(path) or routes[path] for path in routes}
    with serving(counting) as port:
        servers = {side: Server(side, "http://localhost:3000", ("127.0.0.1", port)) for side in ("base", "pr")}
        policy = WritePolicy(servers.values(), ["/"])
        pages, _ = asyncio.run(find_pages(Config(discover=source), servers, policy))
    return {page.url for page in pages}, asked, policy.skipped


def test_the_crawl_heeds_what_the_page_and_the_server_say():
    home = """<a href=/posts/3/delete>x</a> <a href=/a data-method=delete>x</a> <a href=/b data-turbo-method=post>x</a>
        <a href=/c hx-delete=/c>x</a> <a href=/d data-confirm=Sure?>x</a> <a href=/d>Plain</a>
        <a href=/e rel=nofollow>x</a>
        <a href=/f onclick="return confirm('Sure?')">x</a> <a href=/g>Löschen</a> <a href=/h><img alt="Log out"></a>
        <a href=/post data-method=delete>Delete</a> <a href=/post>Read</a> <a href=/plain data-method=get>Plain</a>
        <a href=/blog/how-to-remove-stains>How to remove stains</a> <a href=/hop>Hop</a> <a href=/bye>Bye</a>"""
    never = ["/posts/3/delete", "/a", "/b", "/c", "/d", "/e", "/f", "/g", "/h", "/abmelden"]
    wanted = {"/", "/post", "/plain", "/blog/how-to-remove-stains"}
    routes = dict.fromkeys([*never, *wanted], "<p>Page") | {
        "/": home,
        "/hop": reply(status=302, headers={"Location": "/abmelden"}),
        "/bye": reply("<p>Bye", headers={"Set-Cookie": "session=; Max-Age=0"}),
    }
    pages, asked, skipped = discover(routes, "links")
    assert (pages, asked, set(skipped)) == (wanted, wanted | {"/hop", "/bye"}, {*never, "/bye"})
    assert (skipped["/a"], skipped["/bye"]) == (
        "its link sends a writing request (data-method)",
        "its answer clears the session",
    )


def test_a_sitemap_cannot_lead_to_a_write():
    urls = "".join(f"<url><loc>https://shop.example{path}</loc></url>" for path in ("/care", "/logout"))
    pages, _, skipped = discover({"/sitemap.xml": f"<urlset>{urls}</urlset>"}, "sitemap")
    assert (pages, list(skipped)) == ({"/care"}, ["/logout"])
