import importlib
import json
import logging

import click

from dicast.lifecycle import run_until_stopped

MODULES = {
    "catalog": "dicast_catalog.service",
    "testfiles": "dicast_testfiles.service",
    "judge": "dicast_judge.node.service",
    "gateway": "dicast_gateway.service",
}


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": self.formatTime(record), "level": record.levelname, "message": super().format(record)}
        return json.dumps(line)


@click.command(epilog="Example: DICAST_CATALOG=127.0.0.1:8081 dicast serve gateway")
@click.argument("name", type=click.Choice(list(MODULES)))
@click.option("--json", "as_lines", is_flag=True, help="Write the log, on standard error, as one JSON object a line.")
def serve(name: str, as_lines: bool) -> None:
    """Run one service, set by DICAST_* variables (docs/operating.md)."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines() if as_lines else logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    run_until_stopped(importlib.import_module(MODULES[name]).serve())
