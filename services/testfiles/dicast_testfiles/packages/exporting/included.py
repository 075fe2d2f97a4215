"""The folder `include`."""

from dicast.errors import NotReady, quoted
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED
from dicast.v1.version_pb2 import Version
from dicast_rules.drivers import PYTHON, PythonDriver, included_for, python_driver
from dicast_rules.manifests import with_role
from dicast_rules.source_languages import CODES, LANGUAGES, code_of, is_source
from dicast_testfiles.packages.exporting.files import Files, Read, legal_name

KATTIS_DRIVER = "main.py"
"""The only name by which problemtools knows a driver in Python."""


def add_included(layout: Files, version: Version, read: Read) -> None:
    """Sources go into their language's folder, since problemtools allows no driver among the files for all."""
    with_own_files = {each.language for each in with_role(version.programs, PROGRAM_ROLE_INCLUDED)}
    for file in included_for(version.programs, ""):
        if not code_of(file.name):
            layout[f"include/default/{legal_name(file.name)}"] = file.digest
    for code, kind in LANGUAGES.items():
        # Where two of dicast's languages are one to Kattis, the first that has files of its own counts.
        language = next((each for each in kind.ids if each in with_own_files), kind.ids[0])
        files = included_for(version.programs, language)
        if language not in with_own_files:
            files = [file for file in files if code_of(file.name) in ("", code)]
            if not any(code_of(file.name) for file in files):
                continue
        driver = driver_for(version, language, read)
        for file in files:
            name = KATTIS_DRIVER if driver and file.name == driver.name else legal_name(file.name)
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
