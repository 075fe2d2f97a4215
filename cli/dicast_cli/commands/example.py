import contextlib
import io
import zipfile
from importlib import resources
from pathlib import Path

import click

from dicast.client import Client
from dicast.errors import AlreadyExists
from dicast.v1.version_pb2 import Sample
from dicast_cli.commands.submit import submit
from dicast_cli.terminal import say
from dicast_rules.wording.words import counted

SLUG = "sum"
SOLUTIONS = ("right.py", "wrong.py", "slow.py")


@click.command(epilog="Example: dicast example")
@click.pass_context
def example(context: click.Context) -> None:
    """Set up the example problem, and submit a right, a wrong and a slow solution."""
    folder = example_folder()
    with Client() as client:
        with contextlib.suppress(AlreadyExists):
            client.create_problem(SLUG, title="Sum of a range", public=True)
            say(f"Created the problem {SLUG}.")
        if not client.get_problem(SLUG).published_version:
            report = client.check_archive(SLUG, zipped(folder / "tests"), replace=True)
            revision = client.import_tests(SLUG, report).revision
            statement, *sample = ((folder / name).read_text() for name in ("statement.md", "sample.in", "sample.out"))
            samples = [Sample(input=sample[0], output=sample[1])]
            revision = client.update_draft(SLUG, revision=revision, statement=statement, samples=samples).revision
            client.publish(SLUG, revision=revision)
            say(f"Imported {counted(len(report.tests), 'test')} from a ZIP, and published them.")
    say(f"Submitting three solutions to {SLUG}:")
    with contextlib.chdir(folder / "solutions"):
        context.invoke(submit, slug=SLUG, files=SOLUTIONS)


def example_folder() -> Path:
    """A wheel has it inside this package, and a checkout at the top."""
    packaged = Path(str(resources.files("dicast_cli") / "examples" / SLUG))
    return packaged if packaged.exists() else Path(__file__).parents[3] / "examples" / SLUG


def zipped(folder: Path) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in folder.iterdir():
            archive.writestr(path.name, path.read_bytes())
    return buffer.getvalue()
