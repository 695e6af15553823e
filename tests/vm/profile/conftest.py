# SPDX-License-Identifier: GPL-2.0
import pytest

from profiling import install


@pytest.fixture(scope="module", autouse=True)
def programs(guest):
    install(guest)
    yield
    guest.run("umount /usr/lib/debug")
