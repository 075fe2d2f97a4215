"""Writes values and translated formulas as the smallest workbook that both engines open."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping

from openpyxl.utils.cell import get_column_letter
from openpyxl.xml.constants import CONTYPES_NS, PKG_REL_NS, REL_NS, SHEET_MAIN_NS

from ..areas import Area, Position
from .results import Error, Result, Results
from .translating import Translation, plain_sheet_name

CLASSIC_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#NULL!", "#NAME?", "#REF!")
NEEDS_ESCAPING = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
STYLES = (
    f'<styleSheet xmlns="{SHEET_MAIN_NS}"><fonts><font/></fonts><fills><fill><patternFill/></fill></fills>'
    '<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf xfId="0"/></cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)


def packed(sheet_count: int, values: Results, formulas: Mapping[Area, Translation]) -> bytes:
    strings: dict[str, int] = {}
    cells = {position: value_xml(value, strings) for position, value in values.items() if value is not None}
    for area, formula in formulas.items():
        for position in area.positions():
            cells.pop(position, None)
        kind = f' t="array" ref="{area.address}"' if formula.is_array else ""
        # IronCalc prints a warning for each formula that has no value.
        cells[area.sheet, area.top, area.left] = f"><f{kind}>{escaped(formula.text)}</f><v>0</v>"
    parts = index_parts(sheet_count) | sheet_parts(sheet_count, cells)
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{SHEET_MAIN_NS}">{"".join(map(string_xml, strings))}</sst>'
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return content.getvalue()


def value_xml(value: Result, strings: dict[str, int]) -> str:
    """Returns what follows a cell's address in its element. A text is added to `strings`."""
    if isinstance(value, bool):
        return f' t="b"><v>{int(value)}</v>'
    if isinstance(value, str):
        return f' t="s"><v>{strings.setdefault(value, len(strings))}</v>'
    if isinstance(value, Error):
        return f' t="e"><v>{value.code if value.code in CLASSIC_ERRORS else "#VALUE!"}</v>'
    return f"><v>{value!r}</v>"


def string_xml(text: str) -> str:
    text = NEEDS_ESCAPING.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return f'<si><t xml:space="preserve">{escaped(text)}</t></si>'


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def sheet_parts(sheet_count: int, cells: Mapping[Position, str]) -> dict[str, str]:
    sheets = [defaultdict[int, list[str]](list) for _ in range(sheet_count)]
    for position in sorted(cells):
        sheet, row, column = position
        sheets[sheet][row].append(f'<c r="{get_column_letter(column)}{row}"{cells[position]}</c>')
    parts = {}
    for number, rows in enumerate(sheets):
        data = "".join(f'<row r="{row}">{"".join(elements)}</row>' for row, elements in rows.items())
        text = f'<worksheet xmlns="{SHEET_MAIN_NS}"><sheetData>{data}</sheetData></worksheet>'
        parts[f"xl/worksheets/sheet{number}.xml"] = text
    return parts


def index_parts(sheet_count: int) -> dict[str, str]:
    entries = ""
    relations = relation_xml("styles", "styles", "styles.xml")
    relations += relation_xml("strings", "sharedStrings", "sharedStrings.xml")
    for number in range(sheet_count):
        entries += f'<sheet name="{plain_sheet_name(number)}" sheetId="{number + 1}" r:id="sheet{number}"/>'
        relations += relation_xml(f"sheet{number}", "worksheet", f"worksheets/sheet{number}.xml")
    index = f'<workbook xmlns="{SHEET_MAIN_NS}" xmlns:r="{REL_NS}"><sheets>{entries}</sheets></workbook>'
    main = relation_xml("main", "officeDocument", "xl/workbook.xml")
    return {
        "[Content_Types].xml": f'<Types xmlns="{CONTYPES_NS}"/>',
        "_rels/.rels": f'<Relationships xmlns="{PKG_REL_NS}">{main}</Relationships>',
        "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{PKG_REL_NS}">{relations}</Relationships>',
        "xl/workbook.xml": index,
        "xl/styles.xml": STYLES,
    }


def relation_xml(name: str, kind: str, target: str) -> str:
    return f'<Relationship Id="{name}" Type="{REL_NS}/{kind}" Target="{target}"/>'
