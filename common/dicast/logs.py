"""Services' logs. A line names the submission that it is about, and never holds a secret."""

import contextvars
import json
import logging
import os
import re
from datetime import UTC, datetime
from urllib.parse import unquote

submission = contextvars.ContextVar("submission", default=0)
"""The id of the one that this task is working on. It travels with calls to testfiles."""


class Lines(logging.Formatter):
    def __init__(self, service: str, as_json: bool) -> None:
        super().__init__()
        self._service = service
        self._as_json = as_json
        self._secrets = secrets_in(dict(os.environ))

    def format(self, record: logging.LogRecord) -> str:
        message = super().format(record)
        for secret in self._secrets:  # a library's error can quote an address, password and all
            message = message.replace(secret, "[secret]")
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        about = submission.get()
        if not self._as_json:
            return f"{time} {record.levelname} {f'submission={about} ' if about else ''}{message}"
        line = {"time": time, "level": record.levelname, "service": self._service, "message": message}
        return json.dumps(line | {"submission": about} if about else line)


def secrets_in(environment: dict[str, str]) -> list[str]:
    found = []
    for name, value in environment.items():
        if re.fullmatch(r"DICAST_\w*(SECRET|TOKEN|SECRET_KEY)", name):
            found.append(value)
        elif name.startswith("DICAST_"):
            passwords = re.findall(r"://[^:/@,]*:([^,]+)@", value) + re.findall(r"password=([^&]+)", value)
            found += [*passwords, *map(unquote, passwords)]
    return sorted((each for each in found if len(each) >= 8), key=len, reverse=True)


def start_logging(service: str, as_json: bool) -> None:
    # No line shows these, and logging would look them up for every record.
    logging.logThreads = False
    logging.logProcesses = False
    logging.logMultiprocessing = False
    handler = logging.StreamHandler()
    handler.setFormatter(Lines(service, as_json))
    logging.basicConfig(level=logging.INFO, handlers=[handler])
