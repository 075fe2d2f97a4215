class SandboxError(Exception):
    """The sandbox failed. This is never the fault of the program in it, and never its verdict."""


class Preempted(Exception):
    """The run was ended to make way for more urgent work. It says nothing of the program, which can run again."""


class Doubtful(Exception):
    """The machine may be to blame for how the program ended."""
