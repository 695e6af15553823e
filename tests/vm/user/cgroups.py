# SPDX-License-Identifier: GPL-2.0
"""A container for a test's processes."""
from collections.abc import Iterator
from contextlib import contextmanager

from harness.guest import Guest

CGROUPS = "/sys/fs/cgroup"
GROUP = f"{CGROUPS}/bystander"


@contextmanager
def cgroup(guest: Guest, **limits: str) -> Iterator[None]:
    """GROUP, with each limit in its NAME.max. Its processes end with it."""
    guest.run(f"mountpoint -q {CGROUPS} || mount -t cgroup2 none {CGROUPS};"
              f" echo +cpu +memory > {CGROUPS}/cgroup.subtree_control;"
              f" mkdir {GROUP}")
    try:
        for name, value in limits.items():
            guest.write(f"{GROUP}/{name}.max", value.encode())
        yield
    finally:
        guest.run(f"cd {GROUP}; echo max > cpu.max; while grep -q ."
                  " cgroup.procs; do kill -9 $(cat cgroup.procs); sleep 0.1;"
                  f" done; cd /; rmdir {GROUP}")
