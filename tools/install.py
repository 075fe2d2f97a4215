"""`install.py REQUIREMENT` installs into .venv at the locked versions; `programs FOLDER` and `languages`,
what the tests run."""

import importlib.util
import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "cli"))

from dicast_cli.stack.debian import unpack_package  # noqa: E402

VENV = ROOT / ".venv"
PYTHON = str(VENV / "bin" / "python")
SITE_PACKAGES = VENV / "lib" / f"python{sysconfig.get_python_version()}" / "site-packages"
# By the program's name: its Debian package and its conda-forge package.
TEST_PROGRAMS = {
    "gcc": ("gcc libc6-dev", "gcc 14.*"),
    "g++": ("g++", "gxx 14.*"),
    "curl": ("curl", "curl"),
    "zip": ("zip", "zip"),
    "7za": ("p7zip-full", "p7zip"),
    "javac": ("default-jdk-headless", "openjdk"),
    "node": ("nodejs", "nodejs"),
    "openssl": ("openssl", "openssl"),
    "perl": ("perl-base", "perl"),
}
# By the Debian package: what `playwright install` takes for it on other systems.
TEST_BROWSERS = {"chromium": ["--only-shell", "chromium"], "firefox-esr": ["firefox"]}
TEST_SERVERS = ("nginx", "pgbouncer")


def install_project(requirement: str) -> None:
    print(f"Installing dicast and its libraries in {VENV.name}", file=sys.stderr)
    if not (SITE_PACKAGES / "pip").exists():
        create_environment()
    locked = ["--constraint", "requirements.lock", "--editable", requirement]
    subprocess.run([PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", *locked], cwd=ROOT, check=True)


def create_environment() -> None:
    """Replaces an environment that another version of Python made."""
    has_pip = importlib.util.find_spec("ensurepip") is not None
    venv.create(VENV, clear=not SITE_PACKAGES.exists(), with_pip=has_pip, symlinks=True)
    if not has_pip:  # Debian and Ubuntu keep it in a package that is not installed by default
        with tempfile.TemporaryDirectory() as scratch:
            unpack_package("python3-pip-whl", Path(scratch))
            wheel = str(next(Path(scratch).rglob("pip-*.whl")))
            subprocess.run([PYTHON, f"{wheel}/pip", "install", "-q", "--no-index", wheel], check=True)


def install_test_programs(folder: Path) -> None:
    if missing := [debian for program, (debian, _) in TEST_PROGRAMS.items() if not shutil.which(program)]:
        print(f"Installing {', '.join(missing)}", file=sys.stderr)
        if not apt_install(" ".join(missing)):
            private = [conda for name, (_, conda) in TEST_PROGRAMS.items() if not shutil.which(name, path=os.defpath)]
            subprocess.run([PYTHON, "-m", "dicast_cli.stack.conda", str(folder), *private], check=True)
            # Playwright's Node needs this library, which a machine without a compiler may lack.
            (folder / "for-node").mkdir(exist_ok=True)
            for library in folder.glob("lib/libatomic.so.1"):
                shutil.copy(library, folder / "for-node")
    for package in TEST_BROWSERS:
        if not shutil.which(package):
            install_browser(package, folder)
    for name in TEST_SERVERS:
        if not shutil.which(name):
            install_test_server(name, folder)


def install_languages() -> None:
    import tomllib  # here, so that an older Python gets as far as the message below

    table = tomllib.loads((ROOT / "services/judge/dicast_judge/languages.toml").read_text(encoding="utf-8"))
    missing = " ".join(each["package"] for each in table.values() if not shutil.which(each.get("program", "sh")))
    if missing and not apt_install(missing):
        sys.exit(f"Install the other languages first: sudo apt install {missing}")


def apt_install(packages: str) -> bool:
    """False if that is not for this user to do."""
    if os.geteuid() or not shutil.which("apt-get"):
        return False
    subprocess.run(["apt-get", "-qq", "update"], check=False)
    install = ["apt-get", "-qq", "install", "--no-install-recommends", *packages.split()]
    subprocess.run(
        install, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, stdout=subprocess.DEVNULL, check=True
    )
    return True


def install_browser(package: str, folder: Path) -> None:
    if platform.freedesktop_os_release()["ID"] != "debian":  # Ubuntu's packages only point to snaps
        libraries = ["--with-deps"] if os.geteuid() == 0 else []
        subprocess.run([PYTHON, "-m", "playwright", "install", *libraries, *TEST_BROWSERS[package]], check=True)
        return
    print(f"Installing {package}", file=sys.stderr)
    if not apt_install(package):
        root = folder.with_name(f"test-{package}")
        unpack_package(package, root, with_dependencies=True)
        (root / "fonts.conf").write_text(
            f"<fontconfig><dir>/usr/share/fonts</dir><dir>{root}/usr/share/fonts</dir></fontconfig>"
        )
        write_launcher(folder, root, f"usr/lib/{package}/{package}", f"FONTCONFIG_FILE={root}/fonts.conf")


def install_test_server(name: str, folder: Path) -> None:
    """It is only unpacked, even for root: installing its package would start a system service."""
    print(f"Installing {name}", file=sys.stderr)
    root = folder.with_name(f"test-{name}")
    unpack_package(name, root, with_dependencies=True)
    write_launcher(folder, root, f"usr/sbin/{name}")


def write_launcher(folder: Path, root: Path, program: str, *settings: str) -> None:
    """Writes a script in `folder`/bin that runs a program of the packages unpacked in `root`."""
    library_path = ":".join(sorted({str(library.parent) for library in root.rglob("lib*.so*")}))
    command = shlex.join(["env", f"LD_LIBRARY_PATH={library_path}", *settings, str(root / program)])
    launcher = folder / "bin" / Path(program).name
    launcher.parent.mkdir(parents=True, exist_ok=True)
    launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    launcher.chmod(0o755)


if __name__ == "__main__":
    if sys.version_info < (3, 15):
        sys.exit("dicast needs Python 3.15 or later. Install it, and name it with: make PYTHON=python3.15")
    try:
        if sys.argv[1] == "programs":
            install_test_programs(Path(sys.argv[2]))
        elif sys.argv[1] == "languages":
            install_languages()
        else:
            install_project(sys.argv[1])
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(f"Installing failed ({error}). Check the network and the messages above, and run make again.")
