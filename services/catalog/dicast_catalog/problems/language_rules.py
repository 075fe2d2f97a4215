"""Which languages a version may allow, and whether anyone could submit to it.

`known` is always the languages of every node on record, so a node that is away for a few days still counts.
"""

from collections.abc import Sequence

from dicast.errors import Invalid, NotReady, quoted
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import ProblemKind
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR
from dicast.v1.version_pb2 import Version
from dicast_rules.languages import languages_for
from dicast_rules.manifests import with_role
from dicast_rules.source_languages import CODES
from dicast_rules.wording.words import role_in_words


def check_chosen(wanted: Sequence[str], current: Sequence[str], known: Sequence[Language]) -> None:
    """An editor may add the languages that a node has, and keep those that are allowed now."""
    acceptable = {*current, *(each.id for each in known)}
    if unknown := [each for each in wanted if each not in acceptable]:
        raise Invalid(f"There is no language {quoted(unknown[0])} here. {choices(known)}", "languages")


def check_copied(wanted: Sequence[str], current: Sequence[str], known: Sequence[Language], advice: str) -> None:
    """A package or an earlier version may also allow built-in languages that are not installed here."""
    try:
        check_chosen(wanted, [*current, *CODES], known)
    except Invalid as refusal:
        raise Invalid(f"{refusal} {advice}", "languages") from None


def check_can_be_solved(kind: ProblemKind.ValueType, version: Version, known: Sequence[Language]) -> None:
    """Refuses a version to which every submission would be refused. Before any node has started, nobody can tell."""
    if not known:
        return
    fitting = languages_for(kind, known)
    if not fitting:
        raise nobody_could_submit("no judge node has a language for this kind of task", "Tell the admin.")
    allowed = [each for each in fitting if not version.languages or each.id in version.languages]
    if not allowed:
        raise nobody_could_submit(f"it allows only {', '.join(version.languages)}", choices(fitting))
    for role in (PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR):
        for program in with_role(version.programs, role):
            if all(each.id != program.language for each in known):
                cause = f"its {role_in_words(role)} is in {program.language}, which no judge node has"
                raise nobody_could_submit(cause, "Ask the admin to install it, or use another language.")
    needed = max(test.memory_limit_mb or version.memory_limit_mb for test in version.tests)
    available = max(each.max_memory_limit_mb for each in allowed)
    if needed > available:
        cause = f"it allows {needed} MB, and no judge node can give more than {available} MB"
        raise nobody_could_submit(cause, "Lower the memory limit, or ask the admin for a larger node.")


def nobody_could_submit(cause: str, advice: str) -> NotReady:
    return NotReady(f"Nothing was published, since nobody could submit to it: {cause}. {advice}")


def choices(known: Sequence[Language]) -> str:
    if not known:
        return "No judge node has reported a language yet. Start one, or try again in a moment."
    return f"Choose from {', '.join(sorted({each.id for each in known}))}."
