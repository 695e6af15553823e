# SPDX-License-Identifier: GPL-2.0
"""The kernels that tests can ask for by name."""

from . import ports, superh
from .arch import X86_64
from .built import BuiltKernel
from .cache import HarnessError
from .kernel import Kernel
from .stock import StockKernel

_SMALL = "base x86_64 virtio"
_FULL = f"{_SMALL} modules x86_64-full tracing faults"
_BUILTIN = BuiltKernel("6.12-builtin", X86_64, "6.12", f"{_FULL} builtin")

KERNELS: dict[str, Kernel] = {kernel.name: kernel for kernel in (
    StockKernel("6.1", X86_64, "6.1"),
    StockKernel("6.12", X86_64, "6.12"),
    StockKernel("6.12-rt", X86_64, "6.12", flavour="rt"),
    StockKernel("7.3", X86_64, "7.3", suite="trixie-backports"),
    _BUILTIN,
    BuiltKernel("6.12-module", X86_64, "6.12", f"{_FULL} module",
                like=_BUILTIN),
    BuiltKernel("6.12-debug", X86_64, "6.12", f"{_FULL} system debug module",
                patches=("tests/harness/configs/debug.patch",)),
    BuiltKernel("6.12-nomodules", X86_64, "6.12", f"{_SMALL} builtin"),
    BuiltKernel("7.3-builtin", X86_64, "7.3", f"{_FULL} builtin",
                suite="trixie-backports"),
    *ports.KERNELS,
    superh.KERNEL,
)}


def find_kernel(kernel: Kernel | str) -> Kernel:
    if isinstance(kernel, Kernel):
        return kernel
    if kernel not in KERNELS:
        raise HarnessError(
            f"no kernel {kernel!r}; there are: {', '.join(KERNELS)}")
    return KERNELS[kernel]
