"""What the catalog and the judge nodes agree on about an execution."""

from dicast.internal.v1.job_pb2 import Manifest
from dicast.limits import KB, MB
from dicast.v1.execution_pb2 import Case, ExecuteRequest, InlineFile

MAX_CASES = 1000
DEFAULT_TIME_LIMIT_MS = 2000
MAX_WALL_TIME_LIMIT_MS = 60_000
MAX_OUTPUT_LIMIT_KB = 16 * KB
"""It is also the default."""
RETURNED_BYTES = 16 * MB
"""For the outputs and fetched files of all the cases together."""

# A command and the names to fetch reach the sandbox in one message of 64 KB. None may hold a NUL.
MAX_ARGUMENTS = 1000
MAX_ARGUMENTS_BYTES = 16 * KB
"""For the arguments of one case, of the checker, or of the compiler."""
MAX_FETCH_FILES = 64
MAX_FILE_NAME_BYTES = 255
"""With its folders."""
MAX_FILE_NAME_PARTS = 8
MAX_FILES = 100
"""For the solution, for the checker, and for one case."""
MAX_WORKING_FOLDER_BYTES = 48 * MB
"""For the solution's files and one case's together. The folder holds 64 MB."""


def default_wall_time_limit_ms(time_limit_ms: int) -> int:
    return 2 * time_limit_ms + 1000


def share_of_each_case(case_count: int) -> int:
    """Returns how many bytes of its outputs and fetched files a case may bring back."""
    return RETURNED_BYTES // case_count


def manifest_of_execution(request: ExecuteRequest) -> Manifest:
    """Returns the manifest that a request implies, once its defaults are filled in. Each case is a test worth 1."""
    manifest = Manifest(
        time_limit_ms=request.time_limit_ms,
        memory_limit_mb=request.memory_limit_mb,
        stop_at_failure=request.stop_at_failure,
        tokens=request.tokens if request.HasField("tokens") else None,
    )
    for number in range(1, len(request.cases) + 1):
        manifest.tests.add(number=number, name=f"Case {number}", points=1)
    return manifest


def bytes_of(file: InlineFile) -> bytes:
    return file.data or file.text.encode()


def input_of(case: Case) -> bytes:
    return case.stdin_data or case.stdin.encode()


def expected_output_of(case: Case) -> bytes | None:
    if not case.WhichOneof("expected"):
        return None
    return case.expected_output_data or case.expected_output.encode()
