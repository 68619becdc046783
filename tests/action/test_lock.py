import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]


def test_the_images_lock_file_meets_the_projects_requirements():
    locked = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "requirements.lock").read_text(), re.MULTILINE))
    needed = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    unmet = [need.name for need in needed if need.name not in locked or locked[need.name] not in need.specifier]
    assert not unmet, "Run scripts/lock-image."
