"""Asks who has edited a comment.

Anyone with write access can edit anyone's comment, and it keeps its author. The REST API does not name the editor, and
its `updated_at` can differ from `created_at` with no edit, so only GraphQL can tell.
"""

from dataclasses import dataclass
from typing import Any

from behaviordiff.github.rest import Api

UNKNOWN_EDITOR = "ghost"
"""GitHub's own name for an account that was deleted."""
_MOST_IDS = 100
_QUERY = """query ($ids: [ID!]!) {
  nodes(ids: $ids) { ... on IssueComment { id body lastEditedAt editor { __typename login } } }
}"""


@dataclass(frozen=True)
class Version:
    """A comment's text and its last editor, read in one call so that no edit can come between them."""

    body: str
    editor: str | None
    """None if the comment was never edited."""


def read_versions(api: Api, node_ids: list[str]) -> dict[str, Version]:
    versions: dict[str, Version] = {}
    for start in range(0, len(node_ids), _MOST_IDS):
        nodes = api.query(_QUERY, {"ids": node_ids[start : start + _MOST_IDS]})["nodes"]
        versions |= {node["id"]: Version(node["body"], _editor(node)) for node in nodes if node}
    return versions


def _editor(node: dict[str, Any]) -> str | None:
    if node["lastEditedAt"] is None:
        return None
    if (editor := node["editor"]) is None:
        return UNKNOWN_EDITOR
    login = str(editor["login"])
    # GraphQL leaves out the ending that tells an app from a person of the same name.
    return login.removesuffix("[bot]") + "[bot]" if editor["__typename"] == "Bot" else login
