# SPDX-License-Identifier: GPL-2.0
"""make demo on Debian 13, which has nothing but make and a kernel at first."""

import os
import re

import pytest

from harness import CACHE, ROOT
from harness.apt import Suite
from harness.cache import NOT_SOURCE, once, run, snapshot, sync

pytestmark = [pytest.mark.slow,
              pytest.mark.skipif(os.geteuid() != 0, reason="needs root")]

_ENTER = """
    mount --bind "$0" "$0"
    for place in dev proc sys; do mount --rbind /$place "$0/$place"; done
    cd "$0"; pivot_root . mnt; umount --lazy /mnt
    exec env -i HOME=/root PATH=/usr/sbin:/usr/bin "$@"
"""


def bootstrap(top):
    run(ROOT / "scripts/setup", "install")
    run("env", "INITRD=No", "mmdebstrap", "--variant=apt",
        "--include=make,linux-image-amd64,linux-headers-amd64", "trixie",
        top / "root", *Suite("trixie").sources().splitlines())


def test_demo_boots_the_installed_kernel():
    root = once(CACHE / "debian/trixie", bootstrap) / "root"
    sync(snapshot(ROOT, ".", but=NOT_SOURCE), root / "root/dwunwind")
    (root / "root/dwunwind/scripts/setup").chmod(0o755)
    output = run("unshare", "--mount", "sh", "-ec", _ENTER, root,
                 "make", "-C", "/root/dwunwind", "demo")
    print(output)
    [modules] = (root / "usr/lib/modules").iterdir()
    assert f"Booting Linux {modules.name} " in output
    before, _, after = map(float, re.findall(r"^perf .* ([\d.]+)% ", output,
                                             re.MULTILINE))
    assert before < 50 and after >= 99
