# SPDX-License-Identifier: GPL-2.0
"""The programs that the demo runs, which some hosts have to be told of."""

import os
import shutil

from harness.share import virtiofsd

_PROGRAMS = ("depmod gcc make mkfs.xfs modprobe perf qemu-system-x86_64 "
             "readelf setpriv sqlite3 unshare").split()


def missing_programs() -> list[str]:
    path = os.environ["PATH"] + ":/usr/sbin:/sbin"
    found = {name: shutil.which(name, path=path) for name in _PROGRAMS}
    found["virtiofsd"] = virtiofsd()
    return [name for name in sorted(found) if not found[name]]
