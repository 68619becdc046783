"""A new kind of project takes one class and one row."""

from runner.projects import SERVER, START, get, sides

from behaviordiff.runner.stacks import table
from behaviordiff.runner.stacks.interface import Stack


class MakeStack(Stack):
    @staticmethod
    def detects(folder):
        return (folder / "make.sh").is_file()

    async def build(self):
        await self.shell.run("build", "sh make.sh", self.folder)

    def find_server(self):
        return f"WORD=$(cat word) {START}"


def test_each_side_is_built_and_served_by_the_stack_that_detects_it(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "STACKS", [MakeStack, *table.STACKS])
    checkouts = sides(tmp_path, {"index.html": "plain"}, pr={"make.sh": "echo made > word", "server.py": SERVER})
    _, answers = get(checkouts, tmp_path / "logs")
    assert answers["base"].text == "plain"
    assert answers["pr"].text.endswith(" made")
