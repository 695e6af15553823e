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
SYS_MOUNT_SETATTR = 442  # glibc has a function for it only since 2.36

# It used to come with QEMU, and has since been rewritten.  The guest's
# overlayfs cannot cross the submounts that the new one would announce.
_OPTIONS = {
    "/usr/libexec/virtiofsd":
        "--log-level=error --cache=always --sandbox=chroot "
        "--no-announce-submounts --shared-dir=",
    "/usr/lib/qemu/virtiofsd":
        "-o log_level=err,cache=always,sandbox=chroot,source=",
}


def virtiofsd() -> str | None:
    return next((path for path in _OPTIONS if os.path.exists(path)), None)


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
    check(libc.syscall(SYS_MOUNT_SETATTR, AT_FDCWD, view.encode(), AT_RECURSIVE,
                       attributes, ctypes.c_size_t(len(attributes))))
    # It holds each file that the guest knows, and only root gets more at will.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    program = virtiofsd() or sys.exit("no virtiofsd: try `make setup`")
    *options, directory = _OPTIONS[program].split()
    os.execl(program, program, f"--fd={socket_fd}", *options, directory + view)


if __name__ == "__main__":
    main(*sys.argv[1:])
