class SandboxError(Exception):
    """The sandbox failed. This is never the fault of the program in it, and never its verdict."""
