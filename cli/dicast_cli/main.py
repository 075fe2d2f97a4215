"""The root command. Each subcommand's module is imported only when it is used, which keeps the start quick."""

import importlib
import os
import sys

import click

from dicast.errors import DicastError
from dicast_cli.hints import with_hint
from dicast_cli.terminal import complain

FAILED = 2
COMMANDS = [
    "up",
    "serve",
    "example",
    "doctor",
    "judge",
    "problem",
    "samples",
    "tests",
    "rules",
    "groups",
    "programs",
    "languages",
    "submit",
    "run",
    "exec",
    "submissions",
    "contest",
    "clarifications",
    "rejudge",
    "record",
    "user",
    "login",
    "password",
    "token",
    "webhook",
    "status",
    "node",
    "backup",
    "restore",
    "protos",
    "completion",
]
NEEDS_SERVER = "This needs the servers' libraries: pip install 'dicast[server]', from where you got dicast."


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        try:
            command: click.Command = getattr(importlib.import_module(f"dicast_cli.commands.{cmd_name}"), cmd_name)
        except ModuleNotFoundError as missing:
            return stand_in(cmd_name, missing)
        return command


def stand_in(name: str, missing: ModuleNotFoundError) -> click.Command:
    @click.command(name, help=NEEDS_SERVER, context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
    def refuse() -> None:
        raise missing

    return refuse


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="dicast")
def dicast() -> None:
    """A judge for programming problems.

    Exit status: 0 for success; 1 for a solution that is not accepted, or a check that found errors; 2 otherwise.
    """


def main() -> None:
    # gRPC would write its own remarks to standard error, and install handlers for a fork that never happens.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    try:
        status = dicast.main(prog_name="dicast", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = FAILED
    except click.Abort:
        status = FAILED
    except ModuleNotFoundError as error:
        complain(f"{error}. {NEEDS_SERVER}")
        status = FAILED
    except UnicodeError:
        complain("An argument is not UTF-8 text, or the terminal cannot show the answer. Use a UTF-8 locale.")
        status = FAILED
    except DicastError as error:
        complain(with_hint(error))
        status = FAILED
    except OSError as error:
        complain(str(error))
        status = FAILED
    sys.exit(status)
