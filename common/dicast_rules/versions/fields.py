"""The fields of a version. Every list here follows from the Version message and from SETTINGS."""

from dataclasses import dataclass
from typing import ClassVar

from dicast.v1.version_pb2 import Version


@dataclass(frozen=True, kw_only=True)
class Setting:
    """A plain field of a version. Its check, its option of `problem edit` and its place in a form follow from this."""

    kind: ClassVar[str]
    """It tells the classes apart in a template."""
    field: str
    help: str
    """What the command line says of it."""
    label: str = ""
    """What the grading page calls it. Without a label, it is not on that page."""
    placeholder: str = ""
    """What that page shows while it is not set."""

    @property
    def words(self) -> str:
        return field_name_in_words(self.field)


@dataclass(frozen=True, kw_only=True)
class Line(Setting):
    """One line of text."""

    kind = "line"
    longest: int


@dataclass(frozen=True, kw_only=True)
class Number(Setting):
    """A whole number, where 0 leaves the choice to dicast."""

    kind = "number"
    highest: int
    unit: str


@dataclass(frozen=True, kw_only=True)
class Switch(Setting):
    """Yes or no."""

    kind = "switch"
    opposite: str
    """The option that turns it off, without its dashes."""


SETTINGS: tuple[Line | Number | Switch, ...] = (
    Line(field="credit", longest=1000, help="A line under the statement: its author, source and licence."),
    Switch(
        field="stop_at_failure",
        opposite="run-all",
        label="Stop at the first failed test",
        help="Whether later tests are run after one fails.",
    ),
    Switch(
        field="any_order",
        opposite="in-order",
        label="Lines or rows may come in any order",
        help="Whether an output's lines may come in any order.",
    ),
    Switch(
        field="ignore_prompts",
        opposite="count-prompts",
        label="Ignore the prompts of Python's input()",
        help="Whether what Python's input() prints is left out of the output.",
    ),
    Number(
        field="output_limit_mb",
        highest=2048,
        unit="MB",
        label="Output limit",
        placeholder="Automatic",
        help="0 is automatic.",
    ),
    Line(
        field="input_file",
        longest=60,
        label="Input file",
        placeholder="Standard input",
        help="The file that solutions read, such as input.txt. Empty is standard input.",
    ),
    Line(
        field="output_file",
        longest=60,
        label="Output file",
        placeholder="Standard output",
        help="The file that they write. Empty is standard output.",
    ),
    Number(
        field="max_passes",
        highest=100,
        unit="passes",
        label="Most passes on a test",
        placeholder="1",
        help="How often the checker or interactor may have a solution run on one test.",
    ),
)

DERIVED_FIELDS = ("number", "draft", "publish_time", "test_count", "revision", "interactive")
"""The catalog works these out, so they say nothing of what an editor made."""
FIELDS_WITH_OWN_METHODS = ("tests", "images", "attachments", "programs", "model_workbook")
LISTED_FIRST = ("title", "statement", "time_limit_ms", "memory_limit_mb", *(setting.field for setting in SETTINGS))
CONTENT_FIELDS = (
    *LISTED_FIRST,
    *(field.name for field in Version.DESCRIPTOR.fields if field.name not in LISTED_FIRST + DERIVED_FIELDS),
)
"""What the record, a comparison and an export look at."""
UPDATABLE_FIELDS = tuple(field for field in CONTENT_FIELDS if field not in FIELDS_WITH_OWN_METHODS)
"""What UpdateDraft changes."""


def field_name_in_words(field: str) -> str:
    """Returns "output limit" for `output_limit_mb`."""
    return field.removesuffix("_ms").removesuffix("_mb").replace("_", " ")
