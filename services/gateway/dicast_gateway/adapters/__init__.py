"""Other systems' APIs for running code, each translated onto ExecutionService."""
