"""The cells that a question is about, each with the value that it is graded by."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from .areas import Position
from .books import Book
from .calculating.changing import Change, arrays_that_vary
from .calculating.graph import Graph
from .calculating.results import Error, Result
from .calculating.settling import Settlement
from .formulas import Formula, understood
from .questions import Question
from .sheets import Content, Value

NOT_CALCULATED = "the workbook is too large or too complex to calculate"


class Note(NamedTuple):
    """As report.Note."""

    doubt: str = ""
    is_unknown: bool = False
    replaced: Value = None
    is_unmoved: bool = False


class Answer(NamedTuple):
    """As report.Cell."""

    value: Value
    is_error: bool
    format: str
    formula: Formula | None
    note: Note | None


class SavedAnswers:
    """Answers from the saved values alone, for a workbook whose calculation has failed."""

    def __init__(self, book: Book) -> None:
        self._book = book

    def cells(self, question: Question) -> list[Answer]:
        book = self._book
        meaning = functools.cache(lambda text: understood(text if question.about_formulas else "", book.names_of_cells))
        contents = book.sheets[question.area.sheet].contents(*question.area[1:])
        answers = []
        for position, content in zip(question.area.positions(), contents, strict=True):
            value, is_error, style, formula = content
            note = None
            if question.about_values and (formula is not None or question.inputs):
                result, note = self._result(question, position, content)
                is_error = isinstance(result, Error)
                value = as_value(result)
            understanding = None if formula is None else meaning(formula)
            answers.append(Answer(value, is_error, book.formats.get(style, "General"), understanding, note))
        return answers

    def _result(self, question: Question, position: Position, content: Content) -> tuple[Result, Note | None]:
        value, is_error, _, formula = content
        if position in question.inputs:
            return question.inputs[position], None
        saved = Error(str(value)) if is_error else value
        if formula is None:
            return saved, None
        note = Note(NOT_CALCULATED, is_unknown=bool(question.inputs))
        return (saved if self._book.has_saved_values else None), note


class CalculatedAnswers(SavedAnswers):
    def __init__(self, book: Book, questions: Sequence[Question]) -> None:
        super().__init__(book)
        questions = [each for each in questions if each.about_values]
        inputs = {position for each in questions for position in each.inputs}
        wanted = [each.area for each in questions]
        if inputs:
            wanted += arrays_that_vary(book)
        self._graph = Graph(book, wanted, inputs)
        self._settlement = Settlement(self._graph)
        alike = defaultdict[str, list[Question]](list)
        for question in questions:
            if question.inputs:
                alike[question.change].append(question)
        self._changes = {
            key: Change(self._graph, self._settlement, group[0].inputs, [each.area for each in group])
            for key, group in alike.items()
        }

    def _result(self, question: Question, position: Position, content: Content) -> tuple[Result, Note | None]:
        owner = self._graph.owners.get(position)
        if change := self._changes.get(question.change):
            if reason := change.why_unknown(position):
                return self._settlement.values.get(position), Note(reason, is_unknown=True)
            doubt = change.doubts.get(owner, "") if owner else ""
            changed = change.values.get(position)
            is_unmoved = changed == self._settlement.values.get(position, content[0])
            return changed, Note(doubt, is_unmoved=is_unmoved) if doubt or is_unmoved else None
        doubt = self._settlement.doubts.get(owner, "") if owner else ""
        result = self._settlement.values.get(position, content[0])
        saved = self._graph.saved.get(position)
        replaced = None if saved == result else as_value(saved)
        return result, Note(doubt, replaced=replaced) if doubt or replaced is not None else None


def as_value(result: Result) -> Value:
    return result.code if isinstance(result, Error) else result
