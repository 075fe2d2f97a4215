"""`virtual_machine.py KERNEL_PACKAGE ARGUMENT...` runs pytest on cgroup v2, under qemu's software emulation.

The guest sees this machine's files, read-only under a layer in its own memory. The tests run twice, as root and as an
ordinary user, each alone in a delegated group, as under systemd's `Delegate=yes`.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from dicast.settings import cache_folder
from dicast_cli.stack.debian import unpack_package

MODULES = "virtio_pci 9pnet_virtio 9p overlay"
FIRST_STAGE = f"""#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir /host /layer /new
depmod
for each in {MODULES}; do modprobe $each; done
mount -t 9p -o trans=virtio,cache=loose,msize=512000,ro host /host
mount -t tmpfs -o size=80% layer /layer
mkdir /layer/upper /layer/work
mount -t overlay -o lowerdir=/host,upperdir=/layer/upper,workdir=/layer/work root /new
cp /second-stage /bin/busybox /new/
exec switch_root /new /bin/sh /second-stage
"""
SECOND_STAGE = """
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev; mount -t cgroup2 none /sys/fs/cgroup
/busybox ip link set lo up
echo +memory +cpu > /sys/fs/cgroup/cgroup.subtree_control
ulimit -Hs unlimited
chmod a+rx {way_to_python}
cd {project}
failures=0
for id in 0 1000; do
    mkdir /sys/fs/cgroup/$id
    chown -R $id /sys/fs/cgroup/$id {cache}
    echo "Linux $(uname -r), uid $id"
    sh -c 'echo 0 > /sys/fs/cgroup/$0/cgroup.procs; exec setpriv --reuid $0 --regid $0 --clear-groups "$@"' $id \
        env PATH=/usr/bin HOME=/tmp/home-$id DICAST_CACHE={cache} {pytest} || failures=$((failures + 1))
done
echo "Runs that failed: $failures"
/busybox poweroff -f
"""
# With -icount the guest's clock counts instructions, so time limits mean what they do on a real machine.
QEMU = "qemu-system-x86_64 -nographic -no-reboot -nic none -cpu max -m 8G -icount shift=0"
SHARE = "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"


def unpacked(package: str) -> Path:
    if not (folder := cache_folder() / "virtual-machine" / package).exists():
        depends = subprocess.run(["apt-cache", "depends", package], capture_output=True, text=True).stdout
        unpack_package(next(iter(re.findall(r"Depends: (linux-image-\S+)", depends)), package), folder)
    return folder


def first_root(root: Path, kernel: Path, arguments: list[str]) -> bytes:
    (root / "bin").mkdir()
    busybox = shutil.copy(next(unpacked("busybox-static").glob("**/bin/busybox")), root / "bin")
    for pattern in ("virtio*", "9p*", "netfs", "fscache", "overlay"):
        for module in kernel.rglob(f"{pattern}.ko*"):
            target = root / "lib/modules" / next(kernel.glob("**/lib/modules/*")).name
            target.mkdir(0o755, parents=True, exist_ok=True)
            shutil.copy(module, target)
    pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--timeout=0", "--color=no", *arguments]
    values = {
        "way_to_python": shlex.join(map(str, [*Path(sys.executable).resolve().parents, *cache_folder().parents])),
        "project": shlex.quote(os.getcwd()),
        "cache": shlex.quote(str(cache_folder() / "in-virtual-machine")),
        "pytest": shlex.join(pytest),
    }
    (root / "second-stage").write_text(f"mkdir -p {values['cache']}" + SECOND_STAGE.format(**values))
    (root / "init").write_text(FIRST_STAGE)
    (root / "init").chmod(0o755)
    names = "\n".join(str(path.relative_to(root)) for path in root.rglob("*")).encode()
    return subprocess.run([busybox, "cpio", "-oH", "newc"], input=names, cwd=root, capture_output=True).stdout


def main(kernel_package: str, *arguments: str) -> int:
    kernel = unpacked(kernel_package)
    with tempfile.TemporaryDirectory() as root, tempfile.NamedTemporaryFile(buffering=0) as image:
        image.write(first_root(Path(root), kernel, list(arguments)))
        boot = ["-kernel", str(next(kernel.glob("boot/vmlinuz-*"))), "-initrd", image.name]
        command = [*QEMU.split(), "-virtfs", SHARE, *boot, "-append", "console=ttyS0 loglevel=0 panic=-1"]
        passed = False
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace") as guest:
            for line in guest.stdout or ():
                print(line.rpartition("\x1b")[2], end="", flush=True)
                passed |= line.strip() == "Runs that failed: 0"
    return int(not passed)


if __name__ == "__main__":
    if not shutil.which(QEMU.split()[0]):
        sys.exit("This needs qemu: sudo apt install qemu-system-x86")
    sys.exit(main(*sys.argv[1:]))
