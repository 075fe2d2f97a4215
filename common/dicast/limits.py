"""What dicast accepts. A value exactly at a limit is allowed."""

from dicast.errors import Invalid, quoted
from dicast.internal.v1.testfiles_pb2 import SizeLimits
from dicast.settings import number_setting

KB = 1024
MB = 1024 * KB
GB = 1024 * MB

MAX_RESETS = 10_000
"""How many passwords one request resets."""
MAX_SOURCE_BYTES = 256 * KB
MAX_OWN_INPUT_BYTES = MB
MAX_EXECUTION_BYTES = 16 * MB
"""A request to execute, with the bytes of the files that it names by key."""
MAX_REQUEST_BYTES = 4 * MB
"""One gRPC message, unless its method is among LARGE_REQUEST_METHODS, which take MAX_EXECUTION_BYTES."""
LARGE_REQUEST_METHODS = ("Execute", "StreamExecution", "PutExecutionFile")
MAX_WORKBOOK_BYTES = 3 * MB
"""It travels in one gRPC message."""
MAX_RULES = 500
MAX_RULES_BYTES = 512 * KB
MAX_RULE_CELLS = 100_000
MAX_RULES_CELLS = 250_000
MAX_STATEMENT_BYTES = 256 * KB
MAX_SAMPLE_BYTES = 64 * KB
MAX_IMAGE_BYTES = 2 * MB
MAX_PROGRAM_BYTES = 3 * MB
"""All the files of one of a problem's own programs."""
MAX_PROGRAMS = 200
MAX_GROUPS = 100
MAX_IMAGES = 50
MAX_ATTACHMENTS = 50
MAX_PACKAGE_BYTES = 2048 * MB
MAX_PACKAGE_FILE_BYTES = 256 * MB
MAX_PACKAGE_TESTS = 5000
MAX_SAMPLES_BYTES = MB
MAX_POINTS = 1000
PREVIEW_BYTES = KB
MIN_TIME_LIMIT_MS = 100
DEFAULT_TIME_LIMIT_MS = 1000
MAX_TIME_LIMIT_MS = 20_000
DEFAULT_MEMORY_LIMIT_MB = 256


def size_limits() -> SizeLimits:
    """The limits that an operator can raise."""
    return SizeLimits(
        file_bytes=number_setting("MAX_TEST_FILE_MB", 8, 1024) * MB,
        upload_bytes=number_setting("MAX_UPLOAD_MB", 9, 2048) * MB,
        unpacked_bytes=number_setting("MAX_UNPACKED_MB", 64, 4000) * MB,
        archive_files=number_setting("MAX_ZIP_FILES", 1000, 10_000),
        archive_entries=number_setting("MAX_ZIP_ENTRIES", 5000, 65_000),
        tests=number_setting("MAX_TESTS", 500, 5000),
    )


def check_time_limit(milliseconds: int, longest_ms: int = MAX_TIME_LIMIT_MS) -> None:
    if not MIN_TIME_LIMIT_MS <= milliseconds <= longest_ms:
        message = f"A time limit must be from 0.1 to {longest_ms / 1000:g} s, not {milliseconds / 1000:g} s."
        raise Invalid(message, "time_limit_ms")


def check_memory_limit(megabytes: int) -> None:
    if not 16 <= megabytes <= 4096:
        raise Invalid(f"A memory limit must be from 16 to 4096 MB, not {megabytes} MB.", "memory_limit_mb")


def check_source(filename: str, source: bytes) -> None:
    subject = quoted(filename) if filename else "The source"
    if len(source) > MAX_SOURCE_BYTES:
        raise Invalid(too_large(subject, len(source), MAX_SOURCE_BYTES, "a solution"), "source")
    if not source.removeprefix(b"\xef\xbb\xbf").strip():
        raise Invalid(f"{subject} is empty. Write or save the solution, and send it again.", "source")
    if source.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise Invalid(f"{subject} is saved as UTF-16, which compilers do not read. Save it as UTF-8.", "source")


def too_large(subject: str, size: int, limit: int, what: str) -> str:
    exact = f" ({size:,} bytes)" if size >= KB else ""
    return f"{subject} is {size_in_words(size)}{exact}, and the limit for {what} is {size_in_words(limit)}."


def size_in_words(size: int) -> str:
    if size < KB:
        return f"{size} B"
    if size >= 10 * GB:  # every limit is below this, and is stated in MB
        return f"{size / GB:.0f} GB"
    unit, name = (MB, "MB") if size >= MB else (KB, "KB")
    return f"{size / unit:.1f}".removesuffix(".0") + f" {name}"
