# SPDX-License-Identifier: GPL-2.0
import pytest

from callchains import Profiler
from userprograms import Programs


@pytest.fixture(scope="module")
def profiler(guest):
    return Profiler(guest, Programs(guest.kernel.arch, guest.kernel.cc))


@pytest.fixture(scope="module")
def stock(kernel):
    if kernel.patched:
        pytest.skip("needs a stock kernel's XFS, network and debug package")
