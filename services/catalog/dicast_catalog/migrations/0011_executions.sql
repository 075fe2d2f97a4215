-- A program that is run for a caller, with no problem. It has one judging, and is deleted by deleting that.
CREATE TABLE executions (
    id bigint PRIMARY KEY DEFAULT nextval('submissions_id_seq'), -- its jobs' work_id
    public_id uuid NOT NULL UNIQUE,
    user_id bigint NOT NULL REFERENCES users,
    external_user text COLLATE "C" NOT NULL,
    request_id text COLLATE "C",
    fingerprint bytea, -- of the request as it was sent, if it has a request id
    language text NOT NULL,
    labels text[] NOT NULL, -- each as key=value
    request bytea NOT NULL, -- dicast.v1.ExecuteRequest, as its job has it. Empty if that is a blob.
    request_blob bytea, -- dicast.v1.Digest
    size integer NOT NULL, -- of the request
    work_seconds integer NOT NULL, -- how long its cases may take on the clock
    keep_seconds integer NOT NULL,
    judging_id bigint NOT NULL UNIQUE REFERENCES judgings ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz -- null until it has finished
);
CREATE UNIQUE INDEX ON executions (user_id, external_user, request_id) WHERE request_id IS NOT NULL;
-- For listing. The condition is always true, and keeps other queries off this index. A plan made while the table is
-- small could otherwise choose it, and then read all of an account's executions to find one.
CREATE INDEX ON executions (user_id, external_user, id) WHERE id > 0;
CREATE INDEX ON executions (user_id) WHERE expires_at IS NULL;
CREATE INDEX ON executions (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX ON executions (id) WHERE request_blob IS NOT NULL;

-- Bytes that a caller has sent once, for many executions to name by key.
CREATE TABLE execution_files (
    user_id bigint NOT NULL REFERENCES users,
    external_user text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    content bytea NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (user_id, external_user, key)
);
CREATE INDEX ON execution_files (expires_at);
