"""Commits pictures to a ref of their own, the only place from which a comment by a workflow can show them."""

import base64
from functools import partial

from github import InputGitTreeElement

from behaviordiff.github.rest import Api
from behaviordiff.github.transport import retry

# Outside refs/heads, so that no clone fetches it and no branch list shows it.
NAMESPACE = "behaviordiff/pictures"
MAX_CLOSED_PULLS = 50
# A few at a time stay clear of the rate limit, and still outpace the one ref that a run adds.
MAX_DELETIONS = 10


def commit_pictures(api: Api, number: int, name: str, files: dict[str, bytes]) -> dict[str, str]:
    """Replace a pull request's pictures, and return the address of each file."""
    repo = api.repo
    entries = []
    for path, content in files.items():
        blob = retry(partial(repo.create_git_blob, base64.b64encode(content).decode(), "base64"))
        entries.append(InputGitTreeElement(path, "100644", "blob", sha=blob.sha))
    tree = retry(lambda: repo.create_git_tree(entries))
    # With no parent, the pictures of earlier pushes become garbage.
    commit = retry(lambda: repo.create_git_commit(f"Pictures for pull request {number}", tree, []))
    retry(lambda: _set_ref(api, f"{NAMESPACE}/{number}/{name}", commit.sha))
    return {path: f"{api.job.repository_url}/blob/{commit.sha}/{path}?raw=true" for path in files}


def delete_old_pictures(api: Api) -> None:
    """Delete the pictures of closed pull requests, apart from the latest ones."""
    refs = retry(lambda: list(api.repo.get_git_matching_refs(f"{NAMESPACE}/")))
    numbered = [(int(part), ref) for ref in refs if (part := ref.ref.split("/")[3]).isdecimal()]
    numbers = {number for number, _ in numbered}
    if len(numbers) <= MAX_CLOSED_PULLS:
        return
    still_open = retry(lambda: {pull.number for pull in api.repo.get_pulls(state="open")})
    expired = sorted(numbers - still_open, reverse=True)[MAX_CLOSED_PULLS:]
    for ref in [ref for number, ref in numbered if number in expired][:MAX_DELETIONS]:
        retry(ref.delete)


def _set_ref(api: Api, name: str, commit: str) -> None:
    # A lazy get_git_ref would send its update to the address for reading, which is another.
    for ref in api.repo.get_git_matching_refs(name):
        if ref.ref == f"refs/{name}":
            ref.edit(commit, force=True)
            return
    api.repo.create_git_ref(f"refs/{name}", commit)
