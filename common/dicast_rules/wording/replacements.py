"""Says what an upload will take the place of, or took the place of, for the pages and the command line."""

from collections.abc import Sequence

from dicast.v1.files_pb2 import StoredFile
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INCLUDED, PROGRAM_ROLE_INTERACTOR, Program
from dicast.v1.rule_pb2 import RuleList
from dicast.v1.version_pb2 import Version
from dicast_rules.wording.words import role_in_words

ONLY_ONE = (PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR)
"""A version has at most one program of each of these roles."""


def takes_the_place_of(new: Program, old: Program) -> bool:
    return old.role == new.role and (old.name == new.name or new.role in ONLY_ONE)


def replaced_by(new: Program, filenames: Sequence[str], version: Version) -> list[str]:
    """Returns what a teacher calls each thing that would go if this program, with these files, were added."""
    if new.role != PROGRAM_ROLE_INCLUDED:
        return [program_label(old) for old in version.programs if takes_the_place_of(new, old)]
    sets = [old for old in version.programs if old.role == new.role and old.language == new.language]
    return [included_label(old, file) for old in sets for file in old.files if file.name in filenames]


def upload_in_words(name: str, before: Version, after: Version) -> str:
    """Returns a message that says whether the upload of this name was added, or what it overwrote."""
    kept = uploads_in(after)
    replaced = [label for label, upload in uploads_in(before).items() if kept.get(label) != upload]
    return added_or_replaced(name, replaced)


def model_in_words(before: RuleList, after: RuleList) -> str:
    return added_or_replaced(after.model_workbook.name, model_labels(before))


def model_labels(listing: RuleList) -> list[str]:
    """Returns what a teacher calls the model workbook that a new one would replace, if there is one."""
    return [f"model workbook {listing.model_workbook.name}"] if listing.HasField("model_workbook") else []


def added_or_replaced(name: str, replaced: Sequence[str]) -> str:
    if not replaced:
        return f"Added {name}."
    message = f"Replaced the earlier {' and '.join(replaced)}."
    return message if f" {name}" in message else f"{message} The draft now has {name}."


def uploads_in(version: Version) -> dict[str, Program | StoredFile]:
    """Returns each program and file, by what a teacher calls it."""
    uploads: dict[str, Program | StoredFile] = {}
    uploads |= {f"image {each.name}": each for each in version.images}
    uploads |= {f"attachment {each.name}": each for each in version.attachments}
    for program in version.programs:
        if program.role == PROGRAM_ROLE_INCLUDED:
            uploads |= {included_label(program, each): each for each in program.files}
        else:
            uploads[program_label(program)] = program
    return uploads


def program_label(program: Program) -> str:
    return f"{role_in_words(program.role)} {program.name}"


def included_label(program: Program, file: StoredFile) -> str:
    return f"{file.name} for {program.language or 'all languages'}"
