import importlib

import click

from dicast.logs import start_logging
from dicast_server.lifecycle import run_until_stopped
from dicast_server.monitoring import monitored

MODULES = {
    "catalog": "dicast_catalog.service",
    "testfiles": "dicast_testfiles.service",
    "judge": "dicast_judge.node.service",
    "gateway": "dicast_gateway.service",
}


@click.command(epilog="Example: DICAST_CATALOG=127.0.0.1:8081 dicast serve gateway")
@click.argument("name", type=click.Choice(list(MODULES)))
@click.option("--json", "as_lines", is_flag=True, help="Write the log, on standard error, as one JSON object a line.")
def serve(name: str, as_lines: bool) -> None:
    """Run one service, set by DICAST_* variables (docs/operating.md)."""

    async def run() -> None:
        with monitored():
            await importlib.import_module(MODULES[name]).serve()

    start_logging(name, as_lines)
    run_until_stopped(run())
