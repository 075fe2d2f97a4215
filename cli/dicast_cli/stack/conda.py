"""`python -m dicast_cli.stack.conda PREFIX SPEC...` installs conda-forge packages, with no conda on the machine."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def install_packages(prefix: Path, specs: list[str]) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        gateway = Gateway(cache_dir=Path(downloads))
        records = await solve(["conda-forge"], specs, gateway=gateway, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, cache_dir=Path(downloads), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install_packages(Path(sys.argv[1]), sys.argv[2:]))
    os._exit(0)  # rattler's threads can crash an interpreter that is shutting down
