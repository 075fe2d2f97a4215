"""What `backup` and `restore` share. They reach the database and testfiles as the catalog does."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

import click

from dicast.addresses import CLIENT_FILE, read_settings
from dicast.errors import NotReady
from dicast.settings import default_data_folder
from dicast_catalog.cluster.backup import Contents, Progress
from dicast_cli.stack.folder import CATALOG_FILE
from dicast_cli.terminal import progress_bar, say, say_json
from dicast_rules.wording.words import counted

data_option = click.option(
    "--data",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Of a running `dicast up`. By default, the catalog's DICAST_* variables, or else the default folder.",
)


def use_settings_of(data: Path | None) -> None:
    if not data and os.environ.get("DICAST_DATABASE_URL"):
        return
    folder = data or default_data_folder()
    advice = "Name a folder with --data, or set the catalog's variables."
    try:
        settings = read_settings(folder / CATALOG_FILE)
        url = read_settings(folder / CLIENT_FILE)["DICAST_URL"]
    except OSError:
        raise NotReady(f"No stack is running in {folder}. Start `dicast up` there. {advice}") from None
    if not data and os.environ.get("DICAST_URL", url).rstrip("/") != url:
        raise NotReady(f"DICAST_URL is not that of the stack in {folder}, so it is unclear which you mean. {advice}")
    os.environ.update(settings)


def with_progress(work: Callable[[Progress], Coroutine[Any, Any, Contents]], as_lines: bool) -> Contents:
    with progress_bar("Files", 100, hidden=as_lines) as advance:
        return asyncio.run(work(lambda done, total: advance(100 * done // total)))


def report(verb: str, contents: Contents, as_lines: bool, aside: bool = False) -> None:
    counts = [counted(count, name.removesuffix("s")) for name, count in contents._asdict().items()][:-1]
    say_json(contents._asdict()) if as_lines else say(f"{verb} {', '.join(counts[:-1])} and {counts[-1]}.", aside=aside)
