"""Two programs in two boxes, each reading what the other writes.

The host holds on to both ends of both pipes. So neither program ever gets a broken pipe, and neither sees the end of
its input before the host has noted that the other one ended first, or closed its output and went on running.
"""

import contextlib
import itertools
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dicast_judge.sandbox.box import Box
from dicast_judge.sandbox.confinement import memory_file
from dicast_judge.sandbox.errors import Doubtful, SandboxError
from dicast_judge.sandbox.launches import Launch, Outcome, Side
from dicast_judge.sandbox.spawner import CLOSED_INPUT, PIPE_BYTES, poller
from dicast_judge.sandbox.waiting import INTERACTOR_SIDE, SOLUTION_SIDE

LAST_WORDS_SECONDS = 0.1
"""How long an interactor has to reject what a solution wrote before it crashed."""
CRASHING_SECONDS = 0.1
"""How long a solution that has closed its output has to crash, before the interactor can blame it for the silence."""
RECORD_BYTES = 64 * 1024


class Speaker(NamedTuple):
    """One of the two programs, and the box to run it in."""

    box: Box
    launch: Launch


class Exchange(NamedTuple):
    solution: Outcome
    interactor: Outcome
    interactor_decided: bool
    """Whether it ended by itself, before it could notice that the solution had."""
    record: bytes = b""
    """Its start, if it was recorded. It is longer than RECORD_BYTES if the whole is."""
    relayed_pieces: int = 0
    """How often recording held up what a program wrote."""


@dataclass
class Record:
    """What the relays of both channels note. Each notes a piece before it passes it on, so an answer comes after it."""

    pieces: list[tuple[bytes, bytes]] = field(default_factory=list)
    """Each with the mark of its writer."""
    relayed_pieces: int = 0


class Channel:
    """One direction. With a record, a thread stands in the middle and notes what passes."""

    def __init__(self, record: Record | None, mark: bytes) -> None:
        self.reading, self.writing = open_pipe()
        self._relay = None
        if record is not None:
            onward = self.writing
            source, self.writing = open_pipe()
            self._relay = threading.Thread(target=relay, args=[source, onward, record, mark])
            self._relay.start()
        self._has_ended = False
        self.ends_at = math.inf
        """When it is to end, because its writer has closed it."""
        self.is_discarding = False
        """Whether the host throws away what comes, because the reader has gone or has closed it."""

    def end(self) -> None:
        """Lets the reader see the end, once the writer has gone."""
        if not self._has_ended:
            os.close(self.writing)
            self._has_ended = True
        self.ends_at = math.inf

    def discard(self) -> None:
        self.is_discarding = bool(os.read(self.reading, PIPE_BYTES))

    def close(self) -> None:
        self.end()
        os.close(self.reading)
        if self._relay:
            self._relay.join()


class Party(NamedTuple):
    box: Box
    input: Channel
    output: Channel
    closing_seconds: float
    """How long after it has closed its output the other one sees that."""

    def has_ended(self) -> bool:
        """Acts on what has made its box readable."""
        news = self.box.take_news()
        if news == CLOSED_INPUT:
            self.input.is_discarding = True
        elif news:
            self.output.ends_at = time.monotonic() + self.closing_seconds
        return news is None

    def finish(self) -> Outcome:
        if not first_to_end([self], self.box.patience_seconds):
            raise SandboxError("The sandbox stopped answering.")
        self.input.is_discarding = True
        return self.box.finish()


def open_pipe() -> tuple[int, int]:
    ends = os.pipe()
    os.fchmod(ends[0], 0o666)  # or a program could not open /dev/stdin
    return ends


def relay(source: int, target: int, record: Record, mark: bytes) -> None:
    room = RECORD_BYTES
    with open(source, "rb", buffering=0), open(target, "wb", buffering=0), contextlib.suppress(BrokenPipeError):
        while piece := os.read(source, PIPE_BYTES):
            if room > 0:
                record.pieces.append((mark, piece[:room]))
                room -= len(piece)
            record.relayed_pieces += 1
            while piece:
                written = os.write(target, piece)
                piece = piece[written:]


def converse(solution: Speaker, interactor: Speaker, accepts: Callable[[Outcome], bool], recording: bool) -> Exchange:
    """Runs both programs. When the interactor ends, the solution is stopped too, unless `accepts` says yes."""
    while True:
        with contextlib.suppress(Doubtful):
            if not recording:
                return run_both(solution, interactor, accepts, None)
            record = Record()
            exchange = run_both(solution, interactor, accepts, record)
            return exchange._replace(record=as_lines(record.pieces), relayed_pieces=record.relayed_pieces)


def run_both(
    solution: Speaker, interactor: Speaker, accepts: Callable[[Outcome], bool], record: Record | None
) -> Exchange:
    with (
        contextlib.closing(Channel(record, b"<")) as down,
        contextlib.closing(Channel(record, b">")) as up,
        open(memory_file(), "rb", buffering=0) as ledger,
        abandoned_on_error(solution.box, interactor.box),
    ):
        interactor.box.start()  # before the solution's clock does
        solution.box.begin(solution.launch, down.reading, Side(up.writing, ledger.fileno(), SOLUTION_SIDE))
        interactor.box.begin(interactor.launch, up.reading, Side(down.writing, ledger.fileno(), INTERACTOR_SIDE))
        solving = Party(solution.box, input=down, output=up, closing_seconds=CRASHING_SECONDS)
        asking = Party(interactor.box, input=up, output=down, closing_seconds=0)
        return see_out(solving, asking, accepts)


def see_out(solution: Party, interactor: Party, accepts: Callable[[Outcome], bool]) -> Exchange:
    seconds = max(solution.box.patience_seconds, interactor.box.patience_seconds)
    if first_to_end([interactor, solution], seconds) is interactor:
        ruling = interactor.finish()
        if accepts(ruling):
            interactor.output.end()
        else:
            solution.box.stop()
        return Exchange(solution.finish(), ruling, interactor_decided=True)
    outcome = solution.finish()
    if not outcome.exceeded and not outcome.exit_code:
        solution.output.end()
        return Exchange(outcome, interactor.finish(), interactor_decided=True)
    solution.output.ends_at = math.inf
    decided = first_to_end([interactor], LAST_WORDS_SECONDS) is interactor
    interactor.box.stop()
    return Exchange(outcome, interactor.finish(), decided)


def first_to_end(parties: list[Party], seconds: float) -> Party | None:
    """Waits for one of the programs to end, and meanwhile tends the channels that they write."""
    deadline = time.monotonic() + seconds
    channels = [party.output for party in parties]
    while True:
        boxes = [party.box.fileno() for party in parties]
        unread = [channel.reading for channel in channels if channel.is_discarding]
        until = min(deadline, *(channel.ends_at for channel in channels))
        ready = dict(poller(*boxes, *unread).poll(max(0, until - time.monotonic()) * 1000))
        for party in parties:
            if party.box.fileno() in ready and party.has_ended():
                return party
        for channel in channels:
            if channel.reading in ready:
                channel.discard()
            if channel.ends_at <= time.monotonic():
                channel.end()
        if deadline <= time.monotonic():
            return None


@contextlib.contextmanager
def abandoned_on_error(*boxes: Box) -> Iterator[None]:
    try:
        yield
    except BaseException:
        for box in boxes:
            box.close()
        raise


def as_lines(record: list[tuple[bytes, bytes]]) -> bytes:
    """Returns the lines, each after its mark: `<` for the interactor's, and `>` for the solution's."""
    turns = (
        (mark, b"".join(piece for _, piece in pieces))
        for mark, pieces in itertools.groupby(record, lambda each: each[0])
    )
    return b"".join(mark + line + b"\n" for mark, text in turns for line in text.splitlines())
