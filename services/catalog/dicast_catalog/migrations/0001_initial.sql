CREATE TABLE users (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE,
    role smallint NOT NULL, -- dicast.v1.Role
    created_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO users (name, role) VALUES ('admin', 1);

CREATE TABLE tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id bigint NOT NULL REFERENCES users,
    hash bytea NOT NULL UNIQUE,
    configured boolean NOT NULL DEFAULT false, -- the one that DICAST_ADMIN_TOKEN sets
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ON tokens (configured) WHERE configured;

CREATE TABLE problems (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    slug text COLLATE "C" NOT NULL UNIQUE,
    kind smallint NOT NULL, -- dicast.v1.ProblemKind
    owner_id bigint NOT NULL REFERENCES users,
    public boolean NOT NULL,
    revision integer NOT NULL DEFAULT 1,
    last_test_id integer NOT NULL DEFAULT 0,
    published_version integer NOT NULL DEFAULT 0, -- the draft, if there is one, has the next number
    request_id text,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- A version is read and written whole, so that an edit of 500 tests is one row and one query.
CREATE TABLE versions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    problem_id bigint NOT NULL REFERENCES problems,
    number integer NOT NULL,
    content bytea NOT NULL, -- dicast.v1.Version
    title text NOT NULL, -- this and the limits are copied from the content, for lists
    time_limit_ms integer NOT NULL,
    memory_limit_mb integer NOT NULL,
    manifest bytea, -- dicast.v1.Digest
    published boolean NOT NULL DEFAULT false,
    UNIQUE (problem_id, number),
    CHECK (manifest IS NOT NULL OR NOT published)
);
CREATE UNIQUE INDEX ON versions (problem_id) WHERE NOT published;

-- A checked ZIP, whose blobs are stored, waiting to be imported.
CREATE TABLE imports (
    id text PRIMARY KEY,
    problem_id bigint NOT NULL REFERENCES problems,
    user_id bigint NOT NULL REFERENCES users,
    replace boolean NOT NULL,
    tests bytea NOT NULL, -- dicast.v1.TestList
    expires_at timestamptz NOT NULL
);

CREATE TABLE languages (
    id text COLLATE "C" PRIMARY KEY,
    content bytea NOT NULL, -- dicast.v1.Language
    seen_at timestamptz NOT NULL
);

CREATE TABLE submissions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    problem_id bigint NOT NULL REFERENCES problems,
    user_id bigint NOT NULL REFERENCES users,
    language text NOT NULL,
    filename text NOT NULL,
    source bytea NOT NULL,
    judging_id bigint NOT NULL,
    request_id text,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (user_id, request_id)
);

CREATE TABLE judgings (
    id bigserial PRIMARY KEY,
    submission_id bigint NOT NULL REFERENCES submissions ON DELETE CASCADE,
    version_id bigint NOT NULL REFERENCES versions,
    content bytea NOT NULL, -- dicast.v1.Judging, with the result of every test
    verdict smallint, -- this and the score are copied from the content, for queries
    score numeric,
    failure text, -- the cause of a Judge error
    finished_at timestamptz
);
CREATE INDEX ON judgings (submission_id);
ALTER TABLE submissions ADD FOREIGN KEY (judging_id) REFERENCES judgings DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX ON submissions (judging_id);

-- Work that has no result yet. Storing the result deletes the row, which is what makes it happen once.
CREATE TABLE jobs (
    token text PRIMARY KEY,
    judging_id bigint NOT NULL REFERENCES judgings ON DELETE CASCADE,
    submission_id bigint NOT NULL,
    user_id bigint NOT NULL,
    lane text NOT NULL,
    content bytea NOT NULL, -- dicast.internal.v1.Job
    attempt integer NOT NULL DEFAULT 1,
    stream text, -- which JetStream stream confirmed this attempt, and at what sequence
    sequence bigint,
    queued_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON jobs (judging_id);
CREATE INDEX ON jobs (user_id);
CREATE INDEX ON jobs (lane, queued_at);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% never changes', TG_ARGV[0];
END
$$;
CREATE TRIGGER immutable BEFORE UPDATE OR DELETE ON versions
    FOR EACH ROW WHEN (OLD.published) EXECUTE FUNCTION refuse_change('a published version');
CREATE TRIGGER immutable BEFORE UPDATE ON judgings
    FOR EACH ROW WHEN (OLD.finished_at IS NOT NULL) EXECUTE FUNCTION refuse_change('a finished judging');
