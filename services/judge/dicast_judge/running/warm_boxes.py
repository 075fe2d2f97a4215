"""A slot's warm boxes. Each is the twin of a cold box, for one command that a warm interpreter can run."""

import logging
import time

from dicast_judge.sandbox.box import Box
from dicast_judge.sandbox.confinement import ROOMY_STACK
from dicast_judge.sandbox.errors import SandboxError
from dicast_judge.sandbox.launches import Launch

MAX_WARM_BOXES = 10
RETRY_SECONDS = 600
"""How long a command runs cold after its interpreter has failed to start."""
log = logging.getLogger(__name__)


class WarmBoxes:
    def __init__(self) -> None:
        self._boxes: dict[object, Box] = {}
        """The one used last is last."""
        self._cold_until: dict[object, float] = {}
        self.all: tuple[Box, ...] = ()
        """Any thread may read it."""

    def box_for(self, cold: Box, launch: Launch) -> Box:
        """Returns a started twin of `cold` that is warm for this launch, or else `cold` itself."""
        # An interpreter's stack gets its room when it starts.
        if launch.warm is None or launch.limits.memory_bytes > ROOMY_STACK:
            return cold
        key = (cold, launch.warm, *launch.environment.items())
        if time.monotonic() < self._cold_until.get(key, 0):
            return cold
        if key in self._boxes:
            warm = self._boxes.pop(key)
            self._boxes[key] = warm
        else:
            warm = cold.warm_twin(launch.warm, launch.environment)
            self._add(key, warm)
        try:
            warm.start()
        except SandboxError as error:
            if warm.is_interrupted:
                raise
            cold.start()  # if this fails too, the interpreter is not to blame
            log.warning("%s runs slowly, because it cannot be kept warm: %s", launch.argv[0], error.__cause__)
            self._cold_until[key] = time.monotonic() + RETRY_SECONDS
            return cold
        return warm

    def _add(self, key: object, warm: Box) -> None:
        if len(self._boxes) == MAX_WARM_BOXES:
            oldest = next(iter(self._boxes))
            self._boxes.pop(oldest).close()
        self._boxes[key] = warm
        self.all = tuple(self._boxes.values())
