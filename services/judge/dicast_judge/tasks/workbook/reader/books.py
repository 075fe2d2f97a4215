"""A whole workbook: its sheets, number formats and names, or why it cannot be graded."""

import io
import re
import unicodedata
import zipfile
from xml.etree.ElementTree import fromstring

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import MAC_EPOCH
from openpyxl.xml.constants import ARC_CONTENT_TYPES, ARC_STYLE

from .formulas import names_for_cells
from .sheets import Sheet

MAX_UNPACKED_MB = 64
SAVE_AGAIN = 'Open it in Excel, LibreOffice or Google Sheets, save it as "Excel Workbook (.xlsx)", and send that.'
RECALCULATE = "Ctrl+Alt+F9 in Excel, Ctrl+Shift+F9 in LibreOffice"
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
        names = fromstring(index).iterfind("{*}definedNames/{*}definedName")
        self.names_of_cells = names_for_cells({each.get("name", ""): each.text or "" for each in names})
        self._sheets: dict[str, Sheet] = {}
        self._first = ""
        for entry, relation in package.parser.find_sheets():
            with package.archive.open(relation.target) as source:
                self._sheets[folded(entry.name)] = Sheet(source, package.shared_strings, package.wb.epoch)
            if not self._first and entry.state == "visible" and relation.Type.endswith("/worksheet"):
                self._first = folded(entry.name)
        if not self._sheets:
            raise Unreadable(f"The workbook has no sheets. {SAVE_AGAIN}")
        self._check_calculated(index)

    def sheet(self, name: str) -> Sheet | None:
        """Returns the sheet of this name, or without a name the first that is not hidden or a chart."""
        return self._sheets.get(folded(name) or self._first)

    def _check_calculated(self, index: bytes) -> None:
        """Refuses a workbook whose formulas were never calculated."""
        # Libraries that cannot calculate save no result, or save 0 and ask for a calculation on opening.
        placeholders = {None, 0.0} if re.search(rb'fullCalcOnLoad="(1|true)"', index) else {None}
        results = set().union(*(sheet.results for sheet in self._sheets.values()))
        if results and results <= placeholders:
            cause = "The workbook was saved with no values for its formulas, and dicast does not calculate them."
            raise Unreadable(f"{cause} Open it, recalculate it ({RECALCULATE}), save it, and send it again.")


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
