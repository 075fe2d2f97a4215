"""Writes events. An event names what changed, and is stored in the same transaction as the change.

Nothing else writes them. Once a statement from here has committed, the database wakes `News`, which tells the feeds.
"""

import enum

from dicast_catalog.platform.database import INSERT_EVENTS, Sql


class EventType(enum.StrEnum):
    CONTEST = "contest"
    TEAM = "team"
    SUBMISSION = "submission"
    """A team's submission was made, or has to be told of again."""
    RESULT = "result"
    """A submission, in a contest or not, has a new result."""
    CLARIFICATION = "clarification"


class WebhookEvent(enum.StrEnum):
    """What a webhook can be told of."""

    SUBMISSION = "submission.judged"
    EXECUTION = "execution.finished"


# For each type, the event's columns and the columns of the changed row that fill them.
COLUMNS = {
    EventType.CONTEST: {"contest_id": "id"},
    EventType.TEAM: {"contest_id": "contest_id", "team_id": "id"},
    EventType.SUBMISSION: {"contest_id": "contest_id", "team_id": "team_id", "submission_id": "id"},
    EventType.RESULT: {"contest_id": "contest_id", "team_id": "team_id", "submission_id": "id"},
    # It also names the team, so that whoever reads it learns whether that team has been removed.
    EventType.CLARIFICATION: {"contest_id": "contest_id", "team_id": "team_id", "clarification_id": "id"},
}


def insert_events(event_type: EventType, changed_rows: str) -> str:
    """Returns SQL that stores an event for each changed row, for use inside the statement that changes them.

    `changed_rows` is what follows FROM, such as "teams WHERE id = $team_id". It must have the columns in COLUMNS.
    The feeds are woken even if there are no rows, so leave this out of a busy statement that is known to have none.
    """
    columns = COLUMNS[event_type]
    return f"""{INSERT_EVENTS} (type, {", ".join(columns)})
        SELECT '{event_type}', {", ".join(columns.values())} FROM {changed_rows}"""


async def add_events(sql: Sql, event_type: EventType, changed_rows: str, /, **parameters: object) -> None:
    """Runs `insert_events` as a statement of its own."""
    await sql.fetch(insert_events(event_type, changed_rows), **parameters)


def insert_execution_deliveries(finished: str) -> str:
    """Returns SQL that queues a delivery for each webhook and callback that is to be told of a finished execution.

    `finished` has its `id`, `user_id` and `callback_url`. Executions are many and seldom told of, so they have no
    events. A webhook that is being deleted is skipped, since waiting for it would hold up other accounts' results.
    """
    return f"""INSERT INTO deliveries (user_id, webhook_id, execution_public_id)
        SELECT e.user_id, told.id, (SELECT public_id FROM executions WHERE id = e.id) FROM {finished} e, LATERAL (
            SELECT id FROM (
                SELECT id FROM webhooks w WHERE w.user_id = e.user_id AND disabled_reason IS NULL
                    AND '{WebhookEvent.EXECUTION}' = ANY(events) FOR KEY SHARE SKIP LOCKED) enabled
            UNION ALL SELECT NULL WHERE e.callback_url IS NOT NULL) told"""
