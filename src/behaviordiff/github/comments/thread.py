"""Reads a pull request's comments together with who has edited them.

Anyone with write access can edit anyone's comment, and it keeps its author. The REST API does not name the editor, and
its `updated_at` can differ from `created_at` with no edit, so only GraphQL can tell.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from github.IssueComment import IssueComment

from behaviordiff.github import workflow
from behaviordiff.github.rest import Api
from behaviordiff.github.transport import GitHubError, retry

UNKNOWN_EDITOR = "ghost"
"""GitHub's own name for an account that was deleted."""
_MAX_IDS_PER_QUERY = 100
_QUERY = """query ($ids: [ID!]!) {
  nodes(ids: $ids) { ... on IssueComment { id body lastEditedAt editor { __typename login } } }
}"""


class CommentText(NamedTuple):
    """A comment's text and its last editor, read in one call so that no edit can come between them."""

    body: str
    editor: str | None
    """None if the comment was never edited."""


def read_thread(
    api: Api, number: int, is_wanted: Callable[[IssueComment], object]
) -> list[tuple[IssueComment, CommentText]]:
    """List the wanted comments of a pull request, oldest first, each with its current text and editor."""
    comments = retry(lambda: list(api.repo.get_issue(number).get_comments()))
    wanted = [comment for comment in comments if comment.user and comment.body and is_wanted(comment)]
    try:
        texts = read_texts(api, [comment.node_id for comment in wanted])
    except GitHubError as error:
        if not error.lacks_permission:
            raise
        workflow.log(f"GitHub did not say who edited the comments, so none of them is believed: {error}.")
        return [(comment, CommentText(comment.body, UNKNOWN_EDITOR)) for comment in wanted]
    return [(comment, texts[comment.node_id]) for comment in wanted if comment.node_id in texts]


def read_texts(api: Api, node_ids: list[str]) -> dict[str, CommentText]:
    """Return the current text and editor of each comment that still exists, by its node id."""
    texts: dict[str, CommentText] = {}
    for start in range(0, len(node_ids), _MAX_IDS_PER_QUERY):
        nodes = api.query_graphql(_QUERY, ids=node_ids[start : start + _MAX_IDS_PER_QUERY])["nodes"]
        texts |= {node["id"]: CommentText(node["body"], _name_editor(node)) for node in nodes if node}
    return texts


def _name_editor(node: dict[str, Any]) -> str | None:
    """Return the login of a comment's last editor as the REST API spells it, or None if it has none."""
    if node["lastEditedAt"] is None:
        return None
    if (editor := node["editor"]) is None:
        return UNKNOWN_EDITOR
    login = str(editor["login"])
    # GraphQL leaves out the ending that tells an app from a person of the same name.
    return login.removesuffix("[bot]") + "[bot]" if editor["__typename"] == "Bot" else login
