"""The disk that holds the data. When it runs low, runs and uploads are refused, so that submissions keep their room."""

import shutil

from dicast.errors import Invalid, TooMuch
from dicast.limits import MB, size_in_words
from dicast.settings import number_setting, setting
from dicast.v1.cluster_pb2 import DiskStatus

TELL = "Nothing was stored. Tell the administrator, and try again later."


class Disk:
    """Without DICAST_DISK, nothing is watched or refused."""

    def __init__(self) -> None:
        self._folder = setting("DISK", "")
        self._reserve = 0
        if self._folder:
            try:
                total_mb = shutil.disk_usage(self._folder).total // MB
            except OSError as error:
                raise Invalid(f"DICAST_DISK must name a folder on the data's disk ({error.strerror}).") from None
            usual_mb = min(1024, total_mb // 5) or 1
            self._reserve = number_setting("DISK_RESERVE_MB", usual_mb, highest=10**9) * MB

    def check_takes_run_or_upload(self, size: int) -> None:
        if self._folder and self._free() - size < self._reserve:
            raise TooMuch(f"The server's disk is nearly full, and what is left is kept for submissions. {TELL}")

    def check_takes_submission(self) -> None:
        """The last quarter of the reserve is for results, and for PostgreSQL to go on working."""
        if self._folder and self._free() < self._reserve // 4:
            raise TooMuch(f"The server's disk is full. {TELL}")

    def status(self) -> DiskStatus | None:
        if not self._folder:
            return None
        usage = shutil.disk_usage(self._folder)
        status = DiskStatus(folder=self._folder, free_bytes=usage.free, total_bytes=usage.total)
        if usage.free < self._reserve:
            refused = "Submissions, runs and uploads" if usage.free < self._reserve // 4 else "Runs and uploads"
            status.trouble = (
                f"The disk is nearly full. {refused} are refused. "
                f"Free at least {size_in_words(self._reserve - usage.free)} on the disk that holds {self._folder}."
            )
        return status

    def _free(self) -> int:
        return shutil.disk_usage(self._folder).free
