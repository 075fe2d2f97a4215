"""The catalog: the record of accounts, problems and submissions, every permission check, and the public API."""
