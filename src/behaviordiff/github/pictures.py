"""Commits pictures to a ref of their own, the only place from which a comment by a workflow can show them."""

import base64
from functools import partial

from github import InputGitTreeElement

from behaviordiff.github.rest import Api
from behaviordiff.github.retry import retrying

# Outside refs/heads, so that no clone fetches it and no branch list shows it.
NAMESPACE = "behaviordiff/pictures"
CLOSED_KEPT = 50


def publish(api: Api, number: int, name: str, files: dict[str, bytes]) -> dict[str, str]:
    """Replace a pull request's pictures, and return the address of each file."""
    repo = api.repo
    entries = []
    for path, content in files.items():
        blob = retrying(partial(repo.create_git_blob, base64.b64encode(content).decode(), "base64"))
        entries.append(InputGitTreeElement(path, "100644", "blob", sha=blob.sha))
    tree = retrying(lambda: repo.create_git_tree(entries))
    # With no parent, the pictures of earlier pushes become garbage.
    commit = retrying(lambda: repo.create_git_commit(f"Pictures for pull request {number}", tree, []))
    retrying(lambda: _point(api, f"{NAMESPACE}/{number}/{name}", commit.sha))
    return {path: f"{api.job.repository_url}/blob/{commit.sha}/{path}?raw=true" for path in files}


def prune(api: Api) -> None:
    """Keep the pictures of open pull requests and of the latest closed ones."""
    refs = retrying(lambda: list(api.repo.get_git_matching_refs(f"{NAMESPACE}/")))
    numbered = [(int(part), ref) for ref in refs if (part := ref.ref.split("/")[3]).isdecimal()]
    numbers = {number for number, _ in numbered}
    if len(numbers) <= CLOSED_KEPT:
        return
    still_open = retrying(lambda: {pull.number for pull in api.repo.get_pulls(state="open")})
    expired = sorted(numbers - still_open, reverse=True)[CLOSED_KEPT:]
    # A few at a time stay clear of the rate limit, and still outpace the one ref that a run adds.
    for ref in [ref for number, ref in numbered if number in expired][:10]:
        retrying(ref.delete)


def _point(api: Api, name: str, commit: str) -> None:
    # A lazy get_git_ref would send its update to the address for reading, which is another.
    for ref in api.repo.get_git_matching_refs(name):
        if ref.ref == f"refs/{name}":
            ref.edit(commit, force=True)
            return
    api.repo.create_git_ref(f"refs/{name}", commit)
