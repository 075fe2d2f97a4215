"""What about this machine can stop the sandbox from working, and the fix for each."""

import resource
from pathlib import Path

from dicast_judge.sandbox.errors import SandboxError


def how_to_allow_isolation() -> str:
    def setting(name: str) -> str:
        path = Path("/proc/sys", *name.split("."))
        return path.read_text().strip() if path.exists() else ""

    for name, blocking, fix in (
        ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
        ("kernel.unprivileged_userns_clone", "0", "1"),
        ("user.max_user_namespaces", "0", "10000"),
    ):
        if setting(name) == blocking:
            return f"This machine restricts user namespaces. Allow them with: sudo sysctl -w {name}={fix}"
    return (
        "It needs Linux 5.14 or later with user namespaces. Under Docker, add --security-opt seccomp=unconfined "
        "--security-opt apparmor=unconfined --security-opt systempaths=unconfined."
    )


def check_inherited_limits() -> None:
    """Refuses a low hard limit. Programs would inherit it, which would turn right solutions into runtime errors."""
    for limit, flag in (
        (resource.RLIMIT_STACK, "s"),
        (resource.RLIMIT_AS, "v"),
        (resource.RLIMIT_DATA, "d"),
        (resource.RLIMIT_CPU, "t"),
    ):
        if resource.getrlimit(limit)[1] != resource.RLIM_INFINITY:
            raise SandboxError(f"Solutions would inherit `ulimit -H{flag}`. Start from a shell where it is unlimited.")
        if limit != resource.RLIMIT_STACK:
            resource.setrlimit(limit, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
