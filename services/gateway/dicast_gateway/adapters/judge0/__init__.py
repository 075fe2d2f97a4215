"""Judge0's API. A submission is an execution of one case, and its token is the execution's id."""
