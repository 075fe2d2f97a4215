"""A worker: reads jobs from its standard input, and ends when the gateway's end of that closes.

A timer of CPU time interrupts a job, even in a regular expression, and the worker lives on for the next one.
Should a job not yield to that, the kernel ends the process.
"""

import functools
import gc
import json
import math
import os
import resource
import signal
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from dicast_gateway.pages.line_edits import edits_as_json, paragraph_edits_as_json
from dicast_gateway.pages.listings import changes, highlighted, lexer_for
from dicast_gateway.pages.markup import rendered
from dicast_gateway.workers.jobs import LENGTH, TOO_COSTLY, Bounds, Job, framed
from dicast_server.process_limits import limit_growth, set_limit

NICENESS = 5
"""Requests and judging come first. Much lower, and a busy machine would show no statements."""
MAX_SOURCE_SECONDS = 1.5
"""Any student can send a source, and it reads well enough without colours."""
RENDERERS: dict[str, Callable[[str, str], str]] = {
    "statement": rendered,
    "source": highlighted,
    "changes": changes,
    "edits": edits_as_json,
    "paragraph edits": paragraph_edits_as_json,
}


class OutOfTime(BaseException):
    """It is no Exception, so that no library catches it."""


def main() -> None:
    bounds = Bounds(*map(int, sys.argv[1:]))
    confine(bounds)
    while header := sys.stdin.buffer.read(LENGTH.size):
        (length,) = LENGTH.unpack(header)
        job = Job(*json.loads(sys.stdin.buffer.read(length)))
        answer = answer_to(job, bounds)
        sys.stdout.buffer.write(framed(answer))
        sys.stdout.buffer.flush()
        if answer == TOO_COSTLY:
            gc.collect()


def confine(bounds: Bounds) -> None:
    os.nice(NICENESS)
    signal.signal(signal.SIGPROF, interrupt)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the gateway
    set_limit(resource.RLIMIT_CORE, 0)
    # What the libraries set up at their first use must not be interrupted.
    rendered("*a* [b](http://c.example) &amp; $d$")
    gc.freeze()
    limit_growth(bounds.memory_bytes)


def interrupt(_signal: int, _frame: object) -> NoReturn:
    raise OutOfTime


def answer_to(job: Job, bounds: Bounds) -> bytes:
    seconds = bounds.cpu_ms / 1000
    if job.kind == "source":
        seconds = min(seconds, MAX_SOURCE_SECONDS)
        lexer_for(job.detail)  # loading it is not the source's cost
    set_limit(resource.RLIMIT_CPU, math.ceil(time.process_time() + seconds) + 2)
    try:
        render = functools.partial(RENDERERS[job.kind], job.text, job.detail)
        html = within(seconds, render).encode()
    except OutOfTime, MemoryError, RecursionError:
        return TOO_COSTLY
    return html if len(html) <= bounds.output_bytes else TOO_COSTLY


def within(cpu_seconds: float, render: Callable[[], str]) -> str:
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    try:
        return render()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


if __name__ == "__main__":
    main()
