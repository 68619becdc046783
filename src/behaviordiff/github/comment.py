"""Keeps one comment on a pull request."""

import re
from dataclasses import dataclass

from github.IssueComment import IssueComment

from behaviordiff.github.edits import UNKNOWN_EDITOR, Version, read_versions
from behaviordiff.github.memory import Memory, read_memory
from behaviordiff.github.rest import Api
from behaviordiff.github.retry import GitHubError, lacks_permission, retrying

_MARKER = re.compile(r"<!-- behaviordiff:1 key=(\S*) commit=(\w+) run=(\d+)\.(\d+) -->")


@dataclass(frozen=True)
class Stamp:
    """Which run a comment reports on. It is hidden in the comment's first line."""

    key: str
    commit: str
    run_id: int
    attempt: int

    def __str__(self) -> str:
        return f"<!-- behaviordiff:1 key={self.key} commit={self.commit} run={self.run_id}.{self.attempt} -->"


@dataclass(frozen=True)
class PostedComment:
    """A comment of ours that is on the pull request, and the run that it reports on."""

    comment: IssueComment
    stamp: Stamp
    body: str
    edited_by: str | None = None
    """Who edited it since we last wrote it. Nothing that such a comment says is believed."""

    @property
    def memory(self) -> Memory:
        """Only the second line counts, since the rest quotes the pull request."""
        return Memory() if self.edited_by else read_memory(self.body.partition("\n")[2])


def post(api: Api, number: int, stamp: Stamp, text: str, *, create: bool = True) -> str | None:
    """Write the comment and return its link, or None if this run has no place there."""
    body = f"{stamp}\n{text}"

    # A POST that fails may still have taken effect, so every try starts by looking.
    def write() -> str | None:
        posted = [one for one in _list_own(api, number) if one.stamp.key == stamp.key]
        if not posted:
            return api.repo.get_issue(number).create_comment(body).html_url if create else None
        if any(_is_newer(api, number, other, stamp) for other in posted):
            return None
        posted[0].comment.edit(body)
        # Two first runs at the same moment each create one.
        for twin in posted[1:]:
            twin.comment.delete()
        return posted[0].comment.html_url

    return retrying(write)


def find(api: Api, number: int, key: str) -> PostedComment | None:
    return next((posted for posted in list_own(api, number) if posted.stamp.key == key), None)


def list_own(api: Api, number: int) -> list[PostedComment]:
    return retrying(lambda: _list_own(api, number))


def is_superseded(api: Api, number: int, stamp: Stamp, posted: PostedComment | None) -> bool:
    return posted is not None and retrying(lambda: _is_newer(api, number, posted, stamp))


def _list_own(api: Api, number: int) -> list[PostedComment]:
    """Anyone can write the marker, and a quoted reply repeats it, so the author counts too."""
    marked = [
        comment
        for comment in api.repo.get_issue(number).get_comments()
        if _MARKER.match(comment.body or "") and comment.user is not None and comment.user.login == api.login
    ]
    try:
        versions = retrying(lambda: read_versions(api, [comment.node_id for comment in marked]))
    except GitHubError as error:
        if not lacks_permission(error):
            raise
        # The comment can still be written anew, though nothing in it can be believed.
        versions = {comment.node_id: Version(comment.body, UNKNOWN_EDITOR) for comment in marked}
    own = []
    for comment in marked:
        if (version := versions.get(comment.node_id)) and (marker := _MARKER.match(version.body)):
            stamp = Stamp(marker[1], marker[2], int(marker[3]), int(marker[4]))
            own.append(
                PostedComment(comment, stamp, version.body, None if version.editor == api.login else version.editor)
            )
    # An older comment of ours that someone has given the marker must not take the place of the real one.
    return sorted(own, key=lambda posted: posted.edited_by is not None)


def _is_newer(api: Api, number: int, posted: PostedComment, ours: Stamp) -> bool:
    theirs = posted.stamp
    if posted.edited_by or theirs.commit == ours.commit:
        return False
    head = api.repo.get_pull(number).head.sha
    # Where neither is the head, run ids decide: they rise with time, and a re-run keeps its own.
    return head != ours.commit and (head == theirs.commit or theirs.run_id > ours.run_id)
