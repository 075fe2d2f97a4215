"""Writes a workbook of one sheet, piece by piece.

A library would keep the rows in memory or on disk until the end, and the client would have to install it.
"""

import itertools
import re
import weakref
import zipfile
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from html import escape

from dicast_rules.zipping import Outlet

Cell = str | float | datetime

DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
SHEET_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
PACKAGE_NAMESPACE = "http://schemas.openxmlformats.org/package/2006"
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
SHEET_PATH = "xl/worksheets/sheet1.xml"
TEXT_STYLE = 1
TIME_STYLE = 2
FIXED_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{PACKAGE_NAMESPACE}/content-types">
        <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
        <Default Extension="xml" ContentType="application/xml"/>
        <Override PartName="/xl/workbook.xml" ContentType="{MEDIA_TYPE}.sheet.main+xml"/>
        <Override PartName="/xl/styles.xml" ContentType="{MEDIA_TYPE}.styles+xml"/>
        <Override PartName="/{SHEET_PATH}" ContentType="{MEDIA_TYPE}.worksheet+xml"/></Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{PACKAGE_NAMESPACE}/relationships">
        <Relationship Id="rId1" Type="{RELATION}/officeDocument" Target="xl/workbook.xml"/></Relationships>""",
    "xl/workbook.xml": f"""<workbook xmlns="{SHEET_NAMESPACE}" xmlns:r="{RELATION}">
        <sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>""",
    "xl/_rels/workbook.xml.rels": f"""<Relationships xmlns="{PACKAGE_NAMESPACE}/relationships">
        <Relationship Id="rId1" Type="{RELATION}/worksheet" Target="worksheets/sheet1.xml"/>
        <Relationship Id="rId2" Type="{RELATION}/styles" Target="styles.xml"/></Relationships>""",
    # The three cell styles are for numbers, for text (the built-in format 49), and for times.
    "xl/styles.xml": f"""<styleSheet xmlns="{SHEET_NAMESPACE}">
        <numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>
        <fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>
        <fills count="2">
            <fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
        <borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
        <cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
        <cellXfs count="3">
            <xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
            <xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
            <xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/></cellXfs>
        <cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>""",
}
SHEET_START = f"""{DECLARATION}<worksheet xmlns="{SHEET_NAMESPACE}">
    <sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>"""
# A printed row stays on one page.
SHEET_END = '</sheetData><pageSetup fitToWidth="1" fitToHeight="0"/></worksheet>'
ROWS_MEASURED = 200
"""The widths of the columns come before the rows in the file, so the first rows decide them."""
NARROWEST_COLUMN = 12
WIDEST_COLUMN = 80
DAY_ZERO = datetime(1899, 12, 30)
# What XML cannot hold is written as _x0001_, and so is the underscore of text that already looks like that.
NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class XlsxWriter:
    """Each method returns the next bytes of the file. Text stays text, whatever it looks like."""

    suffix = ".xlsx"

    def __init__(self) -> None:
        self._outlet = Outlet()
        self._archive = zipfile.ZipFile(self._outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
        for path, part in FIXED_PARTS.items():
            self._archive.writestr(path, DECLARATION + part)
        self._sheet = self._archive.open(SHEET_PATH, "w")
        # A download can be refused or dropped before `finish`, and zipfile complains of an archive with an open entry.
        weakref.finalize(self, self._sheet.close)
        self._waiting: list[Sequence[Cell]] = []
        self._row_count = 0

    def add(self, rows: Iterable[Sequence[Cell]]) -> bytes:
        self._waiting += rows
        if self._row_count + len(self._waiting) >= ROWS_MEASURED:
            self._write_waiting_rows()
        return self._outlet.take()

    def finish(self) -> bytes:
        self._write_waiting_rows()
        self._sheet.write(SHEET_END.encode())
        self._sheet.close()
        self._archive.close()
        return self._outlet.take()

    def _write_waiting_rows(self) -> None:
        if not self._row_count:
            self._sheet.write(f"{SHEET_START}{columns_xml(self._waiting)}<sheetData>".encode())
        for row in self._waiting:
            self._row_count += 1
            cells = (cell_xml(f"{column_name(index)}{self._row_count}", cell) for index, cell in enumerate(row))
            self._sheet.write(f'<row r="{self._row_count}">{"".join(cells)}</row>'.encode())
        self._waiting.clear()


def columns_xml(rows: Sequence[Sequence[Cell]]) -> str:
    """Makes each column wide enough for these rows. A width counts digits, and many letters are wider."""
    columns = []
    for number, cells in enumerate(itertools.zip_longest(*rows, fillvalue=""), 1):
        longest = max(len(str(cell)) for cell in cells)
        width = min(max(NARROWEST_COLUMN, round(1.2 * longest) + 2), WIDEST_COLUMN)
        columns.append(f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>')
    return f"<cols>{''.join(columns)}</cols>" if columns else ""


def cell_xml(address: str, cell: Cell) -> str:
    if cell == "":
        return ""
    if isinstance(cell, str):
        text = NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(cell, quote=False))
        return f'<c r="{address}" s="{TEXT_STYLE}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
    if isinstance(cell, datetime):
        days = (cell.replace(microsecond=0) - DAY_ZERO) / timedelta(days=1)
        return f'<c r="{address}" s="{TIME_STYLE}"><v>{days}</v></c>'
    return f'<c r="{address}"><v>{cell:.15g}</v></c>'


def column_name(index: int) -> str:
    """Returns A for 0, and AA for 26."""
    letter = chr(ord("A") + index % 26)
    return letter if index < 26 else column_name(index // 26 - 1) + letter
