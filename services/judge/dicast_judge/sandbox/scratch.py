"""The scratch folder, where a solution starts: what the spawner puts there before a run, and removes after it.

It is empty, unless the launch has working files. Then it is a copy of the originals that the host has put in the
program's folder. That folder has a link to each copy, so both paths lead to one writable file.

Large copies serve the next test too, if inotify saw nothing in the folder change. Their times would not be proof
enough, because writing through a mapping can leave them as they were.
"""

import os
import stat

from dicast_judge.sandbox import confinement
from dicast_judge.sandbox.confinement import PROGRAM_FOLDER, SCRATCH_FOLDER

ORIGINALS = ".originals"
"""The folder, within the program's, that the working files are copied from."""
MAX_FOLDER_DEPTH = 16
EVERY_FILE = "/"
"""Among the names of files to fetch, it stands for all."""
MAX_LISTED_FILES = 100
# IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE and IN_DELETE.
ANY_CHANGE = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200
IN_ONESHOT = 1 << 31


class Scratch:
    """The folder's state. Under an ordinary user a program owns the folder, so it can also set its mode and times."""

    def __init__(self) -> None:
        self.as_left = os.stat(SCRATCH_FOLDER)
        self.program = 0
        """The number of the program whose files are there, or 0 if it is empty."""
        self.copied_bytes = 0
        self.is_watched = False
        self.times: dict[str, tuple[int, int]] = {}

    def prepare(self, program: int, watcher: int | None) -> None:
        """Puts the files of the loaded program there, or with 0 none. `watcher` is an inotify descriptor."""
        if self.program and (program != self.program or not self.is_untouched(watcher)) and not self.empty():
            raise OSError("The scratch folder cannot be emptied.")
        if program != self.program:
            self.fill(watcher)
            self.program = program

    def reset(self, watcher: int | None) -> bool:
        """Returns False if a deep or locked folder was left. A new box is then surer than walking a hostile tree."""
        return self.is_untouched(watcher) or self.empty()

    def is_untouched(self, watcher: int | None) -> bool:
        if traces_in(os.stat(SCRATCH_FOLDER)) != traces_in(self.as_left):
            return False
        if not self.program:
            return True
        if watcher is None or take_events(watcher):
            self.is_watched = False
        # inotify takes the setting of an access time for a read.
        return self.is_watched and all(times_of(path) == times for path, times in self.times.items())

    def empty(self) -> bool:
        if os.stat(SCRATCH_FOLDER).st_mode != self.as_left.st_mode:
            return False
        try:
            remove_contents(SCRATCH_FOLDER, MAX_FOLDER_DEPTH)
            os.utime(SCRATCH_FOLDER)
        except OSError:
            return False
        self.as_left = os.stat(SCRATCH_FOLDER)
        self.program = 0
        self.copied_bytes = 0
        self.is_watched = False
        self.times = {}
        return True

    def fill(self, watcher: int | None) -> None:
        self.copied_bytes = copy_contents(f"{PROGRAM_FOLDER}/{ORIGINALS}", SCRATCH_FOLDER)
        self.as_left = os.stat(SCRATCH_FOLDER)
        if watcher is None:
            return
        with os.scandir(SCRATCH_FOLDER) as found:
            entries = list(found)
        if any(entry.is_dir(follow_symlinks=False) for entry in entries):  # inotify does not see into it
            return
        self.times = {entry.path: times_of(entry.path) for entry in entries}
        self.as_left = os.stat(SCRATCH_FOLDER)
        take_events(watcher)
        self.is_watched = start_watching(watcher)


def listed_files() -> list[str]:
    """Returns the names of what a program has left. One more than MAX_LISTED_FILES tells that there are too many."""
    paths = [f"{folder}/{name}" for folder, _, names in os.walk(SCRATCH_FOLDER) for name in names]
    return [path.removeprefix(f"{SCRATCH_FOLDER}/") for path in paths[: MAX_LISTED_FILES + 1]]


def open_plain_file(name: str) -> int | None:
    """Opens a file that a program has left. It follows no link, which could lead to the spawner's own descriptors.

    Every process of the run must be dead, so that nothing changes between the look and the opening.
    """
    *folders, last = name.split("/")
    path = SCRATCH_FOLDER
    try:
        for folder in folders:
            path = f"{path}/{folder}"
            if folder == ".." or not stat.S_ISDIR(os.lstat(path).st_mode):
                return None
        path = f"{path}/{last}"
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return None
        return os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
    except OSError:
        return None


def remove_contents(folder: str, depth_left: int) -> None:
    if not depth_left:
        raise OSError("The folders are nested too deeply.")
    for name in os.listdir(folder):
        path = f"{folder}/{name}"
        try:
            os.unlink(path)
        except IsADirectoryError:
            remove_contents(path, depth_left - 1)
            os.rmdir(path)


def copy_contents(source: str, target: str) -> int:
    """Returns the memory that the copies take."""
    size = 0
    for entry in os.scandir(source):
        path = f"{target}/{entry.name}"
        if entry.is_symlink():
            os.symlink(os.readlink(entry.path), path)
        elif entry.is_dir():
            os.mkdir(path)
            size += copy_contents(entry.path, path)
        else:
            size += copy(entry.path, path)
    return size


def copy(source: str, target: str) -> int:
    """Returns the memory that the copy takes."""
    with open(source, "rb", buffering=0) as original, open(target, "xb", buffering=0) as file:
        os.fchmod(file.fileno(), stat.S_IMODE(os.fstat(original.fileno()).st_mode))
        while os.sendfile(file.fileno(), original.fileno(), None, 1 << 30):
            pass
        return os.fstat(file.fileno()).st_blocks * 512


def start_watching(watcher: int) -> bool:
    """Returns False if the host's allowance for watches is used up."""
    try:
        confinement.call("inotify_add_watch", watcher, SCRATCH_FOLDER, ANY_CHANGE | IN_ONESHOT)
    except OSError:
        return False
    return True


def take_events(watcher: int) -> bytes:
    try:
        return os.read(watcher, 4096)
    except BlockingIOError:
        return b""


def times_of(path: str) -> tuple[int, int]:
    found = os.lstat(path)
    return found.st_atime_ns, found.st_ctime_ns


def traces_in(folder: os.stat_result) -> tuple[int, int, int, int]:
    """Returns what a program's use of the folder would change. A tmpfs folder's size counts its entries."""
    return folder.st_size, folder.st_mode, folder.st_atime_ns, folder.st_mtime_ns
