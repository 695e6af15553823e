# SPDX-License-Identifier: GPL-2.0
"""Debian's own programs for another architecture, as a guest's root."""

import os
from pathlib import Path

from .apt import Suite
from .cache import CACHE, digest, once


def debian_root(release: str, arch: str, packages: str) -> Path:
    """The packages are only unpacked: none of their scripts could run."""
    def fill(top: Path) -> None:
        suite = Suite(release, arch)
        suite.unpack(suite.with_dependencies(packages.split()), top)
        (top / "lib").mkdir(exist_ok=True)
        (top / "lib/modules").symlink_to("/usr/lib/modules")
        # The host's linker follows these too.
        for path in top.rglob("*"):
            if path.is_symlink() and (target := path.readlink()).is_absolute():
                path.unlink()
                path.symlink_to(os.path.relpath(f"{top}{target}", path.parent))

    return once(CACHE / "roots" / f"{arch}-{digest(release, packages)}", fill)
