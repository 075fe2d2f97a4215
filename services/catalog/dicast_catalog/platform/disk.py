"""The disk that holds the data. When it runs low, runs and uploads are refused, so that submissions keep their room."""

from dicast.errors import Invalid, TooMuch
from dicast.limits import MB, size_in_words
from dicast.settings import number_setting, setting
from dicast.v1.cluster_pb2 import DiskStatus
from dicast_server.disk_space import disk_space

NOTHING_STORED = "Nothing was stored. Tell the administrator, and try again later."


class Disk:
    """Without DICAST_DISK, nothing is watched or refused."""

    def __init__(self) -> None:
        self._folder = setting("DISK", "")
        self._reserve = 0
        if self._folder:
            try:
                total_mb = disk_space(self._folder).total_bytes // MB
            except OSError as error:
                raise Invalid(f"DICAST_DISK must name a folder on the data's disk ({error.strerror}).") from None
            usual_mb = min(1024, total_mb // 5) or 1
            self._reserve = number_setting("DISK_RESERVE_MB", usual_mb, highest=10**9) * MB

    def check_takes_run_or_upload(self, size: int) -> None:
        if self._folder and self._free() - size < self._reserve:
            raise TooMuch(
                f"The server's disk is nearly full, and what is left is kept for submissions. {NOTHING_STORED}"
            )

    def check_takes_submission(self) -> None:
        """The last quarter of the reserve is for results, and for PostgreSQL to go on working."""
        if self._folder and self._free() < self._reserve // 4:
            raise TooMuch(f"The server's disk is full. {NOTHING_STORED}")

    def status(self) -> DiskStatus | None:
        if not self._folder:
            return None
        space = disk_space(self._folder)
        status = DiskStatus(folder=self._folder, free_bytes=space.free_bytes, total_bytes=space.total_bytes)
        if space.free_bytes < self._reserve:
            refused = "Submissions, runs and uploads" if space.free_bytes < self._reserve // 4 else "Runs and uploads"
            missing = size_in_words(self._reserve - space.free_bytes)
            status.trouble = (
                f"The disk is nearly full. {refused} are refused. "
                f"Free at least {missing} on the disk that holds {self._folder}."
            )
        return status

    def _free(self) -> int:
        return disk_space(self._folder).free_bytes
