"""How long a run has been kept from a core, which does not count towards its wall limit.

In an exchange each program also stands still while the other one waits for a core. So their two spawners, and no
program, share a ledger: a file in memory where each notes its own side's wait.
"""

import os
import struct

from dicast_judge.sandbox import usage

ENTRY = struct.Struct("d")
SOLUTION_SIDE = 0
INTERACTOR_SIDE = 1
NOTE_EVERY_SECONDS = 0.1


class Ledger:
    """One side's view of the ledger."""

    def __init__(self, descriptor: int, side: int) -> None:
        self.descriptor = descriptor
        self.own_offset = side * ENTRY.size
        self.other_offset = (1 - side) * ENTRY.size
        self.longest = 0.0
        self.next_note = NOTE_EVERY_SECONDS

    def note(self, pids: list[str], elapsed: float) -> None:
        if elapsed < self.next_note:
            return
        self.next_note = elapsed + NOTE_EVERY_SECONDS
        # The kernel's figure goes with a thread that ends.
        self.longest = max(self.longest, usage.seconds_kept_waiting(pids))
        os.pwrite(self.descriptor, ENTRY.pack(self.longest), self.own_offset)

    def other_sides_seconds(self) -> float:
        entry = os.pread(self.descriptor, ENTRY.size, self.other_offset)
        return ENTRY.unpack(entry)[0] if entry else 0.0
