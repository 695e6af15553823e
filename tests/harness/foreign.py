# SPDX-License-Identifier: GPL-2.0
"""Debian's own programs for another architecture, as a guest's root."""

import os
from pathlib import Path

from .apt import Suite
from .cache import CACHE, digest, once

# What the tests run, and what the tool is built against.
_PACKAGES = ("dash coreutils grep kmod linux-perf bpftrace python3 perl-base "
             "sqlite3 xz-utils openssl libelf-dev libdw-dev libjson-c-dev "
             "libiberty-dev liblzma-dev libzstd-dev zlib1g-dev").split()


def debian_root(arch: str) -> Path:
    """The packages are only unpacked: none of their scripts could run."""
    def fill(top: Path) -> None:
        suite = Suite("bookworm", arch)
        suite.unpack(suite.with_dependencies(_PACKAGES), top)
        (top / "lib/modules").symlink_to("/usr/lib/modules")
        # The host's linker follows these too.
        for path in top.rglob("*"):
            if path.is_symlink() and (target := path.readlink()).is_absolute():
                path.unlink()
                path.symlink_to(os.path.relpath(f"{top}{target}", path.parent))

    return once(CACHE / "roots" / f"{arch}-{digest(*_PACKAGES)}", fill)
