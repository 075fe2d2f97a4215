"""What staff are told about a rule's calculation. Students never see it, so it may give values away."""

from collections.abc import Sequence

from dicast.errors import quoted
from dicast_judge.tasks.workbook.report import Cell, Note
from dicast_rules.workbooks.areas import Area

MAX_DOUBT_LENGTH = 200


def notice_about(area: Area, cells: Sequence[Cell]) -> str:
    """Names the first cell of each kind that a person should look at."""
    notes = [(area.cell_name(position), cell.note) for position, cell in enumerate(cells) if cell.note]
    unknown = [(name, note) for name, note in notes if note.is_unknown]
    doubted = [(name, note) for name, note in notes if note.doubt]
    replaced = [(name, note) for name, note in notes if note.replaced is not None]
    sentences = []
    if unknown:
        name, note = unknown[0]
        sentences.append(f"{name} was not checked with the changed inputs, because {doubt_of(note)}.")
    elif doubted:
        name, note = doubted[0]
        sentences.append(f"{name} rests on a value that was not checked, because {doubt_of(note)}.")
    if replaced:
        name, note = replaced[0]
        saved = quoted(note.replaced) if isinstance(note.replaced, str) else str(note.replaced).removesuffix(".0")
        sentences.append(f"{name} was saved as {saved}, which is not what its formula gives.")
    return " ".join(sentences)


def doubt_of(note: Note) -> str:
    """It has names from the workbook in it, which are shown in a terminal."""
    return "".join(filter(str.isprintable, note.doubt[:MAX_DOUBT_LENGTH]))
