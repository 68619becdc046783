"""Finds the edits to the config that may hide something, and which a run cannot do without."""

from collections.abc import Iterator

from behaviordiff.config.settings import Config, Explore

KEYS = (
    "third_party",
    "api.har",
    "explore.avoid",
    "explore.allow_writes",
    "commands.reset",
    "http_credentials",
    "extra_http_headers",
)
"""They protect a backend, or let the run in. The base's values could write where they no longer may, or be refused."""


def binding_edits(base: Config, pr: Config) -> Iterator[str]:
    """Describes each edit to those keys, with no value that may be a secret."""
    if (base.third_party, pr.third_party) == ("allow", "block"):
        yield "changes thirdParty from allow to block"
    if pr.api.har and pr.api.har != base.api.har:
        yield f"sets api.har to {pr.api.har}"
    elif base.api.har and not pr.api.har:
        yield f"drops api.har: {base.api.har}"
    old, new = base.explore or Explore(), pr.explore or Explore()
    yield from (f"adds {entry} to explore.avoid" for entry in new.avoid if entry not in old.avoid)
    yield from (f"drops {host} from explore.allowWrites" for host in old.allow_writes if host not in new.allow_writes)
    if base.commands.reset and not pr.commands.reset:
        yield "drops commands.reset"
    if base.http_credentials != pr.http_credentials:
        yield "changes httpCredentials"
    for name in sorted(base.extra_http_headers.keys() | pr.extra_http_headers.keys()):
        if base.extra_http_headers.get(name) != pr.extra_http_headers.get(name):
            yield f"changes {name} in extraHTTPHeaders"
