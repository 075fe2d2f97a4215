import click

from dicast.client import Client
from dicast.languages import choose_language
from dicast.localfiles import read_source
from dicast_cli.options import json_option, language_option
from dicast_cli.verdicts import Verdicts


@click.command(epilog="Example: dicast submit sum solution.cpp")
@click.argument("slug")
@click.argument("files", nargs=-1, required=True, type=click.Path())
@language_option
@json_option
def submit(slug: str, files: tuple[str, ...], language: str, as_lines: bool) -> int:
    """Submit each file as a solution, and wait for the verdicts."""
    # Every file is checked before any is sent, so a mistake in the last does not leave the first ones submitted.
    sources = [read_source(path) for path in files]
    with Client() as client:
        languages = client.list_languages()
        for source in sources:
            choose_language(languages, language, source.filename)
        submissions = [client.submit(slug, source, language=language) for source in sources]
        verdicts = Verdicts(files, as_lines)
        for path, submission in zip(files, submissions, strict=True):
            with verdicts.progress(path, submission.judging.test_count) as advance:
                for update in client.watch(submission.id):
                    advance(len(update.judging.tests))
            verdicts.show(path, update.judging, id=str(update.id), language=update.language)
    return verdicts.exit_status
