"""Jobs, their way to the judge nodes, and those nodes."""
