-- Who last answered or ruled, so that one juror does not replace another's work unseen. Null if that is not known.
ALTER TABLE clarifications ADD juror_id bigint REFERENCES users;
ALTER TABLE clarifications ADD revision integer NOT NULL DEFAULT 0;
ALTER TABLE clarifications ADD withdrawals bytea[] NOT NULL DEFAULT '{}'; -- dicast.v1.Withdrawal
ALTER TABLE judgings ADD juror_id bigint REFERENCES users;
ALTER TABLE judgings ADD reason text;

-- Discarding a rejudge deletes the rows that its submissions are counted from.
ALTER TABLE rejudges ADD discarded_submissions integer;
