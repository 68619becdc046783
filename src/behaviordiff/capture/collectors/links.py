"""Reads a page's links, and tells the policy on writes what the page says of each."""

from behaviordiff.capture.driver.visit import Visit
from behaviordiff.safety.policy import Link


async def read_links(visit: Visit) -> list[str]:
    """Returns the addresses that may be pages, as the report spells them."""
    links = [Link(**one) for one in await visit.inspect("page_links")]
    visit.browser_side.router.policy.read_links(links)
    pages = (link.url for link in links if "href" in link.attributes and "download" not in link.attributes)
    return [visit.scrubber.url(url) for url in dict.fromkeys(pages)]
