# SPDX-License-Identifier: GPL-2.0
import functools

import pytest

from callchains import Profiler
from userprograms import Programs


@pytest.fixture(scope="session")
def programs_for(tmp_path_factory):
    @functools.cache
    def programs(arch, cc):
        return Programs(tmp_path_factory.mktemp(arch), arch, cc)

    return programs


@pytest.fixture(scope="module")
def profiler(guest, programs_for):
    return Profiler(guest, programs_for(guest.kernel.arch, guest.kernel.cc))
