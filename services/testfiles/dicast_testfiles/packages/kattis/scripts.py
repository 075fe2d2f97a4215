"""Scripts `build` and `run` are never run. Those that only compile a C++ source and start it can be done without."""

import re

from dicast_rules.source_languages import is_source
from dicast_testfiles.packages.findings import unsupported

HERE = r"""(?:\./|"?\$\(dirname "?\$0"?\)"?/?)"""
IDLE = re.compile(rf"#.*|set -[eux]+|chmod [+\w]+ (?:\./)?\w+|cd {HERE}|exit (?:0|\$\?)|")
START = re.compile(rf"""(?:exec )?{HERE}(?P<program>[\w.]+)"? "?\$@"?""")
HARMLESS = re.compile(r"-(?:O\w?|g|W[\w=-]+|w|std=[\w+]+|static|pipe|s|lm|pedantic|I\.|march=native)")
DEFINITION = re.compile(r"-D(\w+)(?:=([\w.]+))?")


def without_scripts(path: str, files: dict[str, bytes]) -> dict[str, bytes]:
    if "build" not in files and "run" not in files:
        return files
    build = commands(files.get("build", b""))
    run = commands(files.get("run", b""))
    sources = [name for name in files if is_source(name, "cpp")]
    start = START.fullmatch(run[0]) if len(run) == 1 else None
    definitions = None
    if len(build) == 1 and len(sources) == 1 and (start or "run" not in files):
        definitions = definitions_in(build[0], sources[0], start["program"] if start else "run")
    if definitions is None:
        raise unsupported(path, "`build` and `run` scripts", "Make it a plain C, C++ or Python 3 program.")
    rest = {name: content for name, content in files.items() if name not in ("build", "run")}
    return rest | {sources[0]: definitions.encode() + files[sources[0]]}


def commands(script: bytes) -> list[str]:
    lines = (" ".join(line.split()) for line in script.decode(errors="replace").splitlines())
    return [line for line in lines if not IDLE.fullmatch(line)]


def definitions_in(command: str, source: str, program: str) -> str | None:
    """Returns the command's -D options as lines for the top of the source, or None if it does more than compile."""
    before, output, after = f"{command.replace(' ./', ' ')} ".partition(f" -o {program} ")
    compiler, *words = f"{before} {after}".split() or [""]
    if not output or compiler not in ("g++", "c++", "clang++") or not {source, "*.cpp", "*.cc"}.intersection(words):
        return None
    lines = ""
    for word in words:
        if match := DEFINITION.fullmatch(word):
            lines += f"#define {match[1]} {match[2] or 1}\n"
        elif word not in (source, "*.cpp", "*.cc") and not HARMLESS.fullmatch(word):
            return None
    return f"{lines}#line 1\n" if lines else ""
