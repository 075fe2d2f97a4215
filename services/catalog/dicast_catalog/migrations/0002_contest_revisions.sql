-- Every change to a contest or a team counts up its revision, so that a submission can tell that it read an older one.
ALTER TABLE contests ADD revision bigint NOT NULL DEFAULT 0;
ALTER TABLE teams ADD revision bigint NOT NULL DEFAULT 0;

-- Submissions share a lock for each contest, and the jury takes it alone. It is an advisory lock because those are
-- granted in turn: with FOR SHARE on the contest's row, a steady flow of submissions would keep the jury out for ever.
CREATE OR REPLACE FUNCTION hold_back_submissions(contest bigint) RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(1, contest::integer)
$$;

-- Takes the shared lock, and says whether the two revisions still add up to `seen`. A volatile function's queries each
-- get a new snapshot, so this sees a change that it waited for, which the statement that calls it would not.
CREATE OR REPLACE FUNCTION admits_submission(contest bigint, team bigint, seen bigint) RETURNS boolean
VOLATILE LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(1, contest::integer);
    RETURN seen = (SELECT revision FROM contests WHERE id = contest)
        + coalesce((SELECT revision FROM teams WHERE id = team), 0);
END
$$;
