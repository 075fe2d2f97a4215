"""Connects grading to the job queue and to the blobs of testfiles."""
