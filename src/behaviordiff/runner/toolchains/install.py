"""Installs one package from conda-forge: `install.py SPEC FOLDER`. uv runs it with py-rattler, which is not ours."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(spec: str, folder: str) -> None:
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
    # py-rattler's threads may still call into Python, which can crash it as it shuts down.
    os._exit(0)
