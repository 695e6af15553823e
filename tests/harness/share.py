# SPDX-License-Identifier: GPL-2.0
"""Serves the host's files to one guest, which cannot change them.

virtiofsd has no read-only mode, so this program runs in a mount namespace
of its own, makes a read-only view of / there, and becomes virtiofsd.

Usage: share.py EMPTY_DIRECTORY LISTENING_FD
"""

import ctypes
import os
import resource
import struct
import sys

MS_RDONLY, MS_BIND, MS_REC = 0x1, 0x1000, 0x4000
AT_FDCWD, AT_RECURSIVE = -100, 0x8000
MOUNT_ATTR_RDONLY = 0x1


def check(result: int) -> None:
    if result:
        sys.exit(f"cannot share /: {os.strerror(ctypes.get_errno())}")


def main(view: str, socket_fd: str) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    check(libc.mount(b"/", view.encode(), None, MS_BIND | MS_REC, None))
    for private in ("dev", "proc", "sys"):
        check(libc.mount(b"none", f"{view}/{private}".encode(), b"tmpfs",
                         MS_RDONLY, None))
    attributes = struct.pack("4Q", MOUNT_ATTR_RDONLY, 0, 0, 0)
    check(libc.mount_setattr(AT_FDCWD, view.encode(), AT_RECURSIVE,
                             attributes, len(attributes)))
    # It holds each file that the guest knows, and only root gets more at will.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    os.execl("/usr/lib/qemu/virtiofsd", "virtiofsd", f"--fd={socket_fd}",
             "-o", f"source={view},cache=always,sandbox=chroot,log_level=err")


if __name__ == "__main__":
    main(*sys.argv[1:])
