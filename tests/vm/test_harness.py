# SPDX-License-Identifier: GPL-2.0
"""The harness must fail when it should, or no other guest test counts."""

import random
from contextlib import closing, nullcontext

import pytest

import harness


def test_output_and_status(guest):
    result = guest.run("echo out; echo err >&2; exit 3", check=False)
    assert (result.returncode, result.stdout, result.stderr) == (
        3, "out\n", "err\n")
    with pytest.raises(harness.CommandFailed):
        guest.run("false")


def test_files_travel_both_ways(guest, tmp_path):
    content = random.Random(1).randbytes(3 << 20)
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/file").write_bytes(content)
    assert guest.get(guest.put(tmp_path) + "/sub/file") == content


def test_host_is_out_of_reach(guest, tmp_path):
    result = guest.run(f"mount -o remount,rw /host; touch /host{tmp_path}/x;"
                       "mount -o remount,ro /host")
    assert "Read-only file system" in result.stderr
    assert not list(tmp_path.iterdir())


def test_background_job_outlives_its_command(guest):
    guest.run("mkfifo go done; (cat go; echo chatter; echo alive >done) &")
    assert guest.run("echo >go; cat done").stdout == "alive\n"


def test_timeout_kills_only_the_command(guest):
    with pytest.raises(harness.GuestTimeout):
        guest.run("sleep 1000", timeout=1)
    assert guest.run("echo still here").stdout == "still here\n"


def test_warning_fails_the_command(guest):
    with pytest.raises(harness.KernelWarning, match="made up"):
        guest.run("echo 'WARNING: made up' >/dev/kmsg")


@pytest.mark.parametrize("walker, place, excused", [
    ("perf_callchain_kernel", "__switch_to", True),
    ("perf_callchain_kernel", "__switch_to_asm", True),
    ("perf_callchain_kernel", "copy_fpregs_to_fpstate", True),
    ("perf_callchain_kernel", "dwunwind_stack_save", False),
    ("perf_callchain_kernel", "serve_request", False),
    ("dwu_arch_fallback", "__switch_to", False)])
def test_only_the_kernels_walk_may_get_lost(guest, walker, place, excused):
    lines = ["WARNING: kernel stack regs at 0 in sh:1 has bad 'bp' value 0",
             "unwind stack type:0", "0: 0 (0)", f"8: 0 ({walker}+0x9e/0x118)",
             "10: 0 ...", f"18: 0 ({place}+0x144/0x4a8)"]
    with nullcontext() if excused else pytest.raises(harness.KernelWarning):
        result = guest.run(
            ";".join(f'echo "{line}" >/dev/kmsg' for line in lines))
        assert lines[0] in result.log


def test_panic_shows_the_console(own_guest):
    with pytest.raises(harness.GuestDown, match="Kernel panic"):
        own_guest.run("echo c >/proc/sysrq-trigger")


def test_a_guest_is_lent_again_only_as_new(kernel):
    if not kernel.module:
        pytest.skip("such a kernel boots for each file")
    with closing(harness.SharedGuests()) as guests:
        with guests.borrow(kernel) as first:
            first.run("mkdir m; mount -t tmpfs none m; sleep 1000 > m/f & "
                      "echo 1 > /sys/module/dwunwind/parameters/backtrace")
        with guests.borrow(kernel) as second:
            assert second is first
            assert second.run(
                "ls -d m; pgrep sleep;"
                " cat /sys/module/dwunwind/parameters/backtrace"
            ).stdout == "N\n"
            second.run("echo 1 > /proc/sys/kernel/kptr_restrict")
        with guests.borrow(kernel) as third:
            assert third is not first
