"""The stacks for Laravel and for plain PHP, which PHP's own server serves."""

import re
import shlex
from pathlib import Path

from behaviordiff.runner.stacks.files import is_node_app, list_sources, read_pinned_version, read_text
from behaviordiff.runner.stacks.server import ServerStack
from behaviordiff.runner.toolchains.conda import Tool

_ROOTS = ("public", "web", "www", "htdocs", ".")
_PARTS = re.compile(r"(^|/)(includes?|inc|lib|src|config|partials|templates|views)/|header|footer|layout")
_WRITES_HTML = re.compile(r"<(html|body|main|h1|div|form|table)\b", re.IGNORECASE)
# A key for the side's own sessions and nothing else.
_APP_KEY = "base64:" + "A" * 43 + "="


class Php(ServerStack):
    name = "PHP"

    @staticmethod
    def detects(folder: Path) -> bool:
        root = _find_root(folder)
        return bool(root) and not (folder / root / "index.html").is_file() and not is_node_app(folder)

    def list_probed_languages(self) -> list[str]:
        return [".php"]

    def environment(self, url: str) -> dict[str, str]:
        # With one worker, a slow request would hold up the page's files.
        return {"PHP_CLI_SERVER_WORKERS": "4"} | super().environment(url)

    async def install(self) -> None:
        await self.require(Tool("php", "php", read_pinned_version(self.folder, "php", ".php-version")))
        needs_packages = (self.folder / "composer.json").is_file() and not (self.folder / "vendor").is_dir()
        if needs_packages:
            await self.require(Tool("composer", "composer"))
        await self.run_step("install", "composer install --no-interaction --no-progress" if needs_packages else "")

    async def build(self) -> None:
        root = self.folder / _find_root(self.folder)
        # A file that writes no HTML is no page, and may be a script that changes something.
        pages = (file for file in list_sources(root, ".php") if _WRITES_HTML.search(read_text(file)))
        paths = (file.relative_to(root).as_posix() for file in pages)
        self.routes = ["/" + path.removesuffix("index.php") for path in paths if not _PARTS.search(path)]
        await super().build()

    def find_server(self) -> str:
        return f'php -d variables_order=EGPCS -d log_errors=1 -S "127.0.0.1:$PORT" -t {_find_root(self.folder)}'


class Laravel(Php):
    name = "Laravel"

    @staticmethod
    def detects(folder: Path) -> bool:
        return (folder / "artisan").is_file() and (folder / "bootstrap/app.php").is_file()

    @property
    def helper(self) -> str:
        return f"php -d variables_order=EGPCS {shlex.quote(str(Path(__file__).with_name('laravel.php')))}"

    def environment(self, url: str) -> dict[str, str]:
        """These come before what `.env` says, and after what the config's `env` does."""
        own = {
            "APP_KEY": _APP_KEY,
            "APP_URL": url,
            "APP_ENV": "local",
            "DB_CONNECTION": "sqlite",
            "DB_DATABASE": str(self.folder / "database/behaviordiff.sqlite"),
            "DB_URL": "",
            "MAIL_MAILER": "array",
            "LOG_CHANNEL": "stderr",
            "DEBUGBAR_ENABLED": "false",
        }
        return super().environment(url) | {name: value for name, value in own.items() if name not in self.config.env}


def _find_root(folder: Path) -> str:
    return next((name for name in _ROOTS if (folder / name / "index.php").is_file()), "")
