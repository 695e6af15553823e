# SPDX-License-Identifier: GPL-2.0
"""The RPMs hold what `make install` installs, and a module that works."""

import shutil
import sys

import pytest

from harness import ROOT
from harness.cache import run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Both packages, unpacked.  rpmbuild fails if either misses a file."""
    top = tmp_path_factory.mktemp("rpm")
    run("make", "-C", ROOT, "rpm", f"RPMDIR={top}")
    for pattern in "dwunwind-[0-9]*.x86_64.rpm", "dwunwind-dkms-*.noarch.rpm":
        [package] = top.glob(pattern)
        run("sh", "-c", 'rpm2archive - < "$0" | tar -xz', package, cwd=top)
    return top


def test_tool_and_service(root):
    version = run(root / "usr/bin/dwunwind", "--version").split()[1]
    assert (root / f"usr/src/dwunwind-{version}/dkms.conf").exists()
    assert "-/usr/bin/dwunwind load" in (
        root / "usr/lib/systemd/system/dwunwind.service").read_text()


def test_source_passes_the_cross_section(root):
    [source] = (root / "usr/src").iterdir()
    shutil.copytree(ROOT / "tools", source / "tools")
    run("env", f"DWUNWIND_SRC={source}", sys.executable, "-m", "pytest", "-q",
        "--cross-section", "vm", cwd=ROOT / "tests")
