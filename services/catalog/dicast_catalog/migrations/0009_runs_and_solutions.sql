-- Whatever a node does that is not graded and kept. A run has one judging, and is deleted by deleting that.
CREATE TABLE runs (
    id bigint PRIMARY KEY DEFAULT nextval('submissions_id_seq'), -- the API reads a run as it reads a submission
    kind smallint NOT NULL, -- dicast.v1.RunKind
    user_id bigint NOT NULL REFERENCES users,
    external_user text COLLATE "C" NOT NULL,
    problem_id bigint REFERENCES problems,
    contest_id bigint REFERENCES contests,
    team_id bigint REFERENCES teams,
    draft boolean NOT NULL,
    language text NOT NULL, -- this and the next three are its solution
    file_names text[] NOT NULL,
    file_contents bytea[] NOT NULL,
    size integer NOT NULL, -- of all the files, so that lists need not read them
    program bytea, -- dicast.v1.Program, if it runs one of the problem's own, whose files are blobs
    judging_id bigint NOT NULL UNIQUE REFERENCES judgings ON DELETE CASCADE,
    request_id text,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (user_id, external_user, request_id)
);
CREATE INDEX ON runs (problem_id, id) WHERE draft;
CREATE INDEX ON runs (created_at) WHERE NOT draft;

-- Kinds 4 to 6 ran a problem's own program, and had it in place of a source.
INSERT INTO runs (id, kind, user_id, external_user, problem_id, contest_id, team_id, draft, language, file_names,
    file_contents, size, program, judging_id, request_id, created_at)
SELECT id, run, user_id, external_user, problem_id, contest_id, team_id, draft, language, ARRAY[filename],
    ARRAY[content], length(content), CASE WHEN is_program THEN source END, judging_id, request_id, created_at
FROM submissions,
    LATERAL (SELECT run IN (4, 5, 6) AS is_program) kind,
    LATERAL (SELECT CASE WHEN is_program THEN '' ELSE source END AS content) file
WHERE run <> 0;

-- A run's judging has no submission and no problem. It has a version only if the run has a problem.
ALTER TABLE judgings ALTER submission_id DROP NOT NULL, ALTER problem_id DROP NOT NULL, ALTER version_id DROP NOT NULL;
ALTER TABLE judgings DISABLE TRIGGER immutable;
UPDATE judgings SET submission_id = NULL, problem_id = NULL WHERE id IN (SELECT judging_id FROM runs);
DELETE FROM submissions WHERE run <> 0;
ALTER TABLE judgings ENABLE TRIGGER immutable;

ALTER TABLE submissions DROP run, DROP draft, ADD size integer NOT NULL GENERATED ALWAYS AS (length(source)) STORED;
ALTER TABLE submissions ALTER size DROP EXPRESSION;
ALTER TABLE submissions ALTER filename TYPE text[] USING ARRAY[filename], ALTER source TYPE bytea[] USING ARRAY[source];
ALTER TABLE submissions RENAME filename TO file_names;
ALTER TABLE submissions RENAME source TO file_contents;
CREATE INDEX ON submissions (problem_id, id) WHERE contest_id IS NULL;

-- The id of a submission or a run. The queue only sorts by it.
ALTER TABLE jobs RENAME submission_id TO work_id;

ANALYZE submissions, runs;
