"""What spans packages: the methods that need several of them, and what is done for every call."""
