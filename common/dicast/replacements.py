"""Says what an upload took the place of, for the pages and the command line."""

from dicast.v1.files_pb2 import StoredFile
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, Program
from dicast.v1.version_pb2 import Version
from dicast.words import role_in_words


def with_replacements(message: str, before: Version, after: Version) -> str:
    """Returns the message, and then a sentence that names whatever the change overwrote."""
    kept = uploads_in(after)
    replaced = [words for words, upload in uploads_in(before).items() if kept.get(words) != upload]
    return f"{message} It replaces the earlier {' and '.join(replaced)}." if replaced else message


def uploads_in(version: Version) -> dict[str, Program | StoredFile]:
    """Returns each program and file, by what a teacher calls it."""
    uploads: dict[str, Program | StoredFile] = {}
    uploads |= {f"image {each.name}": each for each in version.images}
    uploads |= {f"attachment {each.name}": each for each in version.attachments}
    for program in version.programs:
        if program.role == PROGRAM_ROLE_INCLUDED:
            uploads |= {f"{each.name} for {program.language or 'all languages'}": each for each in program.files}
        else:
            uploads[f"{role_in_words(program.role)} {program.name}"] = program
    return uploads
