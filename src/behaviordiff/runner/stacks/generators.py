"""Site generators, which write a folder of pages. Those on Python and Ruby are in those languages' folders."""

from pathlib import Path

from behaviordiff.runner.checkout.sides import Checkout
from behaviordiff.runner.stacks.files import has_script, read_pinned_version
from behaviordiff.runner.stacks.interface import Stack
from behaviordiff.runner.toolchains.conda import Tool

OUTPUT = "_site"
_USUAL_OUTPUTS = (OUTPUT, "site", "public", "_build/html", "build/html")


class Generator(Stack):
    """The usual build writes to `OUTPUT`. One that the config gives may write where the generator does by default."""

    @staticmethod
    def publishes_docs(checkout: Checkout) -> bool:
        return True

    def find_server(self) -> Path | None:
        return next(
            (self.folder / name for name in _USUAL_OUTPUTS if any((self.folder / name).glob("**/*.html"))), None
        )


class Hugo(Generator):
    name = "Hugo"

    @staticmethod
    def detects(folder: Path) -> bool:
        is_named = any(
            file.suffix in (".toml", ".yaml", ".yml", ".json")
            for file in (*folder.glob("hugo.*"), *folder.glob("config/_default/hugo.*"))
        )
        has_layouts = (folder / "layouts").is_dir() or (folder / "themes").is_dir()
        is_older = any(folder.glob("config.*ml")) and (folder / "content").is_dir() and has_layouts
        # Zola has a config.toml and content too.
        return (is_named or (is_older and not (folder / "templates").is_dir())) and not has_script(folder, "build")

    async def install(self) -> None:
        await self.require(Tool("hugo", "hugo", read_pinned_version(self.folder, "hugo", ".hvm"), "version"))
        if (self.folder / "go.mod").is_file():
            await self.require(Tool("go", "go"))
        await self.run_step("install", "npm ci" if (self.folder / "package-lock.json").is_file() else "")

    async def build(self) -> None:
        await self.run_step("build", f'hugo --baseURL "$BEHAVIORDIFF_URL/" --destination {OUTPUT}')
