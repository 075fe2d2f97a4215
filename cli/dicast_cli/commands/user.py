from typing import Any

import click

from dicast.addresses import known_settings
from dicast.client import Client
from dicast.errors import Invalid
from dicast.v1.user_pb2 import ROLE_SERVICE, ROLE_STUDENT, ROLE_UNSPECIFIED, Role, User
from dicast_cli import calls
from dicast_cli.calls import NUMBER, Reply, enum_option, with_client, word_for
from dicast_cli.rosters import ONCE, import_accounts, passwords_option, roster_options, saving_passwords, show_passwords
from dicast_cli.terminal import say
from dicast_rules.wording.words import counted


@click.group()
def user() -> None:
    """Look after accounts. A teacher can create students, and look after those."""


@user.command(epilog="Example: dicast user add NAME --role teacher")
@click.argument("name")
@enum_option("--role", Role, required=True, help="A service is a platform that submits for its own users.")
@click.option("--display-name", default="", metavar="TEXT", help="Their full name.")
@with_client
def add(client: Client, reply: Reply, name: str, role: Role.ValueType, display_name: str) -> None:
    """Create an account, and print its password and a token."""
    made = client.create_user(name, role, display_name=display_name)
    password = f"Password: {made.password}\n" if made.password else ""
    reply.say(made, f"Created the {word_for(Role, role)} {made.user.name}. {ONCE}\n{password}Token:    {made.token}")


@user.command("import", epilog="Example: dicast user import class.xlsx --passwords passwords.xlsx")
@click.argument("roster", type=click.Path())
@roster_options
@with_client
def import_roster(client: Client, reply: Reply, roster: str, passwords: str | None, **choices: Any) -> None:
    """Create students from an .xlsx or CSV file with a header such as: username,name"""
    import_accounts(reply, passwords, lambda: client.import_roster(roster, **choices))


@user.command("list", epilog="Example: dicast user list --role student")
@click.argument("query", default="")
@enum_option("--role", Role)
@click.option("--limit", type=NUMBER, metavar="N", help="At most so many.")
@with_client
def list_users(client: Client, reply: Reply, query: str, role: Role.ValueType | None, limit: int | None) -> None:
    """List the accounts that you look after, or those whose name has QUERY in it."""
    show_users(reply, client.list_users(query, role=role or ROLE_UNSPECIFIED, limit=limit))


@user.command(epilog="Example: dicast user show")
@click.argument("name", default="me")
@with_client
def show(client: Client, reply: Reply, name: str) -> None:
    """Show an account: by default, your own."""
    show_users(reply, [client.get_user(name)])


@user.command("set", epilog="Example: dicast user set NAME --disabled")
@click.argument("name")
@click.option("--display-name", metavar="TEXT")
@enum_option("--role", Role)
@click.option("--disabled/--enabled", default=None, help="A disabled account's password and tokens are refused.")
@with_client
def set_user(client: Client, reply: Reply, name: str, **values: Any) -> None:
    """Change an account."""
    calls.check_something_given(values)
    changed = client.update_user(name, **values)
    show_users(reply, [changed])
    if values["role"] and not changed.has_password and changed.role != ROLE_SERVICE:
        say(f"The account has no password now. Give it one: dicast user reset-password {changed.name}", aside=True)


@user.command("reset-password", epilog="Example: dicast user reset-password NAME")
@click.argument("name")
@with_client
def reset_password(client: Client, reply: Reply, name: str) -> None:
    """Give an account a new password, and revoke its tokens."""
    reset = client.reset_password(name)
    reply.say(reset, f"The tokens of {reset.user.name} are revoked. {ONCE}\nPassword: {reset.password}")


@user.command("reset-passwords", epilog="Example: dicast user reset-passwords --matching 7b- --passwords 7b.xlsx")
@click.argument("names", nargs=-1)
@click.option("--matching", metavar="QUERY", help="Also every enabled student whom `dicast user list QUERY` shows.")
@passwords_option
@with_client
def reset_passwords(
    client: Client, reply: Reply, names: list[str], matching: str | None, passwords: str | None
) -> None:
    """Give many accounts new passwords, and revoke their tokens."""
    chosen = list(names)
    if matching == "":
        raise Invalid("--matching needs some text, so that an empty variable cannot reset every student's password.")
    if matching:
        chosen += [each.name for each in client.list_users(matching, role=ROLE_STUDENT) if not each.disabled]
    if not chosen:
        raise Invalid("No student matches." if matching else "Name the accounts, or find them with --matching.")
    with saving_passwords(passwords) as made:
        response = client.reset_passwords(chosen)
        made.extend(response.credentials)
    show_passwords(reply, response, f"Reset {counted(len(made), 'account')}.", made, passwords)


@user.command(epilog="Example: dicast user link admin")
@click.argument("name", default="me")
@with_client
def link(client: Client, reply: Reply, name: str) -> None:
    """For admins: print a link that signs an account in to the web pages, once, within a day."""
    code = client.create_sign_in_code(name)
    reply.say(code, f"{known_settings(None).get('DICAST_URL', '').rstrip('/')}/sign-in/{code.secret}")


def show_users(reply: Reply, users: list[User]) -> None:
    reply.table(
        users,
        ["Username", "Role", "Name", ""],
        lambda each: (each.name, word_for(Role, each.role), each.display_name, "disabled" if each.disabled else ""),
        "No account was found.",
    )
