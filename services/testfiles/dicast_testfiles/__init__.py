"""Testfiles: immutable blobs in S3, and the reading of what teachers upload. It knows nothing of users."""
