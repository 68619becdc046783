"""Which pages following may open, and in which order."""

from behaviordiff.changes.hints.routes import paths_in_source, relevance
from behaviordiff.changes.project import Project
from behaviordiff.config.settings import Page
from behaviordiff.safety.policy import WritePolicy
from behaviordiff.sampling.follow.frontier import Frontier

FILES = {
    "web/package.json": '"next"',
    "web/src/lib/price.ts": "",
    "web/src/parts/total.tsx": 'import { price } from "@/lib/price";',
    "web/src/app/cart/[id]/page.tsx": 'import Total from "../../../parts/total";',
    "web/src/app/about/page.tsx": "",
}
SHOP = Project(list(FILES), FILES.__getitem__, "web")


def test_the_page_that_imports_a_file_comes_first_with_a_parameter_from_a_link():
    frontier = Frontier(SHOP, [Page(url="/", name="home")], WritePolicy())
    frontier.add([*paths_in_source(SHOP), "/cart/17#top", "/index.html"])
    assert [page.url for page in frontier.take_best(["web/src/lib/price.ts"], 5)] == [
        "/cart/17",
        "/about",
        "/not-found",
    ]
    assert relevance("/about", "web/src/lib/price.ts", SHOP) == 0


def test_links_that_may_write_or_are_no_pages_are_never_opened():
    frontier = Frontier(SHOP, [], WritePolicy())
    frontier.add(
        [
            "/logoutAll",
            "/deleteUser?id=1",
            "//[x",
            "/posts/1/delete",
            "/a.pdf",
            "/api/me",
            "https://example.com/",
            "/catalog-offers.html",
        ]
    )
    assert [page.url for page in frontier.take_best([], 9)] == ["/catalog-offers.html"]
