-- Which points and limits an import was given. A test that it replaces keeps the others.
ALTER TABLE imports ADD COLUMN settings bytea NOT NULL DEFAULT ''; -- dicast.v1.TestSettings
