"""A job whose solution is a workbook. It is read once, and each test is a rule."""

import io
import threading
from collections.abc import Callable, Sequence

from dicast.internal.v1.job_pb2 import JobResult, Manifest
from dicast.limits import MB
from dicast.v1.files_pb2 import Digest
from dicast.v1.language_pb2 import Language
from dicast.v1.rule_pb2 import Rule
from dicast.workbooks.kinds import WORKBOOK_LANGUAGE
from dicast_judge.grading.endings import limit_in_words
from dicast_judge.grading.prepared import BrokenToolchain
from dicast_judge.grading.slot import Slot
from dicast_judge.sandbox.box import Box
from dicast_judge.sandbox.errors import SandboxError
from dicast_judge.workbooks.checks import result_of
from dicast_judge.workbooks.launching import reader_launch
from dicast_judge.workbooks.report import Cell, Report, report_in, request_for
from dicast_judge.workbooks.values import as_expected
from dicast_rules.previews import preview

MODELS_KEPT = 4
models: dict[tuple[str, bytes], Report] = {}
"""What was read of model workbooks lately, by digest and request."""
models_lock = threading.Lock()


def grade_workbook(
    slot: Slot, workbook: bytes, manifest: Manifest, numbers: Sequence[int], read_blob: Callable[[Digest], bytes]
) -> JobResult:
    """A workbook that cannot be read is like a source that does not compile: no rule is tried, and it is told why."""
    rules = {number: manifest.tests[number - 1].rule for number in numbers}
    expected = {}
    if needing := {number: rule for number, rule in rules.items() if rule.model}:
        model = read_model(slot, manifest.model_workbook, list(needing.values()), read_blob)
        if model.refusal:
            return JobResult(failure=f"The model workbook cannot be used. {model.refusal}", hopeless=True)
        for (number, rule), cells in zip(needing.items(), model.areas, strict=True):
            if lack := lack_in(cells):
                return JobResult(failure=f"Rule {number} is on {rule.cell}, and the model {lack}.", hopeless=True)
            expected[number] = [as_expected(cell, model.counts_from_1904) for cell in cells or ()]
    report = read(slot, slot.workbooks, workbook, list(rules.values()))
    if report.refusal:
        return JobResult(compile_error=True, compiler_message=report.refusal[:1000])
    result = JobResult()
    for (number, rule), cells in zip(rules.items(), report.areas, strict=True):
        result.tests.append(result_of(rule, cells, report.counts_from_1904, expected.get(number, ())))
        result.tests[-1].number = number
    return result


def lack_in(cells: list[Cell] | None) -> str:
    if cells is None:
        return "has no such sheet"
    if any(cell.formula and cell.value is None for cell in cells):
        return "has a formula with no saved value there"
    return "has nothing there" if all(cell.value is None for cell in cells) else ""


def read_model(slot: Slot, digest: Digest, rules: list[Rule], read_blob: Callable[[Digest], bytes]) -> Report:
    if not (report := models.get(key := (digest.hash, request_for(rules)))):
        report = read(slot, slot.models, read_blob(digest), rules)
    with models_lock:
        models.pop(key, None)
        if not report.refusal:
            models[key] = report
        if len(models) > MODELS_KEPT:
            del models[next(iter(models))]
    return report


def read(slot: Slot, box: Box, workbook: bytes, rules: list[Rule]) -> Report:
    launch = reader_launch(request_for(rules), slot.memory.total)
    outcome = slot.run(box, launch, workbook)
    if not outcome.exceeded and (report := report_in(outcome.stdout, rules)):
        return report
    prove_reader(slot)  # the file is to blame only if the reader still works
    cause = f"The workbook is too large or too complex to read. {limit_in_words(outcome, launch.limits)}"
    return Report(refusal=f"{cause} Remove the rows, columns and sheets that the task does not need.")


def prove_reader(slot: Slot) -> Language:
    """The self-test, and what a node then announces. Raises BrokenToolchain."""
    # Slow to import. Doing so also leaves its bytecode on disk, which the sandbox can read but could not write.
    import openpyxl

    book = openpyxl.Workbook()
    rules = [Rule(cell="A1")]
    book.worksheets[0].append([42])
    book.save(saved := io.BytesIO())
    launch = reader_launch(request_for(rules), slot.memory.total)
    try:
        outcome = slot.run(slot.workbooks, launch, saved.getvalue())
        report = report_in(outcome.stdout, rules)
        if report and [cell.value for cells in report.areas for cell in cells or ()] == [42]:
            name = "Excel workbook"
            version = f"openpyxl {openpyxl.__version__}"
            most = slot.memory.total // MB
            return Language(id=WORKBOOK_LANGUAGE, name=name, version=version, time_factor=1, max_memory_limit_mb=most)
        reason = f"{limit_in_words(outcome, launch.limits)} {preview(outcome.stderr[-300:] or outcome.stdout)}"
    except SandboxError as error:
        reason = str(error)
    advice = "Check that dicast's Python and packages are readable by every user."
    message = f"Excel tasks are off because the reader fails its self-test ({' '.join(reason.split())}). {advice}"
    raise BrokenToolchain(message, WORKBOOK_LANGUAGE)
