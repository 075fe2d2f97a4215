"""How an execution looks in Judge0's API. The gateway answers with it, and the catalog sends it to callbacks."""
