"""Looking after what is stored: backups, and collecting the blobs that nothing uses."""
