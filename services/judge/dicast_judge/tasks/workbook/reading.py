"""Runs the reader of workbooks in a slot: on a solution, on a model workbook, or as a self-test."""

import io
import threading
from collections.abc import Callable
lazy import importlib.metadata

lazy import openpyxl

from dicast.limits import MB
from dicast.v1.files_pb2 import Digest
from dicast.v1.language_pb2 import Language
from dicast.v1.rule_pb2 import Rule
from dicast_judge.running.endings import limit_in_words
from dicast_judge.running.prepared import BrokenToolchain
from dicast_judge.running.slot import BoxMounts, Slot
from dicast_judge.sandbox.errors import SandboxError
from dicast_judge.tasks.workbook.launching import reader_launch, reader_mounts
from dicast_judge.tasks.workbook.questions import asks_for_values, request_for
from dicast_judge.tasks.workbook.report import Report, report_in
from dicast_rules.previews import preview
from dicast_rules.tasks.workbook import WORKBOOK

# There are two, so that a model workbook never enters the box where students' files are opened.
SOLUTIONS_BOX = "workbooks"
MODELS_BOX = "model workbooks"
LIBRARIES = ("openpyxl", "ironcalc", "formualizer")
MODELS_KEPT = 4
recent_models: dict[tuple[str, bytes], Report] = {}
"""What was read of model workbooks lately, by digest and request, with the last used at the end."""
recent_models_lock = threading.Lock()


def box_mounts() -> BoxMounts:
    mounts = reader_mounts()
    return {SOLUTIONS_BOX: mounts, MODELS_BOX: mounts}


def read_solution(slot: Slot, workbook: bytes, rules: list[Rule]) -> Report:
    return run_reader(slot, SOLUTIONS_BOX, workbook, rules)


def read_model(slot: Slot, digest: Digest, rules: list[Rule], read_blob: Callable[[Digest], bytes]) -> Report:
    key = (digest.hash, request_for(rules))
    report = recent_models.get(key)
    if report is None:
        report = run_reader(slot, MODELS_BOX, read_blob(digest), rules)
    with recent_models_lock:
        recent_models.pop(key, None)
        if is_worth_keeping(report):
            recent_models[key] = report
        if len(recent_models) > MODELS_KEPT:
            oldest = next(iter(recent_models))
            del recent_models[oldest]
    return report


def is_worth_keeping(model: Report) -> bool:
    """A result that is unknown may only have run out of time, and would fail every job for as long as it is kept."""
    return not model.refusal and not any(cell.is_unknown for cells in model.areas for cell in cells or ())


def run_reader(slot: Slot, box_name: str, workbook: bytes, rules: list[Rule]) -> Report:
    """Reads and calculates the workbook. If an engine crashes or runs into a limit, it reads the saved values alone."""
    attempts = (True, False) if any(map(asks_for_values, rules)) else (False,)
    for calculates in attempts:
        launch = reader_launch(request_for(rules, calculates), slot.memory.total)
        outcome = slot.run(slot.task_boxes[box_name], launch, workbook)
        if not outcome.exceeded and (report := report_in(outcome.stdout, rules)):
            return report
        prove_reader(slot)  # the file is to blame only if the reader still works
    cause = f"The workbook is too large or too complex to read. {limit_in_words(outcome, launch.limits)}"
    return Report(refusal=f"{cause} Remove the rows, columns and sheets that the task does not need.")


def prove_reader(slot: Slot) -> Language:
    """Runs the reader's self-test, and returns what a node then announces. Raises BrokenToolchain."""
    # Using openpyxl here also leaves its bytecode on disk, which the sandbox can read but could not write.
    book = openpyxl.Workbook()
    book.worksheets[0].append([40, "=A1+2"])
    saved = io.BytesIO()
    book.save(saved)
    rules = [Rule(cell="B1", model=True)]
    launch = reader_launch(request_for(rules), slot.memory.total)
    try:
        outcome = slot.run(slot.task_boxes[SOLUTIONS_BOX], launch, saved.getvalue())
        report = report_in(outcome.stdout, rules)
        if report and [(cell.value, cell.note) for cells in report.areas for cell in cells or ()] == [(42, None)]:
            return Language(
                id=WORKBOOK.name,
                name="Excel workbook",
                version=", ".join(f"{name} {importlib.metadata.version(name)}" for name in LIBRARIES),
                time_factor=1,
                max_memory_limit_mb=slot.memory.total // MB,
            )
        reason = f"{limit_in_words(outcome, launch.limits)} {preview(outcome.stderr[-300:] or outcome.stdout)}"
    except SandboxError as error:
        reason = str(error)
    advice = "Check that dicast's Python and packages are readable by every user."
    message = f"Excel tasks are off because the reader fails its self-test ({' '.join(reason.split())}). {advice}"
    raise BrokenToolchain(message, WORKBOOK.name)
