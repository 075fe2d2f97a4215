"""A whole workbook: its sheets, number formats, names and tables, or why it cannot be graded."""

import io
import re
import unicodedata
import zipfile
from xml.etree.ElementTree import Element, fromstring

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import MAC_EPOCH
from openpyxl.xml.constants import ARC_CONTENT_TYPES, ARC_STYLE

from .formulas import names_for_cells
from .sheets import Sheet
from .tables import Table, tables_on

MAX_UNPACKED_MB = 64
SAVE_AGAIN = 'Open it in Excel, LibreOffice or Google Sheets, save it as "Excel Workbook (.xlsx)", and send that.'
STRICT_NAMESPACE = b"http://purl.oclc.org/ooxml/spreadsheetml/main"
# Built in like the others, though each country spells them in its own way.
EAST_ASIAN_FORMATS = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd") | {32: "h:mm", 33: "h:mm:ss"}


class Unreadable(Exception):
    """Its message names the cause and the way out."""


class Book:
    """A workbook with every sheet read, so that whether it is readable does not depend on the rules that a job runs."""

    def __init__(self, content: bytes) -> None:
        package = ExcelReader(io.BytesIO(content), read_only=True, keep_links=False)
        check_archive(package.archive)
        package.read_manifest()
        package.read_strings()
        package.read_workbook()
        index = package.archive.read(package.parser.workbook_part_name)
        if STRICT_NAMESPACE in index:
            raise Unreadable(f'The workbook was saved as a "Strict Open XML Spreadsheet". {SAVE_AGAIN}')
        self.counts_from_1904 = package.wb.epoch == MAC_EPOCH
        self.formats = number_formats(package.archive)
        self.rounds_as_shown = bool(re.search(rb'fullPrecision="(0|false)"', index))
        self.sheets: list[Sheet] = []
        self.sheet_names: list[str] = []
        self.tables: dict[str, Table] = {}
        self._numbers: dict[str, int] = {}
        for number, (entry, relation) in enumerate(package.parser.find_sheets()):
            with package.archive.open(relation.target) as source:
                self.sheets.append(Sheet(source, package.shared_strings, package.wb.epoch))
            self.sheet_names.append(entry.name)
            self.tables |= tables_on(package.archive, relation.target, number)
            self._numbers[folded(entry.name)] = number
            if entry.state == "visible" and relation.Type.endswith("/worksheet"):
                self._numbers.setdefault("", number)
        if not self.sheets:
            raise Unreadable(f"The workbook has no sheets. {SAVE_AGAIN}")
        self.definitions = self._definitions_in(fromstring(index))
        """What each defined name stands for, by the number of the sheet that it is limited to, and in capitals."""
        self.names_of_cells = names_for_cells({name: text for (_, name), text in self.definitions.items()})
        self.has_saved_values = self._has_saved_values(index)

    def sheet_number(self, name: str) -> int | None:
        """Returns where the sheet of this name is, or without a name the first that is not hidden or a chart."""
        return self._numbers.get(folded(name))

    def _definitions_in(self, index: Element) -> dict[tuple[int | None, str], str]:
        listed = index.iterfind("{*}sheets/{*}sheet")
        scopes = {str(position): self.sheet_number(each.get("name", "")) for position, each in enumerate(listed)}
        definitions = {}
        for each in index.iterfind("{*}definedNames/{*}definedName"):
            scope = scopes.get(each.get("localSheetId", ""))
            definitions[scope, each.get("name", "").upper()] = each.text or ""
        return definitions

    def _has_saved_values(self, index: bytes) -> bool:
        # Libraries that cannot calculate save no result, or save 0 and ask for a calculation on opening.
        placeholders = {None, 0.0} if re.search(rb'fullCalcOnLoad="(1|true)"', index) else {None}
        return any(sheet.results - placeholders for sheet in self.sheets)


def check_archive(archive: zipfile.ZipFile) -> None:
    entries = archive.infolist()
    if sum(each.file_size for each in entries) > MAX_UNPACKED_MB << 20:
        advice = "Remove the rows, columns and sheets that the task does not need."
        raise Unreadable(f"Unpacked, the workbook is over the limit of {MAX_UNPACKED_MB} MB. {advice}")
    if any(each.flag_bits & 1 for each in entries):
        raise Unreadable("The file is protected by a password. Save a copy without one, and send that.")
    if "xl/workbook.bin" in archive.namelist():
        raise Unreadable(f"The file is a binary (.xlsb) workbook. {SAVE_AGAIN}")
    if ARC_CONTENT_TYPES not in archive.namelist():
        raise Unreadable("The file is a ZIP of something else, and not a workbook. Send the .xlsx file itself.")


def number_formats(archive: zipfile.ZipFile) -> dict[int, str]:
    """Returns the format of each style, by the style's number."""
    if ARC_STYLE not in archive.namelist():
        return {}
    styles = fromstring(archive.read(ARC_STYLE))
    codes = {str(number): code for number, code in (EAST_ASIAN_FORMATS | BUILTIN_FORMATS).items()}
    codes |= {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    used = (codes.get(each.get("numFmtId", "0"), "General") for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {number: code[:255] for number, code in enumerate(used)}


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()
