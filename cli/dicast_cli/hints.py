"""What the command line adds to a refusal: the command or option that is the way out."""

from collections import defaultdict

from dicast.errors import DicastError, Reason

HINTS: dict[str, str] = {
    Reason.NO_TOKEN: "Set DICAST_TOKEN. `dicast login` gets one.",
    Reason.INVALID_TOKEN: "`dicast login` gets a new one.",
    Reason.CONFIGURED_TOKEN: "It is the catalog's DICAST_ADMIN_TOKEN.",
    Reason.PROBLEM_ARCHIVED: "`dicast problem set {problem} --active` brings it back.",
    Reason.PROBLEM_EXISTS: "To replace its draft, add --replace.",
    Reason.NOT_PUBLISHED: "`dicast problem publish {problem}` publishes it.",
    Reason.NOT_A_PROGRAMMING_PROBLEM: "`dicast rules export` saves its rules.",
    Reason.NOT_AN_EXCEL_TASK: "An Excel task is created with `--kind spreadsheet`.",
    Reason.NO_MODEL_WORKBOOK: "`dicast rules model` uploads one.",
    Reason.NO_WORKBOOK_READER: "On a node, `dicast doctor` says what is missing.",
    Reason.UNKNOWN_PROTOCOL: "Add --protocol testlib or --protocol kattis.",
    Reason.UNKNOWN_NODE: "`dicast status` lists them.",
    Reason.RESULTS_FINAL: "`dicast contest set {contest} --not-final` allows changes.",
}


def with_hint(error: DicastError) -> str:
    """Returns the error's message followed by the hint for its reason, if there is one."""
    if error.reason not in HINTS:
        return str(error)
    hint = HINTS[error.reason].format_map(defaultdict(lambda: "NAME", error.metadata))
    return f"{error} {hint}"
