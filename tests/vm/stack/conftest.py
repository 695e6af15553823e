# SPDX-License-Identifier: GPL-2.0
import pytest

from waiting import Waiters


@pytest.fixture(scope="module")
def installed(guest):
    if guest.kernel.arch not in ("x86_64", "arm64"):
        pytest.skip("this guest has no tool")
    yield Waiters(guest)
    guest.run("umount /usr/lib/debug")


@pytest.fixture
def waiters(installed):
    yield installed
    installed.kill_all()
