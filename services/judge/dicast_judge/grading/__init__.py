"""Turns a job into test results. It knows nothing of where jobs and blobs come from."""
