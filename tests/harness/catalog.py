# SPDX-License-Identifier: GPL-2.0
"""The kernels that tests can ask for by name."""

from dataclasses import replace

from . import ports, superh
from .arch import X86_64
from .built import BuiltKernel
from .cache import HarnessError
from .kernel import Kernel
from .stock import StockKernel

_SMALL = "base x86_64 virtio"
_MODULAR = f"{_SMALL} modules x86_64-full"
_FULL = f"{_MODULAR} x86_64-orc tracing faults"
_SERVER_FP = f"{_MODULAR} x86_64-fp tracing faults system server"
_BUILTIN = BuiltKernel("6.12-builtin", X86_64, "6.12", f"{_FULL} builtin")

KERNELS: dict[str, Kernel] = {kernel.name: kernel for kernel in (
    StockKernel("5.10", X86_64, "5.10", suite="bullseye"),
    StockKernel("6.1", X86_64, "6.1"),
    StockKernel("6.12", X86_64, "6.12"),
    StockKernel("6.12-rt", X86_64, "6.12", flavour="rt"),
    StockKernel("7.3", X86_64, "7.3", suite="trixie-backports"),
    _BUILTIN,
    BuiltKernel("6.12-module", X86_64, "6.12", f"{_FULL} module",
                like=_BUILTIN),
    BuiltKernel("6.12-debug", X86_64, "6.12", f"{_FULL} system debug module",
                patches=("tests/harness/configs/debug.patch",)),
    BuiltKernel("6.12-nomodules", X86_64, "6.12",
                f"{_SMALL} x86_64-orc builtin"),
    BuiltKernel("6.12-kunit", replace(X86_64, root=None, smp=1), "6.12",
                "base x86_64-kunit modules x86_64-full probes faults builtin"),
    BuiltKernel("7.3-builtin", X86_64, "7.3", f"{_FULL} builtin",
                suite="trixie-backports"),
    BuiltKernel("6.12-fp", X86_64, "6.12",
                f"{_MODULAR} x86_64-fp probes cross-section"),
    BuiltKernel("6.12-fp-server", X86_64, "6.12", _SERVER_FP),
    BuiltKernel("5.10-fp", X86_64, "5.10", _SERVER_FP, suite="bullseye"),
    BuiltKernel("6.12-kcfi", X86_64, "6.12",
                f"{_MODULAR} x86_64-fp tracing faults system kcfi module",
                clang="19"),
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
