"""The statement, without what problemtools cannot typeset. An import gets the original from the sidecar."""

import re
from urllib.parse import unquote

from dicast_rules.formulas import with_pipes_hidden
from dicast_testfiles.packages.statements import CODE, formulas_outside_code

# Pandoc gives a wider table column widths that problemtools' LaTeX class does not understand.
WIDEST_TABLE = 72
PARTS = re.compile(
    rf"{CODE}|(?P<table>^\|[^\n]*+\n\|[-:| ]++(?:\n\|[^\n]*+)++)"
    r"|!\[(?P<alt>[^\]]{0,500}+)\]\((?P<file>[^)\s]{1,500}+)(?: \"[^\"\n]{0,500}+\")?\)",
    re.MULTILINE,
)


def statement_for_kattis(text: str, images: dict[str, str]) -> str:
    """Returns the statement to export. `images` has each image's name in the package."""

    def replaced(match: re.Match[str]) -> str:
        if match["table"]:
            return match[0] if max(map(len, match[0].split("\n"))) <= WIDEST_TABLE else as_list(match[0])
        if not match["file"]:
            return match[0]
        name = images.get(unquote(match["file"]), "")
        if name.endswith((".png", ".jpg", ".jpeg")):
            return match[0].replace(f"]({match['file']}", f"]({name}")
        return f"[{match['alt'] or match['file']}]({name or match['file']})"

    return PARTS.sub(replaced, with_plain_dollars(text))


def with_plain_dollars(text: str) -> str:
    """Rewrites formulas for Pandoc, which knows only `$$n$$`, and `$n$` with no space inside or digit after it."""
    pieces = []
    position = 0
    for formula in formulas_outside_code(text):
        pieces.append(text[position : formula.start])
        position = formula.end
        mark = "$$" if formula.display else "$"
        pieces.append(f"{mark}{formula.latex}{mark}")
        if text[position : position + 1].isdigit():
            pieces.append(f"&#{ord(text[position])};")
            position += 1
    return "".join(pieces) + text[position:]


def as_list(table: str) -> str:
    header, _, *rows = map(cells_of, table.split("\n"))
    items = (
        "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip(header, row, strict=False) if cell)
        for row in rows
    )
    return "\n" + "\n".join(f"- {item}" for item in items)


def cells_of(row: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", with_pipes_hidden(row.strip(), r"\\|"))[1:]
    return [cell.strip().replace(r"\|", "|") for cell in cells]
