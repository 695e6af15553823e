# SPDX-License-Identifier: GPL-2.0
"""dwunwind symbolize finds the running kernel's files, wherever it was put."""

import re

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def recorded(guest):
    if guest.kernel.patched:
        pytest.skip("needs XFS and its debug file")
    guest.mount_xfs()
    guest.run("perf record -qN -o data -g -c 100 "
              "-e xfs:xfs_file_buffered_write "
              "dd if=/dev/zero of=/mnt/file count=1000")
    return guest


@pytest.mark.parametrize("options", ["", "-F comm,ip,dso", "-F comm,ip,sym"])
def test_kernel_and_module_lines(recorded, options):
    folded = recorded.run(
        f"perf script -i data {options} | dwunwind symbolize --lines").stdout
    version = recorded.kernel.version
    entry = "common.c" if version < (6, 15) else "syscall_64.c"
    inlined = rf"do_syscall_x64 {entry}:\d+;" if version >= (5, 14) else ""
    write = "write" if version >= (5, 12) else "aio_write"
    assert re.fullmatch(
        rf"(dd;.*;do_syscall_64 {entry}:\d+;{inlined}"
        r".*;vfs_write read_write.c:\d+;.*"
        rf";xfs_file_buffered_{write} xfs_file.c:\d+;"
        r"trace_xfs_file_buffered_write xfs_trace.h:\d+.*\n)+", folded)


def test_hidden_addresses(guest):
    address = guest.run("grep ' vfs_read$' /proc/kallsyms").stdout.split()[0]
    shown = guest.run(f"dwunwind symbolize {address}")
    # The patched kernels are built with no line numbers.
    line = "" if guest.kernel.patched else r".*\n  \S*fs/read_write.c:"
    assert re.search(rf"vfs_read\+0x0 {line}", shown.stdout)
    hidden = guest.run(f"setpriv --reuid=65534 dwunwind symbolize {address}")
    assert f"{address} [unknown]" in hidden.stdout
    assert "kernel addresses are hidden" in hidden.stderr
