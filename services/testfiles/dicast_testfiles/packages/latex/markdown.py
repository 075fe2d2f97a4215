"""Builds the Markdown of a converted statement.

Whether `*` or `$` opens or closes anything depends on the characters on both sides. So spans are first marked with
private characters, and get their real marks when the whole text is known.
"""

import re

from dicast_testfiles.packages.markup import code_span

BOLD = "\ue000\ue001"
ITALIC = "\ue002\ue003"
STRUCK = "\ue004\ue005"
MATHS = "\ue006\ue007"
CODE = "\ue008\ue009"
BREAK = "\ue00a"  # a line break within a paragraph
INDENT = "\ue00b"  # a space that must stay
LINE = "\ue00c"  # a line end that must stay
BLOCK = "\ue00d"  # the start of a paragraph that no span may enclose
MARKS = {BOLD: "**", ITALIC: "*", STRUCK: "~~", MATHS: "$"}
PRIVATE = re.compile("[\ue000-\ue00f]")
OPENERS = BOLD[0] + ITALIC[0] + STRUCK[0]
CLOSERS = BOLD[1] + ITALIC[1] + STRUCK[1]


def paragraphs(text: str) -> list[str]:
    trimmed = (re.sub(" {2,}", " ", part).strip(f" {BREAK}") for part in text.split("\n"))
    return [part for part in trimmed if part.strip("\xa0 ")]


def block(text: str) -> str:
    return f"\n{BLOCK}{text.replace(chr(10), LINE)}\n"


def verbatim(text: str) -> str:
    return block(text.replace(" ", INDENT))


def flat(text: str) -> str:
    """Returns the text on one line, for a heading or a cell."""
    return " ".join(re.sub(f"[{BREAK}{LINE}{INDENT}{BLOCK}\n]", " ", text).split(" ")).strip()


def styled(text: str, style: str) -> str:
    opener = style[0]
    closer = style[1]

    def styled_paragraph(part: str) -> str:
        inner = part.strip(f" \xa0{BREAK}")
        if not inner or inner.startswith(BLOCK):
            return part
        before, _, after = part.partition(inner)
        unmarked = inner.replace(opener, "").replace(closer, "")
        return f"{before}{opener}{unmarked}{closer}{after}"

    return "\n".join(map(styled_paragraph, text.split("\n")))


def as_code(text: str) -> str:
    """Marks the text as code. Formulas and line breaks stay outside the code."""
    parts = re.split(f"({MATHS[0]}[^{MATHS}]*+{MATHS[1]}|{BLOCK}[^\n]*+|[\n{BREAK}])", text)
    pieces = []
    for index, part in enumerate(parts):
        is_separator = index % 2 == 1
        if is_separator or not part.strip():
            pieces.append(part)
        else:
            code = PRIVATE.sub("", part).replace("\xa0", " ")
            pieces.append(CODE[0] + code + CODE[1])
    return "".join(pieces)


def lines_of(text: str) -> list[str]:
    joined = (LINE * 2).join(paragraphs(text)).replace(BLOCK, "")
    return re.sub(f" ?(?:{BREAK} ?)++", f"\\\\{LINE}", joined).split(LINE)


def prefixed(text: str, first: str, rest: str) -> str:
    """Puts `first` before the first line and `rest` before the others, for a list item or a quotation."""
    lines = []
    for index, line in enumerate(lines_of(text)):
        prefix = first if index == 0 else rest
        if not line:
            prefix = prefix.rstrip()
        lines.append(prefix.replace(" ", INDENT) + line)
    return LINE.join(lines)


def table(rows: list[list[str]]) -> str:
    width = max(map(len, rows))
    cells = [[flat(cell).replace("|", r"\|") for cell in row] for row in rows]
    cells[0] += [""] * (width - len(cells[0]))
    return block("\n".join(f"| {' | '.join(row)} |" for row in (cells[0], ["---"] * width, *cells[1:])))


def finished(text: str) -> str:
    text = "\n".join(lines_of(text))
    for style in (*MARKS, CODE):
        between_neighbours = " " if style == MATHS else ""
        text = text.replace(style[1] + style[0], between_neighbours)
    text = re.sub(f"{CODE[0]}([^{CODE}]*+){CODE[1]}", lambda match: code_span(match[1]), text)
    # A character reference is punctuation to the parser, and the same letter or digit to the reader.
    for pattern in (
        rf"\d(?={MATHS[0]})|(?<={MATHS[1]})\d",
        rf"[^\W_](?=[{OPENERS}]++[^\w\s])|(?<=[^\w\s][{CLOSERS}])[^\W_]",
    ):
        text = re.sub(pattern, lambda match: f"&#{ord(match[0])};", text)
    for style, mark in MARKS.items():
        text = text.replace(style[0], mark).replace(style[1], mark)
    if not text:
        return ""
    return PRIVATE.sub("", text.replace(INDENT, " ")) + "\n"
