# SPDX-License-Identifier: GPL-2.0
"""Boots kernels in QEMU for tests; see Documentation/testing.rst."""

from .cache import CACHE, ROOT, HarnessError
from .catalog import KERNELS, find_kernel
from .guest import (CommandFailed, Guest, GuestDown, GuestTimeout,
                    KernelWarning, Result)
from .kernel import Kernel
from .machine import boot
from .shared import SharedGuests

__all__ = [
    "CACHE", "KERNELS", "ROOT", "CommandFailed", "Guest", "GuestDown",
    "GuestTimeout", "HarnessError", "Kernel", "KernelWarning", "Result",
    "SharedGuests", "boot", "find_kernel",
]
