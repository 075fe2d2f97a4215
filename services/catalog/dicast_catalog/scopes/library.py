"""The library as a scope: it is always open, and a submission is read by its sender and the problem's editors."""

from dicast.v1.problem_pb2 import FEEDBACK_FULL
from dicast.v1.submission_pb2 import Submission
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform import record
from dicast_catalog.platform.database import Sql
from dicast_catalog.scopes.contract import Permissions, Scope, ScopeTicket
from dicast_catalog.scopes.editors import EDITABLE


class Library(Scope):
    storage_share = "submissions"

    @property
    def all_or_nothing(self) -> bool:
        return False

    def check_language(self, language: str) -> None:
        """The library allows every language that the problem does."""

    def check_open(self) -> None:
        """The library has no opening times."""

    def label(self, new: Submission) -> None:
        """A submission that names no other scope is in the library."""

    def lane_of(self, submission: Submission) -> str:
        return ""

    def ticket(self) -> ScopeTicket:
        return ScopeTicket(parameters={})

    async def lock_version(self, sql: Sql, caller: Caller) -> None:
        """A submission in the library may be judged on any published version."""

    async def note(self, sql: Sql, caller: Caller, text: str, problem_id: int) -> None:
        await record.note(sql, caller, text, problem_id=problem_id)


def permissions(is_secret: str) -> Permissions:
    """Returns the library's permissions, given the condition that another scope keeps the problem of `s` secret."""
    own = f"s.user_id = $caller_id AND $external_user IN ('', s.external_user) AND NOT s.draft AND NOT {is_secret}"
    # A service gets a student's view of what it sent for its users, even on its own problems, since it passes that on.
    sent_for_a_user = "s.user_id = $caller_id AND s.external_user <> ''"
    return Permissions(
        readable=f"{EDITABLE} OR ({own})",
        sees_everything=f"{EDITABLE} AND NOT ({sent_for_a_user})",
        verdicts_only=f"p.feedback <> {FEEDBACK_FULL}",
    )
