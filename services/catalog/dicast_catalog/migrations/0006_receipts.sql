-- What was done under each request id. The transaction that makes a change writes its row.
CREATE TABLE receipts (
    user_id bigint NOT NULL REFERENCES users,
    external_user text NOT NULL,
    request_id text NOT NULL,
    calls text[] NOT NULL, -- empty if the id was cancelled, after which nothing is done under it
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, external_user, request_id)
);

-- The newest responses of each account, for repeats. Without its response, a repeat is only told that it was done.
CREATE UNLOGGED TABLE responses (
    user_id bigint NOT NULL,
    external_user text NOT NULL,
    request_id text NOT NULL,
    call text NOT NULL,
    content bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, external_user, request_id, call)
);
