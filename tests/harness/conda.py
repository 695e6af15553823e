# SPDX-License-Identifier: GPL-2.0
"""Runtimes that Debian does not have.  A guest sees them in the cache."""

import shutil
from pathlib import Path

import pytest

from .cache import CACHE, once, run


def from_conda_forge(package: str) -> Path:
    """The prefix that has `package`.  Skips the test without micromamba."""
    def install(top: Path) -> None:
        run("micromamba", "create", "--yes", "--root-prefix", CACHE / "conda",
            "--prefix", top / "env", "--override-channels",
            "--channel", "conda-forge", package)

    if not shutil.which("micromamba"):
        pytest.skip(f"without micromamba, there is no {package}")
    return once(CACHE / "conda" / package.replace("=", "-"), install) / "env"
