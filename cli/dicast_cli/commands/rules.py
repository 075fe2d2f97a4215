import click

from dicast.client import Client
from dicast.errors import Invalid
from dicast.localfiles import created
from dicast.v1.rule_pb2 import RuleList
from dicast_cli.calls import Reply, revision_option, saved, target, version_option, with_client
from dicast_cli.terminal import say, say_table, styled
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.replacements import model_in_words
from dicast_rules.wording.words import counted, version_in_words
from dicast_rules.workbooks.rule_files import written_rules
from dicast_rules.workbooks.words import checks_in_words, untested_formulas


@click.group()
def rules() -> None:
    """The rules that grade an Excel task. Changes go into the draft."""


@rules.command("set", epilog="Example: dicast rules set budget rules.toml")
@click.argument("slug")
@click.argument("file", type=click.Path())
@revision_option
@with_client
def set_rules(client: Client, reply: Reply, slug: str, file: str, revision: int | None) -> None:
    """Replace the rules with those of a TOML file.

    \b
    [[rule]]
    cell = "Totals!B7"  # a cell or a range, with any of these checks:
    value = 1250.5      # or `model = true`; either can have a `tolerance`
    uses = "SUM"        # or `formula = true`
    format = "0.00"     # or percent, currency, date or time
    points = 2
    hint = "Add up the whole column."

    \b
    [[rule]]
    cell = "Totals!B7"  # it tests that the formula works:
    inputs = { "Totals!B2" = 100 }
    value = 350.5       # the result with those inputs, or `model = true`

    \b
    [[rule]]
    sheet = "Totals"    # it must exist
    """
    revision = revision or client.get_problem(slug).revision
    listing = client.import_rules(slug, file, revision=revision)
    trial = f"Try a workbook with: dicast submit {slug} FILE.xlsx --draft"
    reply.say(listing, outcome_in_words(summary(listing), revision, listing, trial))
    warn(listing)
    offer_inputs(listing, reply)


@rules.command("list", epilog="Example: dicast rules list budget")
@click.argument("slug")
@version_option
@with_client
def list_rules(client: Client, reply: Reply, slug: str, version: str) -> None:
    """List the rules."""
    listing = client.list_rules(slug, version=version)
    reply.say(listing, styled(summary(listing), bold=True))
    if listing.rules and not reply.as_lines:
        rows = (
            (number, rule.cell or f"Sheet {rule.sheet}", checks_in_words(rule), rule.points, rule.hint)
            for number, rule in enumerate(listing.rules, 1)
        )
        say_table([">#", "Where", "What", ">Points", "Hint"], rows)
    if listing.model_workbook.name and not reply.as_lines:
        say(f"The model workbook is {listing.model_workbook.name}.")
    offer_inputs(listing, reply)


@rules.command(epilog="Example: dicast rules export budget rules.toml")
@click.argument("slug")
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--model", is_flag=True, help="Save the model workbook instead.")
@version_option
@with_client
def export(client: Client, reply: Reply, slug: str, file: str, model: bool, version: str) -> None:
    """Save the rules as TOML."""
    if model:
        client.download_model_workbook(slug, target(file, reply), version=version or "latest")
    else:
        with created(target(file, reply)) as stream:
            stream.write(written_rules(client.list_rules(slug, version=version).rules).encode())
    saved(file, reply)


@rules.command("model", epilog="Example: dicast rules model budget solved.xlsx")
@click.argument("slug")
@click.argument("file", type=click.Path(), required=False)
@click.option("--remove", is_flag=True, help="Remove the model workbook.")
@revision_option
@with_client
def set_model(client: Client, reply: Reply, slug: str, file: str | None, remove: bool, revision: int | None) -> None:
    """Set the workbook that rules with `model = true` compare with. Students never get it."""
    if bool(file) == remove:
        raise Invalid("Give either a FILE or --remove.")
    revision = revision or client.get_problem(slug).revision
    if file:
        earlier = client.list_rules(slug)
        listing = client.set_model_workbook(slug, file, revision=revision)
        done = model_in_words(earlier, listing)
    else:
        listing = client.delete_model_workbook(slug, revision=revision)
        done = "Removed the model workbook from the draft."
    reply.say(listing, outcome_in_words(done, revision, listing))
    warn(listing)


def warn(listing: RuleList) -> None:
    for warning in listing.warnings:
        say(styled("Warning:", "yellow"), warning, aside=True)


def summary(listing: RuleList) -> str:
    worth = counted(sum(rule.points for rule in listing.rules), "point")
    return f"{version_in_words(listing.version, listing.draft)}: {counted(len(listing.rules), 'rule')}, worth {worth}."


def offer_inputs(listing: RuleList, reply: Reply) -> None:
    if not reply.as_lines and (numbers := untested_formulas(listing.rules)):
        more = f" and {counted(len(numbers) - 1, 'other rule')}" if len(numbers) > 1 else ""
        advice = "To test it, give a rule on those cells `inputs`: see dicast rules set --help"
        say(f"A formula that only looks right meets Rule {numbers[0]}{more}. {advice}")
