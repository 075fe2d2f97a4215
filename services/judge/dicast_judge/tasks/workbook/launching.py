"""How the reader is started in a sandbox, and the little that it is shown of this installation."""

import importlib.util
import os
import sys
from pathlib import Path

from dicast.limits import MB
from dicast_judge.sandbox.box import SYSTEM_FOLDERS
from dicast_judge.sandbox.launches import Launch, Limits, input_path

PACKAGES = "/packages"
READING_SECONDS = 20
READING_MEMORY_BYTES = 512 * MB
REPORT_BYTES = 64 * MB
START = f"import sys; sys.path.append('{PACKAGES}'); from reader.main import main; main(sys.argv[1])"
NO_FILES: dict[str, bytes] = {}
# Outside any virtual environment, which may lie beside the operator's secrets.
PYTHON = os.path.realpath(getattr(sys, "_base_executable", sys.executable))


def reader_mounts() -> dict[str, str]:
    """Returns what the reader sees (inside: outside): Python with its libraries, and a few packages by themselves."""
    own = {PYTHON, *(os.path.realpath(Path(sys.base_prefix, folder)) for folder in ("lib", sys.platlibdir))}
    mounts = {}
    for path in own:
        is_shown_anyway = any(Path(path).is_relative_to(folder) for folder in SYSTEM_FOLDERS)
        if os.path.exists(path) and not is_shown_anyway:
            mounts[path] = path
    for name in ("openpyxl", "et_xmlfile", "ironcalc", "formualizer"):
        if (found := importlib.util.find_spec(name)) and found.origin:
            mounts[f"{PACKAGES}/{name}"] = os.path.dirname(found.origin)
    return mounts | {f"{PACKAGES}/reader": str(Path(__file__).with_name("reader"))}


def reader_launch(request: bytes, memory_bytes: int) -> Launch:
    """Returns how to start the reader. `memory_bytes` is the most that the machine can give."""
    limits = Limits(READING_SECONDS, 2 * READING_SECONDS, min(READING_MEMORY_BYTES, memory_bytes), REPORT_BYTES)
    return Launch([PYTHON, "-I", "-S", "-c", START, input_path(0)], NO_FILES, limits, inputs=(request,))
