# SPDX-License-Identifier: GPL-2.0
"""A Debian system with systemd on a disk of its own, which lasts over boots.

It has no network and sees nothing of the host.  Each boot is handed a tar
archive as a second disk, runs the script in it, and powers off.
"""

import io
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import CACHE, HarnessError
from harness.apt import Suite
from harness.cache import digest, once, run, say

_SUITE = Suite("bookworm")
_FLAVOUR = "-cloud-amd64"
_PACKAGES = ("systemd-sysv udev sudo dkms linux-perf git xz-utils pkg-config "
             "libc6-dev libelf-dev libdw-dev libjson-c-dev libiberty-dev "
             "liblzma-dev libzstd-dev libprotobuf-c-dev protobuf-c-compiler "
             "pahole").split()
_UNIT = """\
[Unit]
Requires=dev-vda.device
After=multi-user.target dev-vda.device
SuccessAction=poweroff
FailureAction=poweroff

[Service]
Type=oneshot
RuntimeDirectory=job
WorkingDirectory=/run/job
Environment=HOME=/root INITRD=No DEBIAN_FRONTEND=noninteractive
ExecStart=tar -xf /dev/vda
ExecStart=sh -c 'sh -ex script >/dev/ttyS1 2>&1 && echo passed >/dev/ttyS1'

[Install]
WantedBy=multi-user.target
"""
_TIMEOUT = 3600


def _release(series: str) -> str:
    version = _SUITE.newest(f"linux-image-{series}.", f"{_FLAVOUR}-dbg")
    return f"{series}.{version}{_FLAVOUR}"


def _packages(release: str) -> list[str]:
    return [f"linux-image-{release}-unsigned", f"linux-headers-{release}"]


def _bootstrap(top: Path) -> None:
    """6.1 is installed; the packages of 6.12 wait in /opt."""
    say(f"installing Debian into {top}")
    first, second = _release("6.1"), _release("6.12")
    (top / "releases").write_text(f"{first} {second}")
    with tempfile.TemporaryDirectory() as temp:
        unit = Path(temp) / "job.service"
        unit.write_text(_UNIT)
        run("env", "INITRD=No", "mmdebstrap", "--variant=apt",
            "--include=" + ",".join(_PACKAGES + _packages(first)),
            f"--customize-hook=copy-in {unit} /etc/systemd/system",
            '--customize-hook=chroot "$1" systemctl enable job.service',
            '--customize-hook=APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -y '
            'install --download-only -oDir::Cache::Archives="$1/opt" '
            + " ".join(_packages(second)),
            _SUITE.name, top / "root.tar", *_SUITE.sources().splitlines())
    run("fakeroot", "sh", "-ec",
        "mkdir root; tar -xf root.tar -C root; "
        "mke2fs -q -t ext4 -d root disk 8G", cwd=top)
    run("dpkg-deb", "--extract", next(top.glob("root/opt/linux-image-*.deb")),
        top / "root")
    for image in top.glob("root/boot/vmlinuz-*"):
        image.rename(top / image.name)
    run("rm", "-r", top / "root", top / "root.tar")


def _archive(path: Path, files: dict[str, bytes]) -> None:
    with tarfile.open(path, "w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            member.mode = 0o755
            archive.addfile(member, io.BytesIO(content))


@dataclass(frozen=True)
class Machine:
    """A copy of the system, kept in `work`."""

    top: Path
    work: Path
    first: str  # the release of the installed kernel
    second: str  # that of the one in /opt

    def boot(self, release: str, script: str,
             files: dict[str, bytes] | None = None) -> str:
        """Run `script` beside `files`, and return what it printed."""
        _archive(self.work / "job",
                 {"script": script.encode(), **(files or {})})
        # These kernels have NVMe and ext4 built in, so need no initramfs.
        # Only the root is NVMe: two such disks get their names in any order.
        # Time goes by instructions, lest systemd give up on a busy host.
        argv = [
            "setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64",
            "-machine", "q35", "-cpu", "max,la57=off,erms=off",
            "-accel", "tcg", "-icount", "shift=1", "-m", "2048", "-nodefaults",
            "-no-reboot", "-display", "none", "-nic", "none",
            "-serial", "file:console", "-serial", "file:output",
            "-drive", "file=disk,format=raw,if=none,id=root,cache=unsafe",
            "-drive", "file=job,format=raw,if=none,id=job",
            "-device", "nvme,serial=0,drive=root",
            "-device", "virtio-blk-pci,drive=job",
            "-kernel", str(self.top / f"vmlinuz-{release}"),
            "-append", "root=/dev/nvme0n1 rootwait rw console=ttyS0 panic=-1 "
                       "no_timer_check tsc=reliable mitigations=off "
                       "cryptomgr.notests systemd.mask=getty.target"]
        subprocess.run(argv, cwd=self.work, check=True, timeout=_TIMEOUT)
        output, console = ((self.work / name).read_text(errors="replace")
                           for name in ("output", "console"))
        if not output.endswith("passed\n"):
            raise HarnessError(f"{console[-3000:]}\n{output[-6000:]}")
        return output


def machine(work: Path) -> Machine:
    top = once(CACHE / "debian" / digest(*_PACKAGES, _UNIT), _bootstrap)
    run("cp", "--sparse=always", top / "disk", work)
    return Machine(top, work, *(top / "releases").read_text().split())
