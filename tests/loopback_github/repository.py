"""The repository's git side: real commits, served by git's own HTTP backend."""

import base64
import os
import subprocess
from pathlib import Path
from urllib.parse import urlencode

from loopback_github.web import Reply, Request, Server

NAME = "octo/shop"
ID = 1
FORK_NAME = "stranger/shop"
FORK_ID = 2
Files = dict[str, str | bytes | Path | None]
"""Text, bytes, a link's target, or None to delete."""

_IDENTITY = {f"GIT_{role}_{key}": "octo" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}


def git(folder: Path, *words: str, stdin: bytes = b"", **variables: str) -> str:
    environment = os.environ | _IDENTITY | {"GIT_CONFIG_GLOBAL": os.devnull} | variables
    done = subprocess.run(["git", *words], cwd=folder, env=environment, input=stdin, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode().strip()


class Repository:
    """Private, so every fetch needs a token."""

    def __init__(self, server: Server, folder: Path, tokens: dict[str, set[str]]) -> None:
        self.folder = folder
        self._tokens = tokens
        folder.mkdir(parents=True)
        git(folder, "init", "--quiet", "--bare", "--initial-branch=main")
        server.route(rf"\w+ /{NAME}(/info/refs|/git-upload-pack)", self._serve)

    def git(self, *words: str, stdin: bytes = b"", **variables: str) -> str:
        return git(self.folder, *words, stdin=stdin, **variables)

    def tip(self, branch: str) -> str | None:
        return self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}") or None

    def commit(self, branch: str, files: Files) -> str:
        """A new branch starts at main."""
        parent = self.tip(branch) or self.tip("main")
        script = [f"commit refs/heads/{branch}\ncommitter octo <octo> 1700000000 +0000\ndata 0\n".encode()]
        script += [f"from {parent}\n".encode()] if parent else []
        for name, content in files.items():
            if content is None:
                script.append(f"D {name}\n".encode())
                continue
            data = content if isinstance(content, bytes) else str(content).encode()
            mode = "120000" if isinstance(content, Path) else "100644"
            script.append(f"M {mode} inline {name}\ndata {len(data)}\n".encode() + data + b"\n")
        self.git("fast-import", "--quiet", stdin=b"".join(script))
        return self.git("rev-parse", branch)

    def merge_for_test(self, number: int, head: str) -> str:
        tree = self.git("merge-tree", "--write-tree", "main", head)
        merge = self.git("commit-tree", tree, "-p", "main", "-p", head, "-m", "Test merge")
        self.git("update-ref", f"refs/pull/{number}/merge", merge)
        return merge

    def _serve(self, request: Request, path: str) -> Reply:
        readers = [token for token, permissions in self._tokens.items() if "contents:read" in permissions]
        accepted = [["basic " + base64.b64encode(f"x-access-token:{token}".encode()).decode()] for token in readers]
        if request.headers.get_all("authorization") not in accepted:
            return Reply(401, headers={"WWW-Authenticate": 'Basic realm="GitHub"'})
        variables = {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path,
            "REQUEST_METHOD": request.method,
            "QUERY_STRING": urlencode(request.query),
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
        }
        done = subprocess.run(
            ["git", "http-backend"], env=os.environ | variables, input=request.body, capture_output=True, check=False
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        return Reply(200, body, dict(line.split(": ", 1) for line in head.decode().splitlines()))
