class SandboxError(Exception):
    """The sandbox failed. This is never the fault of the program in it, and never its verdict."""


class Doubtful(Exception):
    """The machine may be to blame for how the program ended."""
