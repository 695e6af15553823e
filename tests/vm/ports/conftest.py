# SPDX-License-Identifier: GPL-2.0
import pytest

import harness
from portprofiler import PortProfiler
from userprograms import Programs


@pytest.fixture(scope="module")
def guest(kernel, request, shared_guests):
    if kernel.arch not in ("arm64", "riscv64"):
        pytest.skip("try --kernel 6.12-arm64 or 6.12-riscv64")
    if request.path.parent.name not in ("ports", kernel.arch):
        pytest.skip(f"these are for {request.path.parent.name}")
    # RISC-V cannot single-step, but icount lets a timer stop it anywhere.
    with (harness.boot(kernel, icount=True) if kernel.arch == "riscv64"
          else shared_guests.borrow(kernel)) as booted:
        if not kernel.patched:
            booted.run("dwunwind load")
        yield booted


@pytest.fixture(scope="module")
def profiler(guest):
    return PortProfiler(guest, Programs(guest.kernel.arch, guest.kernel.cc))
