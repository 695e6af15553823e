# SPDX-License-Identifier: GPL-2.0
"""The machines and kernels of the arm64 and RISC-V ports."""

from .arch import VIRTIO_AGENT, VIRTIO_AGENT_PORT, Arch
from .built import BuiltKernel
from .foreign import debian_root
from .stock import StockKernel

_MMIO_AGENT = "-device virtio-serial-device -device virtserialport,{agent}"

# The architected signing algorithm is very slow to emulate.
ARM64 = Arch(
    name="arm64", kbuild="arm64", debian="arm64", cross="aarch64-linux-gnu-",
    image="arch/arm64/boot/Image",
    qemu="qemu-system-aarch64 -machine virt -cpu max,pauth-impdef=on "
         "-serial chardev:console " + VIRTIO_AGENT,
    cmdline="console=ttyAMA0", agent_port=VIRTIO_AGENT_PORT,
    root=lambda: debian_root("arm64"), mem=1024)

RISCV64 = Arch(
    name="riscv64", kbuild="riscv", debian="riscv64",
    cross="riscv64-linux-gnu-", image="arch/riscv/boot/Image",
    qemu="qemu-system-riscv64 -machine virt -serial chardev:console "
         + _MMIO_AGENT,
    cmdline="console=ttyS0", agent_port=VIRTIO_AGENT_PORT, mem=256)

KERNELS = (
    StockKernel("6.12-arm64", ARM64, "6.12"),
    BuiltKernel("6.12-riscv64", RISCV64, "6.12",
                "base riscv64 mmio modules probes builtin"),
)
