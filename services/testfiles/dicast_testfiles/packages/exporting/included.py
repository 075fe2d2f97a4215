"""The folder `include`."""

from dicast.drivers import PYTHON, PythonDriver, included_for, python_driver
from dicast.errors import NotReady, quoted
from dicast.manifests import with_role
from dicast.source_languages import CODES, LANGUAGES, is_source
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED
from dicast.v1.version_pb2 import Version
from dicast_testfiles.packages.exporting.files import Files, Read, legal

KATTIS_DRIVER = "main.py"
"""The only name by which problemtools knows a driver in Python."""


def add_included(layout: Files, version: Version, read: Read) -> None:
    """Where two of dicast's languages are one to Kattis, the first one's files are taken."""
    written = set()
    for program in with_role(version.programs, PROGRAM_ROLE_INCLUDED):
        code = CODES.get(program.language) if program.language else "default"
        if code is None or code in written:
            continue
        written.add(code)
        driver = driver_for(version, program.language or LANGUAGES[PYTHON].ids[0], read)
        for file in program.files:
            name = KATTIS_DRIVER if driver and file.name == driver.name else legal(file.name)
            layout[f"include/{code}/{name}"] = file.digest


def driver_for(version: Version, language: str, read: Read) -> PythonDriver | None:
    if CODES.get(language) != PYTHON:
        return None
    files = included_for(version.programs, language)
    driver = python_driver({file.name: read(file.digest) for file in files if is_source(file.name, PYTHON)})
    if driver and driver.solution == KATTIS_DRIVER:
        raise NotReady(
            f"Kattis tools take main.py for the driver, so {quoted(driver.name)} cannot import the solution as that. "
            "Make it import `solution`."
        )
    return driver
