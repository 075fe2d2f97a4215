"""Starts in place of a Python solution to a function task. tasks/function.py has the protocol.

It runs in the language's own interpreter, which may be any from 3.9 on. An import-statement for anything but `sys`
would have every test forked from the larger warm interpreter.
"""

import sys

marshal = __import__("marshal")
posix = __import__("posix")
imp = __import__("_imp")

BUILTINS = vars(sys.modules["builtins"])
SEPARATOR = b"\0dicast\0"
SOURCE = "/box/solution.py"
COMPILED = "/box/solution.code"
TEST = "<test>"
ONLY_AST = 0x400
LONGEST_PART = 200
READS_INPUT = 'It gets no input. Put the code that reads some under: if __name__ == "__main__":'


def main() -> int:
    source = sys.stdin.buffer.read()
    try:
        test = compile_test(source)
    except (SyntaxError, ValueError) as error:
        separate()
        return end("invalid", f"The test is not valid Python: {error}")
    if sys.argv[1:] == ["--only-compile"]:
        return 0
    try:
        names = load_solution()
    except BaseException as error:  # noqa: BLE001
        show_traceback(error)
        separate()
        advice = f". {READS_INPUT}" if isinstance(error, EOFError) else ""
        return end("raised", f"Loading the solution raised {in_words(error)}{advice}")
    separate()
    try:
        exec(test, names)  # type: ignore[arg-type]
    except BaseException as error:  # noqa: BLE001
        return end(*failure_in_test(error, source))
    return end("finished")


def compile_test(source: bytes) -> object:
    """Returns code that shows the value of each bare expression, as the prompt does."""
    at_prompt = compile("pass", TEST, "single", ONLY_AST)
    at_prompt.body = compile(source, TEST, "exec", ONLY_AST).body
    return compile(at_prompt, TEST, "single")


def load_solution() -> "dict[str, object]":
    """Returns a copy of the solution's names, so that a test's variables do not replace them."""
    is_compiled = posix.access(COMPILED, posix.F_OK)
    with open(COMPILED if is_compiled else SOURCE, "rb", 0) as file:
        content = file.read()
    code = marshal.loads(content) if is_compiled else compile(content, SOURCE, "exec")
    imp._fix_co_filename(code, SOURCE)
    module = type(sys)("solution")
    module.__file__ = SOURCE
    sys.modules["solution"] = module
    exec(code, vars(module))
    names = {name: value for name, value in vars(module).items() if not hides_builtin_by_chance(name, value)}
    names["__name__"] = "__main__"
    return names


def hides_builtin_by_chance(name: str, value: object) -> bool:
    """Tells a variable `sum`, or an imported `pow`, from a function `max` that the task may have asked for."""
    return name in BUILTINS and not (callable(value) and getattr(value, "__module__", "") == "solution")


def failure_in_test(error: BaseException, source: bytes) -> "tuple[str, str]":
    show_traceback(error)
    in_test = error.__traceback__
    if in_test is None:
        return "raised", in_words(error)
    line = source.splitlines()[in_test.tb_lineno - 1].decode(errors="replace").strip()[:LONGEST_PART]
    if isinstance(error, AssertionError) and in_test.tb_next is None:
        return "asserted", f"{line} failed"
    return "raised", f"{line} raised {in_words(error)}"


def show_traceback(error: BaseException) -> None:
    """Prints it without this file's frames, which it also takes out of the error."""
    while error.__traceback__ and error.__traceback__.tb_frame.f_globals is globals():
        error.__traceback__ = error.__traceback__.tb_next
    sys.excepthook(type(error), error, error.__traceback__)


def in_words(error: BaseException) -> str:
    name = type(error).__name__
    detail = str(error).partition("\n")[0][:LONGEST_PART]
    return f"{name}: {detail}" if detail else name


def separate(after: bytes = b"") -> None:
    for stream in (sys.__stdout__, sys.stdout):
        try:  # noqa: SIM105
            stream.flush()  # type: ignore[union-attr]
        except (AttributeError, ValueError):  # the solution has replaced or closed it
            pass
    posix.write(1, SEPARATOR + after)


def end(status: str, message: str = "") -> int:
    separate(f"{status} {message}\n".encode(errors="replace"))
    return 0 if status == "finished" else 1


if __name__ == "__main__":
    sys.exit(main())
