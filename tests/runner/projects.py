"""Small repositories and apps for the runner's tests."""

import asyncio
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from behaviordiff.runner.checkout.sides import Checkouts, check_out
from behaviordiff.runner.serving.health import connect
from behaviordiff.runner.serving.servers import serve

CONFIG = "behaviordiff.config.yml"
PYTHON = shlex.quote(sys.executable)
START = f"{PYTHON} -S server.py"
SERVER = """
import os, socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(int(os.environ.get("STATUS", 200)))
        self.end_headers()
        self.wfile.write(f"{os.getpid()} {self.headers['Host']} {os.environ.get('WORD')}".encode())

host = os.environ.get("BIND", "127.0.0.1")
ThreadingHTTPServer.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
ThreadingHTTPServer((host, int(os.environ["PORT"])), Handler).serve_forever()
"""


def git(folder: Path, *words: str | Path) -> str:
    settings = ["user.name=shop", "user.email=shop@example.com", "protocol.file.allow=always", "commit.gpgSign=false"]
    options = [word for context in settings for word in ("-c", context)]
    return subprocess.run(
        ["git", *options, *words], cwd=folder, check=True, capture_output=True, text=True
    ).stdout.strip()


def write(folder: Path, files: dict[str, str | dict]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return folder


def commit(folder: Path, files: dict[str, str | dict]) -> str:
    if not (write(folder, files) / ".git").exists():
        git(folder, "init", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", "Change")
    return git(folder, "rev-parse", "HEAD")


def sides(tmp_path: Path, both: dict, base: dict | None = None, pr: dict | None = None) -> Checkouts:
    here = Path(tempfile.mkdtemp(dir=tmp_path))
    write(here / "old", both | (base or {}))
    write(here / "new", both | (pr or {}))
    return check_out("old", "new", here, write(here / "work", {}), None)


def get(checkouts: Checkouts, logs: Path, path: str = "/"):
    """What is running, and each side's answer for the path."""

    async def ask():
        async with serve(checkouts, logs, lambda line: None) as running:
            answers = {}
            for side, server in running.servers.items():
                async with connect(server) as client:
                    answers[side] = await client.get(server.prefix + path)
            return running, answers

    return asyncio.run(ask())
