# SPDX-License-Identifier: GPL-2.0
from pathlib import Path

import pytest

from harness import cache


@pytest.fixture(scope="module")
def load(stock, guest, tmp_path_factory):
    """A command that keeps the kernel busy; add the number of rounds."""
    program = tmp_path_factory.mktemp("load") / "load"
    cache.run(guest.kernel.cc, "-O2", "-Wall", "-Werror", "-D_GNU_SOURCE",
              f"-DNETWORK={int('INET' in guest.kernel.config)}",
              "-static", "-o", program, Path(__file__).with_name("load.c"))
    if "XFS_FS" in guest.kernel.config:
        guest.mount_xfs()
    else:
        guest.run("mount -t tmpfs none /mnt")
    command = f"{guest.put(program)} /mnt"
    # The very first packet takes a path of its own, to resolve its neighbour.
    guest.run(f"{command} 1")
    return command
