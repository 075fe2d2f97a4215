"""Workbooks for tests. Run as a program, it has LibreOffice save those in saved/ again."""

import io
import re
import subprocess
import tempfile
import zipfile
from pathlib import Path

import openpyxl

from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast.v1.problem_pb2 import PROBLEM_KIND_SPREADSHEET
from tests.running import at, zip_of

SAVED = Path(__file__).with_name("saved")
BUDGET = SAVED / "budget.xlsx"
RULES = b"""
[[rule]]
cell = "Totals!A1"
value = 1250.5
points = 2
hint = "Add up both costs."

[[rule]]
cell = "Totals!A1"
uses = "SUM"

[[rule]]
sheet = "Costs 2024"
"""


def workbook(*rows, title="Totals"):
    """As a library saves it, with no values for its formulas."""
    book = openpyxl.Workbook()
    book.active.title = title
    for row in rows:
        book.active.append(row)
    return as_file(book)


def as_file(book):
    saved = io.BytesIO()
    book.save(saved)
    return File(filename="book.xlsx", content=saved.getvalue())


def with_parts(file, parts):
    """`parts` has, by name, a function from the part's text to its new text."""
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        texts = {name: archive.read(name).decode() for name in archive.namelist()}
    return File(filename=file.filename, content=zip_of({name: parts.get(name, str)(texts[name]) for name in texts}))


def with_cells(*rows):
    """Each row is the XML of up to ten cells, as some program writes it."""
    data = "".join(f'<row r="{number}">{cells}</row>' for number, cells in enumerate(rows, 1))
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    size = f'<dimension ref="A1:J{len(rows)}"/>'
    sheet = f'<worksheet xmlns="{space}">{size}<sheetData>{data}</sheetData></worksheet>'
    return with_parts(workbook(), {"xl/worksheets/sheet1.xml": lambda _: sheet})


def with_saved(file, **values):
    """Saves a value beside the formulas of these cells of the first sheet, whatever they come to."""

    def edited(text):
        for cell, value in values.items():
            kind = ' t="str"' if isinstance(value, str) else ""
            text, count = re.subn(rf'<c r="{cell}">(<f.*?</f>)<v ?/>', rf'<c r="{cell}"{kind}>\1<v>{value}</v>', text)
            assert count == 1
        return text

    as_calculated = {"xl/workbook.xml": lambda text: text.replace('fullCalcOnLoad="1"', "")}
    return with_parts(file, {"xl/worksheets/sheet1.xml": edited} | as_calculated)


def met(result):
    return [each.verdict == VERDICT_ACCEPTED for each in result.tests]


def published_task(client, slug, rules=RULES, model=None, **options):
    client.create_problem(slug, kind=PROBLEM_KIND_SPREADSHEET, public=True, **options)
    if model:
        client.set_model_workbook(slug, model, **at(client, slug))
    client.import_rules(slug, rules, **at(client, slug))
    return client.publish(slug, ignore_warnings=True, **at(client, slug))


def save_with_libreoffice():
    source = (SAVED / "budget.fods").read_text()
    with tempfile.TemporaryDirectory() as scratch:
        for name, text, kinds in (
            ("budget", source, ("xlsx", "xls", "ods")),
            ("budget-1904", source.replace("1899-12-30", "1904-01-01"), ("xlsx",)),
        ):
            (path := Path(scratch, f"{name}.fods")).write_text(text)
            for kind in kinds:
                command = ["soffice", f"-env:UserInstallation=file://{scratch}/profile", "--headless", "--convert-to"]
                subprocess.run([*command, kind, "--outdir", SAVED, path], check=True)


if __name__ == "__main__":
    save_with_libreoffice()
