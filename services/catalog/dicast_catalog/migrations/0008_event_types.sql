-- Most events are results. A constant default gives them their type without writing their rows again.
ALTER TABLE events ADD type text NOT NULL DEFAULT 'result'; -- an EventType of platform/outbox.py
ALTER TABLE events ALTER type DROP DEFAULT;
UPDATE events SET type = CASE
        WHEN clarification_id IS NOT NULL THEN 'clarification'
        WHEN submission_id IS NOT NULL THEN 'submission'
        WHEN team_id IS NOT NULL THEN 'team'
        ELSE 'contest'
    END
WHERE NOT is_result;
ALTER TABLE events DROP is_result;
