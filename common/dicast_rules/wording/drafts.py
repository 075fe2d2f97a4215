"""Says what a change did to a problem's draft, for the pages and the command line."""

from dicast.v1.rule_pb2 import RuleList
from dicast.v1.test_pb2 import TestList
from dicast.v1.version_pb2 import Version

NOTHING_CHANGED = "Nothing changed: it was like that already."


def outcome_in_words(done: str, revision: int, result: Version | TestList | RuleList, if_draft: str = "") -> str:
    """Returns `done` only if the change, which was sent with this revision, changed something.

    `if_draft` follows it while there is a draft.
    """
    if result.revision == revision:
        return NOTHING_CHANGED
    if result.draft:
        return f"{done} {if_draft}".rstrip()
    number = result.number if isinstance(result, Version) else result.version
    return f"{done} That is version {number} again, so the draft was discarded."
