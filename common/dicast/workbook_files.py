"""Tells an .xlsx file from what people send in its place, by its name and bytes alone. Only a sandbox opens one."""

import os

from dicast.errors import Invalid, quoted
from dicast.limits import MAX_WORKBOOK_BYTES, too_large
from dicast.v1.files_pb2 import File

SAVE_AS = 'Open it, save it as "Excel Workbook (.xlsx)", and send that.'
ZIP_START = b"PK\x03\x04"
OLE_START = b"\xd0\xcf\x11\xe0"
# OpenDocument puts its type first in the ZIP, uncompressed, for just this use.
ODS_MARK = b"mimetypeapplication/vnd.oasis.opendocument"
ENCRYPTED_MARK = "EncryptedPackage".encode("utf-16-le")
OTHER_KINDS = {
    ".csv": "a .csv file, which keeps no formulas, formats or sheets",
    ".xls": "in the old .xls format",
    ".ods": "an OpenDocument (.ods) file",
    ".xlsb": "a binary (.xlsb) workbook",
    ".numbers": "a Numbers file",
}


def is_meant_as_workbook(filename: str, start: bytes) -> bool:
    return suffix_of(filename) in (".xlsx", ".xlsm", *OTHER_KINDS) or start.startswith((ZIP_START, OLE_START))


def check_workbook(file: File, field: str = "source") -> None:
    subject = quoted(file.filename) if file.filename else "The file"
    content = file.content
    if len(content) > MAX_WORKBOOK_BYTES:
        advice = "Remove pictures and sheets that the task does not need."
        raise Invalid(f"{too_large(subject, len(content), MAX_WORKBOOK_BYTES, 'a workbook')} {advice}", field)
    if trouble := trouble_with(suffix_of(file.filename), content):
        raise Invalid(f"{subject} is {trouble}", field)


def trouble_with(suffix: str, content: bytes) -> str:
    if not content:
        return "empty. Save the workbook, and send it again."
    if content.startswith(OLE_START):
        if ENCRYPTED_MARK in content:
            return "protected by a password. Save a copy without one, and send that."
        return f"{OTHER_KINDS['.xls']}. {SAVE_AS}"
    if ODS_MARK in content[:100]:
        return f"{OTHER_KINDS['.ods']}. {SAVE_AS}"
    if content.startswith(ZIP_START) and suffix not in (".ods", ".xlsb", ".numbers"):
        return ""
    if suffix in OTHER_KINDS:
        return f"{OTHER_KINDS[suffix]}. {SAVE_AS}"
    return f"not an .xlsx workbook, or it is damaged. Renaming a file does not convert it. {SAVE_AS}"


def suffix_of(filename: str) -> str:
    return os.path.splitext(filename)[1].lower()
