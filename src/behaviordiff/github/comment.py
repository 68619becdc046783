"""Keeps one comment on a pull request."""

import re
from dataclasses import dataclass

from github.IssueComment import IssueComment

from behaviordiff.github.memory import Memory, read_memory
from behaviordiff.github.rest import Api
from behaviordiff.github.retry import retrying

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

    @property
    def memory(self) -> Memory:
        """Only the second line counts, since the rest quotes the pull request."""
        return read_memory(self.comment.body.partition("\n")[2])


def post(api: Api, number: int, stamp: Stamp, text: str, *, create: bool = True) -> str | None:
    """Write the comment and return its link, or None if this run has no place there."""
    body = f"{stamp}\n{text}"

    # A POST that fails may still have taken effect, so every try starts by looking.
    def write() -> str | None:
        posted = [one for one in _list_own(api, number) if one.stamp.key == stamp.key]
        if not posted:
            return api.repo.get_issue(number).create_comment(body).html_url if create else None
        if any(_is_newer(api, number, other.stamp, stamp) for other in posted):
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
    return posted is not None and retrying(lambda: _is_newer(api, number, posted.stamp, stamp))


def _list_own(api: Api, number: int) -> list[PostedComment]:
    """Anyone can write the marker, and a quoted reply repeats it, so the author counts too."""
    own = []
    for comment in api.repo.get_issue(number).get_comments():
        marker = _MARKER.match(comment.body or "")
        if marker and comment.user is not None and comment.user.login == api.login:
            own.append(PostedComment(comment, Stamp(marker[1], marker[2], int(marker[3]), int(marker[4]))))
    return own


def _is_newer(api: Api, number: int, theirs: Stamp, ours: Stamp) -> bool:
    if theirs.commit == ours.commit:
        return False
    head = api.repo.get_pull(number).head.sha
    # Where neither is the head, run ids decide: they rise with time, and a re-run keeps its own.
    return head != ours.commit and (head == theirs.commit or theirs.run_id > ours.run_id)
