"""What the pages and the commands say about the version that submissions are judged on again."""

from collections.abc import Sequence

from dicast.v1.rejudge_pb2 import REJUDGE_STATE_APPLIED, REJUDGE_STATE_DISCARDED, REJUDGE_STATE_READY, RejudgeVersion
from dicast.v1.submission_pb2 import Submission


def choice_in_words(choice: RejudgeVersion, state: int = REJUDGE_STATE_READY) -> str:
    name = f"{choice.label} ({choice.problem})" if choice.label else choice.problem
    words = f"{name}: version {choice.version}"
    if choice.version == choice.newest_version:
        words += ", the newest"
    words += "."
    if choice.contest_version not in (0, choice.version):
        if state == REJUDGE_STATE_APPLIED:
            words += f" The contest had version {choice.contest_version} before."
        elif state != REJUDGE_STATE_DISCARDED:
            words += f" Applying moves the contest there from version {choice.contest_version}."
    if misses_newest(choice):
        words += f" Version {choice.newest_version} is newer, and an editor of the problem can rejudge on that."
    return words


def misses_newest(choice: RejudgeVersion) -> bool:
    return choice.version < choice.newest_version


def retry_in_words(submission: Submission, choices: Sequence[RejudgeVersion]) -> str:
    """`choices` is what ListRejudgeVersions gives for the submission's problem, if that is in a contest."""
    version = submission.judging.version
    words = f"Submission {submission.id} is being judged again, on version {version}."
    for choice in choices:
        if choice.newest_version > version:
            words += (
                f" That is the contest's, and version {choice.newest_version} is newer. To use it, an editor of the"
                f" problem starts a rejudge of {choice.label}."
            )
    return words
