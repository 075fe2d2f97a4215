ALTER TABLE packages ADD kind smallint NOT NULL DEFAULT 1; -- dicast.v1.ProblemKind
