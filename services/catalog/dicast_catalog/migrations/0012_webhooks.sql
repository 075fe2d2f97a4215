CREATE TABLE webhooks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id bigint NOT NULL REFERENCES users,
    request_id text,
    url text NOT NULL,
    events text[] NOT NULL,
    description text NOT NULL,
    secret text NOT NULL, -- signing needs the secret itself, so it is not hashed
    old_secret text,
    rotated_at timestamptz,
    rotation_request_id text,
    disabled_reason text, -- null while it is enabled
    position bigint NOT NULL, -- in `events`: the results up to here have their deliveries
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (user_id, request_id)
);

ALTER TABLE executions ADD callback_url text;

-- That a submission or an execution is to be told of. It holds nothing of either.
CREATE TABLE deliveries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
    user_id bigint NOT NULL, -- the owner of its webhook or its execution
    webhook_id bigint REFERENCES webhooks ON DELETE CASCADE, -- null for an execution's callback
    -- Each webhook has a queue, and all of an account's callbacks share one.
    queue bigint NOT NULL GENERATED ALWAYS AS (coalesce(webhook_id, -user_id)) STORED,
    submission_id bigint,
    execution_public_id uuid, -- not a reference, since the delivery outlasts the execution
    state smallint NOT NULL DEFAULT 1, -- dicast.v1.DeliveryState
    due_at timestamptz DEFAULT now(), -- null unless it is pending. During an attempt, when the replica's lease ends.
    tries integer NOT NULL DEFAULT 0, -- since it was queued or replayed
    attempts bytea[] NOT NULL DEFAULT '{}', -- each a dicast.v1.DeliveryAttempt
    created_at timestamptz NOT NULL DEFAULT now(),
    ended_at timestamptz
);
CREATE INDEX ON deliveries (queue, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX ON deliveries (user_id, state, id);
CREATE INDEX ON deliveries (webhook_id, state, id) WHERE webhook_id IS NOT NULL;
CREATE INDEX ON deliveries (ended_at) WHERE ended_at IS NOT NULL;
