# SPDX-License-Identifier: GPL-2.0
"""The machines and kernels of the arm64 and RISC-V ports."""

from dataclasses import replace

from .arch import VIRTIO_AGENT, VIRTIO_AGENT_PORT, Arch
from .built import BuiltKernel
from .foreign import debian_root
from .stock import StockKernel

# What the tests run, and what the tool is built against.
_PACKAGES = ("dash coreutils grep kmod linux-perf bpftrace python3 perl-base "
             "sqlite3 xz-utils openssl libelf-dev libdw-dev libjson-c-dev "
             "libiberty-dev liblzma-dev libzstd-dev zlib1g-dev "
             "libprotobuf-c-dev libdebuginfod-dev elfutils util-linux mount")
_MMIO_AGENT = "-device virtio-serial-device -device virtserialport,{agent}"

# The architected signing algorithm is very slow to emulate.
_ARM64_QEMU = ("qemu-system-aarch64 -machine virt -cpu max,pauth-impdef=on "
               "-serial chardev:console ")

ARM64 = Arch(
    name="arm64", kbuild="arm64", debian="arm64", cross="aarch64-linux-gnu-",
    image="arch/arm64/boot/Image", qemu=_ARM64_QEMU + VIRTIO_AGENT,
    cmdline="console=ttyAMA0", agent_port=VIRTIO_AGENT_PORT,
    root=lambda: debian_root("bookworm", "arm64", _PACKAGES), mem=1024)
# Enough for KUnit, and so its kernel needs no PCI and no file system.
_BARE_ARM64 = replace(ARM64, qemu=_ARM64_QEMU + _MMIO_AGENT, root=None, mem=256)

RISCV64 = Arch(
    name="riscv64", kbuild="riscv", debian="riscv64",
    cross="riscv64-linux-gnu-", image="arch/riscv/boot/Image",
    qemu="qemu-system-riscv64 -machine virt -serial chardev:console "
         + _MMIO_AGENT,
    cmdline="console=ttyS0", agent_port=VIRTIO_AGENT_PORT, mem=256)

_BUILTIN = "mmio modules probes builtin"
_RISCV_PATCHES = ("kernel/patches/linux-6.12-riscv.patch",)

KERNELS = (
    StockKernel("5.10-arm64", ARM64, "5.10", suite="bullseye"),
    StockKernel("6.1-arm64", ARM64, "6.1"),
    StockKernel("6.12-arm64", ARM64, "6.12"),
    BuiltKernel("6.12-arm64-builtin", _BARE_ARM64, "6.12",
                f"base arm64 {_BUILTIN}"),
    BuiltKernel("6.12-riscv64", RISCV64, "6.12", f"base riscv64 {_BUILTIN}",
                patches=_RISCV_PATCHES),
    BuiltKernel("6.12-riscv64-fp", RISCV64, "6.12",
                f"base riscv64 frame-pointers {_BUILTIN}",
                patches=_RISCV_PATCHES),
)
