# SPDX-License-Identifier: GPL-2.0
"""Puts together, for each boot, the little that cannot come from the host."""

import platform
import stat
import subprocess
from pathlib import Path, PurePosixPath

from . import programs
from .cache import CACHE, ROOT, run
from .kernel import Kernel

_BOOT_MODULES = {"virtio_pci": "VIRTIO_PCI",
                 "virtio_console": "VIRTIO_CONSOLE", "virtiofs": "VIRTIO_FS",
                 "overlay": "OVERLAY_FS", "virtio_blk": "VIRTIO_BLK"}
_DECOMPRESSORS = {".gz": "gzip", ".xz": "xz", ".zst": "zstd"}


class Archive:
    """A cpio archive in the "newc" format."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[int, bytes]] = {}

    def add(self, path: str, content: bytes = b"",
            mode: int = stat.S_IFREG | 0o755) -> None:
        name = PurePosixPath(path.lstrip("/"))
        for parent in reversed(name.parents[:-1]):
            self._entries.setdefault(str(parent), (stat.S_IFDIR | 0o755, b""))
        self._entries[str(name)] = (mode, content)

    def write(self, path: Path) -> None:
        entries = self._entries | {"TRAILER!!!": (0, b"")}
        with open(path, "wb") as file:
            for inode, (name, (mode, content)) in enumerate(entries.items()):
                encoded = name.encode() + b"\0"
                fields = (inode, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0,
                          len(encoded), 0)
                header = b"070701" + b"".join(b"%08x" % n for n in fields)
                for part in (header + encoded, content):
                    file.write(part + bytes(-len(part) % 4))


def module_path(kernel: Kernel) -> str:
    """Where a guest has dwunwind.ko."""
    return f"/usr/lib/modules/{kernel.release}/updates/dwunwind.ko"


def _boot_modules(kernel: Kernel) -> list[bytes]:
    """The drivers that the agent needs, in the order in which they load."""
    wanted = [name for name, option in _BOOT_MODULES.items()
              if kernel.config.get(option) == "m"]
    if not wanted:
        return []
    plan = run("modprobe", "--config=/dev/null", "--show-depends", "--all",
               f"--dirname={kernel.files.modules.parents[2]}",
               f"--set-version={kernel.release}", *wanted)
    paths = dict.fromkeys(Path(line.split()[1]) for line in plan.splitlines()
                          if line.startswith("insmod "))
    return [path.read_bytes() if path.suffix == ".ko" else
            subprocess.check_output([_DECOMPRESSORS[path.suffix], "-dc", path])
            for path in paths]


def _binds(kernel: Kernel) -> dict[str, Path]:
    """Host files to show in the guest, by their place there."""
    files = kernel.files
    binds = {}
    if files.debug_vmlinux.exists():
        binds[f"/usr/lib/debug/boot/vmlinux-{files.release}"] = (
            files.debug_vmlinux)
    if files.debug_modules:
        binds[f"/usr/lib/debug/lib/modules/{files.release}"] = (
            files.debug_modules)
    if (files.modules / "kernel").exists():
        binds[f"/usr/lib/modules/{files.release}/kernel"] = (
            files.modules / "kernel")
    # The guest has a /tmp of its own, which would hide these.
    return binds | {str(path): path for path in (ROOT, CACHE, Path.cwd())
                    if path.parent.is_relative_to("/tmp")}


def write(kernel: Kernel, path: Path) -> None:
    """Write the archive that agent/boot.c describes."""
    archive = Archive()
    archive.add("/init", programs.agent(kernel.machine).read_bytes())
    for index, module in enumerate(_boot_modules(kernel)):
        archive.add(f"/drivers/{index}", module)

    top = "/extra" if kernel.machine.root else ""
    if kernel.module:
        archive.add(top + module_path(kernel), kernel.module.read_bytes())
    if kernel.arch == platform.machine():
        archive.add(f"{top}/usr/local/bin/dwunwind",
                    programs.tool().read_bytes())
    elif kernel.machine.root:
        archive.add(f"{top}/usr/local/bin/dwunwind",
                    programs.cross_tool(kernel.machine).read_bytes())
    if kernel.machine.root:
        archive.add(f"{top}/boot/config-{kernel.release}",
                    kernel.files.config.read_bytes())
        # A real directory, so that tests can add to it and run depmod.
        for listing in kernel.files.modules.glob("modules.*"):
            archive.add(f"{top}/usr/lib/modules/{kernel.release}/"
                        f"{listing.name}", listing.read_bytes())
        archive.add("/binds", "".join(
            f"/host{source.resolve()}\n{place}\n"
            for place, source in _binds(kernel).items()).encode())
    archive.write(path)
