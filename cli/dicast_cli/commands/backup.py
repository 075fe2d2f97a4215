from pathlib import Path

import click

from dicast.localfiles import created
from dicast_catalog.cluster.backup import back_up
from dicast_cli import stored
from dicast_cli.calls import Reply, target
from dicast_cli.options import json_option
from dicast_cli.terminal import complain
from dicast_rules.wording.words import counted


@click.command(epilog="Example: dicast backup before-the-exam.zip")
@click.argument("file")
@stored.data_option
@json_option
def backup(file: str, data: Path | None, as_lines: bool) -> int:
    """Save everything that is stored to FILE, or to standard output for -, while dicast runs.

    It holds the hidden tests and the hashes of passwords and tokens, so keep it private.
    """
    stored.use_settings_of(data)
    with created(target(file, Reply(as_lines)), 0o600) as stream:
        contents = stored.with_progress(lambda progress: back_up(stream, progress), as_lines)
    stored.report("Saved", contents, as_lines, aside=file == "-")
    if contents.lost_files:
        complain(f"The backup lacks {counted(contents.lost_files, 'file')} that S3 has lost. See the log of testfiles.")
    return int(bool(contents.lost_files))
