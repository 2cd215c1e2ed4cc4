"""Installs conda-forge packages without conda: `conda.py PREFIX DOWNLOADS SPEC...`."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, downloads: Path, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
# Rattler's threads can outlive the interpreter's shutdown and crash it.
os._exit(0)
