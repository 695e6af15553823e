# SPDX-License-Identifier: GPL-2.0
"""What the harness needs to know about each architecture."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Arch:
    name: str
    kbuild: str  # the kernel's ARCH=
    debian: str
    cross: str  # the toolchain's prefix
    image: str  # what QEMU boots, relative to the build directory
    # The emulator and its machine.  {console} is the chardev for the
    # kernel's console and {agent} the one for the agent.
    qemu: str
    cmdline: str
    agent_port: str  # the guest's end of {agent}
    # Gives the directory that guests see as /, through virtiofs.  Without
    # one, a guest has only its initramfs, no shell and no scratch disk.
    root: Callable[[], Path] | None = None
    smp: int = 2
    mem: int = 2048  # MiB
    # Gives further arguments for every make of a kernel or a module.
    make_args: Callable[[], list[str]] = list
    # The same for the compiler of user programs.
    cc_args: Callable[[], list[str]] = list

    def __str__(self) -> str:
        return self.name

    @property
    def cc(self) -> str:
        """The compiler for user programs."""
        return f"{self.cross}gcc"


# It has to be the first virtio device to get this name.
VIRTIO_AGENT = "-device virtio-serial-pci -device virtserialport,{agent}"
VIRTIO_AGENT_PORT = "/dev/vport0p1"

X86_64 = Arch(
    name="x86_64", kbuild="x86_64", debian="amd64", cross="x86_64-linux-gnu-",
    image="arch/x86/boot/bzImage",
    # Five-level paging and byte-wise string instructions are slow to emulate.
    # Without ACPI a kernel finds only one CPU in each socket.
    qemu="qemu-system-x86_64 -machine q35,sata=off,smbus=off -smp cores=1 "
         "-cpu max,la57=off,erms=off -device isa-serial,{console} "
         + VIRTIO_AGENT,
    # On a busy host the checks of one clock against another misfire.
    cmdline="console=ttyS0 no_timer_check tsc=reliable",
    agent_port=VIRTIO_AGENT_PORT,
    root=lambda: Path("/"),
    # A false alarm, since built.py has gcc forget what came from a macro.
    make_args=lambda: ["CFLAGS_alternative.o=-Wno-tautological-compare"])
