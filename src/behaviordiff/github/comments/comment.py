"""Keeps one comment with the report on a pull request, for each app."""

import re
from dataclasses import dataclass

from github.IssueComment import IssueComment

from behaviordiff.github.comments.memory import Memory, read_memory
from behaviordiff.github.comments.thread import read_thread
from behaviordiff.github.rest import Api
from behaviordiff.github.transport import retry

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
    edited_by: str | None
    """Who edited it since we last wrote it. Nothing that such a comment says is believed."""

    @property
    def memory(self) -> Memory:
        """What the comment remembers. Only its second line counts, since the rest quotes the pull request."""
        return Memory() if self.edited_by else read_memory(self.body.partition("\n")[2])


def write_comment(api: Api, number: int, stamp: Stamp, text: str, *, create: bool = True) -> str | None:
    """Create or update the comment and return its link, or None if this run has no place there."""
    body = f"{stamp}\n{text}"

    # A POST that fails may still have taken effect, so every try starts by looking.
    def write_once() -> str | None:
        posted = [one for one in list_own_comments(api, number) if one.stamp.key == stamp.key]
        if not posted:
            return api.repo.get_issue(number).create_comment(body).html_url if create else None
        if any(is_newer(api, number, other, stamp) for other in posted):
            return None
        posted[0].comment.edit(body)
        # Two first runs at the same moment each create one.
        for duplicate in posted[1:]:
            duplicate.comment.delete()
        return posted[0].comment.html_url

    return retry(write_once)


def find_comment(api: Api, number: int, key: str) -> PostedComment | None:
    return next((posted for posted in list_own_comments(api, number) if posted.stamp.key == key), None)


def list_own_comments(api: Api, number: int) -> list[PostedComment]:
    """List the comments that have our marker and our login. Anyone can write the marker, and a quote repeats it."""
    own = []
    for comment, text in read_thread(api, number, lambda one: _MARKER.match(one.body) and one.user.login == api.login):
        if marker := _MARKER.match(text.body):
            stamp = Stamp(marker[1], marker[2], int(marker[3]), int(marker[4]))
            own.append(PostedComment(comment, stamp, text.body, None if text.editor == api.login else text.editor))
    # An older comment of ours that someone has given the marker must not take the place of the real one.
    return sorted(own, key=lambda posted: posted.edited_by is not None)


def is_newer(api: Api, number: int, posted: PostedComment, ours: Stamp) -> bool:
    """Say whether the posted comment is about a later push than our run is."""
    theirs = posted.stamp
    if posted.edited_by or theirs.commit == ours.commit:
        return False
    head = api.fetch_pull(number).head.sha
    # Where neither is the head, run ids decide: they rise with time, and a re-run keeps its own.
    return head != ours.commit and (head == theirs.commit or theirs.run_id > ours.run_id)
