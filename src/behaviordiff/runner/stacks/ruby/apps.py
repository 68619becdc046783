"""The stacks for Rails, Sinatra and Jekyll."""

import re
import shlex
from pathlib import Path

from behaviordiff.runner.cache import cache_folder
from behaviordiff.runner.stacks.files import has_script, list_sources, read_pinned_version, read_text
from behaviordiff.runner.stacks.generators import OUTPUT, Generator
from behaviordiff.runner.stacks.interface import Stack
from behaviordiff.runner.stacks.server import ServerStack, list_addresses
from behaviordiff.runner.toolchains.conda import Tool

_SINATRA_ROUTE = re.compile(r"""^\s*get[ (]\s*["'](/[^"']*)""", re.MULTILINE)
_REQUIRES_SINATRA = re.compile(r"""^require ["']sinatra""", re.MULTILINE)


async def install_gems(stack: Stack, without_gemfile: str = "") -> None:
    """Installs the gems that Ruby does not have yet into the cache."""
    version = read_pinned_version(stack.folder, "ruby", ".ruby-version")
    await stack.require(Tool("ruby", "ruby", version))
    gems = cache_folder("dependencies") / f"gems{version}"
    stack.shell.env |= {"GEM_HOME": str(gems), "PATH": f"{stack.shell.env['PATH']}:{gems / 'bin'}"}
    has_gemfile = (stack.folder / "Gemfile").is_file()
    await stack.run_step("install", "bundle check || bundle install" if has_gemfile else without_gemfile)


def _bundled(folder: Path, command: str) -> str:
    return f"bundle exec {command}" if (folder / "Gemfile").is_file() else command


class Rails(ServerStack):
    name = "Rails"

    @staticmethod
    def detects(folder: Path) -> bool:
        return "Rails::Application" in read_text(folder / "config/application.rb")

    @property
    def helper(self) -> str:
        return _bundled(self.folder, f"ruby {shlex.quote(str(Path(__file__).with_name('rails.rb')))}")

    def environment(self, url: str) -> dict[str, str]:
        # Production needs the project's secrets. Without the last variable, a task would touch the test database too.
        own = {"RAILS_ENV": "development", "DISABLE_SPRING": "1", "SKIP_TEST_DATABASE": "1"}
        return super().environment(url) | {name: value for name, value in own.items() if name not in self.config.env}

    async def install(self) -> None:
        await install_gems(self)

    def find_server(self) -> str:
        return _bundled(self.folder, 'ruby bin/rails server --binding 127.0.0.1 --port "$PORT"')


class Sinatra(ServerStack):
    name = "Sinatra"

    @staticmethod
    def detects(folder: Path) -> bool:
        is_gem = any(folder.glob("*.gemspec"))
        return "sinatra" in read_text(folder / "Gemfile") and bool(_find_sinatra_app(folder)) and not is_gem

    async def install(self) -> None:
        await install_gems(self)

    async def build(self) -> None:
        await super().build()
        texts = map(read_text, list_sources(self.folder, ".rb"))
        self.routes = list_addresses(route for text in texts for route in _SINATRA_ROUTE.findall(text))

    def find_server(self) -> str:
        app = _find_sinatra_app(self.folder)
        return f'bundle exec {"rackup" if app == "config.ru" else "ruby"} {shlex.quote(app)} -o 127.0.0.1 -p "$PORT"'


def _find_sinatra_app(folder: Path) -> str:
    if (folder / "config.ru").is_file():
        return "config.ru"
    return next((file.name for file in list_sources(folder, ".rb", 0) if _REQUIRES_SINATRA.search(read_text(file))), "")


class Jekyll(Generator):
    name = "Jekyll"

    @staticmethod
    def detects(folder: Path) -> bool:
        is_named = re.search(r"jekyll|github-pages", read_text(folder / "Gemfile"))
        has_layouts = (folder / "_layouts").is_dir() or (folder / "_posts").is_dir()
        return (folder / "_config.yml").is_file() and bool(is_named or has_layouts) and not has_script(folder, "build")

    async def install(self) -> None:
        await install_gems(self, without_gemfile="command -v jekyll || gem install jekyll")

    async def build(self) -> None:
        await self.run_step("build", _bundled(self.folder, f"jekyll build --destination {OUTPUT}"))
