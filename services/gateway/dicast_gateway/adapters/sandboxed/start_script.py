"""Runs in the sandbox: starts a script of the working folder as `python3` would.

Its arguments are the resource limits (such as `NPROC=20 FSIZE=1000`), the script's name, and those of `python3`.
"""

import os
import site
import sys

SYNTAX_ERROR = "\0syntax error\n"
USUAL_NPROC = 128

limits, name, *arguments = sys.argv[1:]
for limit in limits.split():
    import resource

    kind, written = limit.split("=")
    value = int(written)
    if kind == "NPROC":  # A warm interpreter counts as a process, so its sandbox allows one more than usual.
        value += resource.getrlimit(resource.RLIMIT_NPROC)[0] - USUAL_NPROC
    resource.setrlimit(getattr(resource, f"RLIMIT_{kind}"), (value, value))

path = os.path.abspath(name)
try:
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec")
except (SyntaxError, ValueError) as error:
    sys.stderr.write(SYNTAX_ERROR)
    sys.excepthook(type(error), error.with_traceback(None), None)
    sys.exit(1)

if arguments[0] != name:  # options, which only a new interpreter can take
    os.execv(sys.executable, [sys.executable, *arguments])

sys.argv = arguments
sys.path.insert(0, os.getcwd())
sys.path.extend(site.getsitepackages())
site.setcopyright()
starter = sys.modules["__main__"]  # keeps this module alive
script = sys.modules["__main__"] = type(sys)("__main__")
vars(script).update(__file__=path, __annotations__={}, __builtins__=sys.modules["builtins"])
try:
    exec(code, vars(script))
except SystemExit:
    raise
except BaseException as error:  # noqa: BLE001 (it is reported as Python would)
    its_own_frames = error.__traceback__ and error.__traceback__.tb_next
    sys.excepthook(type(error), error.with_traceback(its_own_frames), its_own_frames)
    sys.exit(1)
