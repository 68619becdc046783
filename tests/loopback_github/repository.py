"""The repository's git side: real commits, served by git's own HTTP backend."""

import base64
import hashlib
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
        self._url, self._large_files = server.url, {}
        server.route(rf"POST /{NAME}\.git/info/lfs/objects/batch", self._locate_large_files)
        server.route(r"GET /large-files/(\w+)", lambda _, name: Reply(200, self._large_files[name]))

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

    def store_large_file(self, content: bytes) -> str:
        """Puts it in Git LFS, and returns the pointer to commit."""
        self._large_files[name := hashlib.sha256(content).hexdigest()] = content
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(content)}\n"

    def merge_for_test(self, number: int, head: str) -> str:
        tree = self.git("merge-tree", "--write-tree", "main", head)
        merge = self.git("commit-tree", tree, "-p", "main", "-p", head, "-m", "Test merge")
        self.git("update-ref", f"refs/pull/{number}/merge", merge)
        return merge

    def _locate_large_files(self, request: Request) -> Reply:
        def locate(wanted: dict) -> dict:
            if wanted["oid"] not in self._large_files:
                return wanted | {"error": {"code": 404, "message": "Object does not exist on the server"}}
            download = {"href": f"{self._url}/large-files/{wanted['oid']}"}
            return wanted | {"authenticated": True, "actions": {"download": download}}

        if not self._may_read(request):
            return Reply(401, {"message": "Requires authentication"})
        return Reply(200, {"objects": [locate(wanted) for wanted in request.json["objects"]]})

    def _may_read(self, request: Request) -> bool:
        readers = [token for token, permissions in self._tokens.items() if "contents:read" in permissions]
        accepted = [["basic " + base64.b64encode(f"x-access-token:{token}".encode()).decode()] for token in readers]
        return request.headers.get_all("authorization") in accepted

    def _serve(self, request: Request, path: str) -> Reply:
        if not self._may_read(request):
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
