"""What a version is made of and what it may be, whether it was edited in the catalog or read from a package."""
