"""Which language a source file is in."""

import os
import re
from collections.abc import Iterable, Sequence

from dicast.errors import Invalid, NotReady, quoted
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import ProblemKind
from dicast_rules.source_languages import CODES, LANGUAGES
from dicast_rules.tasks.kinds import task_of


def choose_language(languages: Sequence[Language], wanted: str, filename: str) -> Language:
    """Returns the language with the id `wanted`, or else the one that the file's suffix selects."""
    if not languages:
        raise NotReady("No judge node has reported a language yet. Start one, or try again in a moment.")
    suffix = os.path.splitext(filename)[1]
    if wanted:
        found = [language for language in languages if language.id == wanted.lower()]
        trouble = f"There is no language {quoted(wanted)} here"
    elif not filename:
        found = []
        trouble = "The source has no file name, so it needs a `language`"
    else:
        # Case matters first, because `.C` is C++.
        found = [language for form in (suffix, suffix.lower()) for language in languages if form in language.suffixes]
        trouble = f"No language here goes with the file name {quoted(filename)}"
    if not found:
        choices = ", ".join(id_with_suffix(language) for language in languages)
        raise Invalid(f"{trouble}; choose one of {choices}.", "language")
    return found[0]


def choose_solutions_language(
    kind: ProblemKind.ValueType, languages: Sequence[Language], wanted: str, filename: str
) -> Language:
    """Chooses as `choose_language` does, and refuses a language that this kind of task cannot be solved in."""
    chosen = choose_language(languages, wanted, filename)
    if not task_of(kind).takes(chosen):
        choices = ", ".join(map(id_with_suffix, languages_for(kind, languages)))
        advice = f"Choose one of {choices}." if choices else "No judge node has a language for it. Tell the admin."
        cause = "serves only SQL tasks" if chosen.only_for_sql_tasks else "cannot be used for this kind of task"
        raise Invalid(f"{chosen.name} {cause}. {advice}", "language")
    return chosen


def languages_for(kind: ProblemKind.ValueType, languages: Iterable[Language]) -> list[Language]:
    """Returns those of the languages that this kind of task can be solved in."""
    return list(filter(task_of(kind).takes, languages))


def id_with_suffix(language: Language) -> str:
    return f"{language.id} ({language.suffixes[0]})" if language.suffixes else language.id


def suffix_for(kind: ProblemKind.ValueType, languages: Sequence[Language], language: str, filename: str) -> str:
    """Returns the suffix to save a source with: its file's own if that fits its language, or else the usual one."""
    if suffix := task_of(kind).suffix:
        return suffix
    fitting: list[str] = []
    for each in languages:
        if each.id == language and each.usual_suffix:
            fitting += [each.usual_suffix, *each.suffixes]
    if language in CODES:  # no judge node may have it any more
        fitting += LANGUAGES[CODES[language]].suffixes
    own = os.path.splitext(filename)[1]
    if own in fitting:
        return own
    if fitting:
        return fitting[0]
    return own if re.fullmatch(r"\.[A-Za-z0-9+]{1,8}", own) else ".txt"


def check_allowed(allowed: Sequence[str], language: str, by: str = "problem") -> None:
    if allowed and language not in allowed:
        raise Invalid(f"This {by} takes only {', '.join(allowed)}, and not {language}.", "language")
