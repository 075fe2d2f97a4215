"""Judge0's language ids, on the languages that nodes have."""

from typing import NamedTuple

from dicast.errors import Invalid
from dicast_gateway.adapters.languages import Installed
from dicast_rules.judge0.submissions import PROJECT_ID


class Family(NamedTuple):
    """Judge0 has an id for each version of a language, and all of them get the version that is installed."""

    language: str
    title: str
    """How Judge0's names for it start, which some clients search for."""
    source_file: str
    """Judge0's name for the source."""
    ids: tuple[int, ...]


FAMILIES = (
    Family("c", "C", "main.c", (48, 49, 50, 103)),
    Family("csharp", "C#", "Main.cs", (51,)),
    Family("cpp", "C++", "main.cpp", (52, 53, 54, 105)),
    Family("go", "Go", "main.go", (60, 95, 106, 107)),
    Family("java", "Java", "Main.java", (62, 91)),
    Family("javascript", "JavaScript", "script.js", (63, 93, 97, 102)),
    Family("kotlin", "Kotlin", "Main.kt", (78, 111)),
    Family("pascal", "Pascal", "main.pas", (67,)),
    Family("pypy", "Python", "script.py", (28,)),
    Family("python", "Python", "script.py", (71, 92, 100, 109, 113)),
    Family("ruby", "Ruby", "script.rb", (72,)),
    Family("rust", "Rust", "main.rs", (73, 108)),
    Family("c", "Multi-file program", "", (PROJECT_ID,)),
)
BY_ID = {number: family for family in FAMILIES for number in family.ids}


def family_with_id(number: int, installed: Installed) -> Family:
    if number not in BY_ID:
        raise Invalid(f"language with id {number} doesn't exist", "language_id")
    family = BY_ID[number]
    if family.language not in installed:
        raise Invalid(f"language with id {number} needs {family.language}, which no judge node has", "language_id")
    return family


def offered_ids(installed: Installed) -> list[int]:
    return [number for number, family in BY_ID.items() if family.language in installed]


def id_and_name(number: int, installed: Installed) -> dict[str, object]:
    """The name has the version that the nodes report, unless none has the language any more."""
    family = BY_ID[number]
    if number == PROJECT_ID or family.language not in installed:
        return {"id": number, "name": family.title}
    version = installed[family.language].version.removeprefix(f"{family.title} ")
    return {"id": number, "name": f"{family.title} ({version})"}
