# SPDX-License-Identifier: GPL-2.0
"""The harness must fail when it should, or no other guest test counts."""

import random

import pytest

import harness


@pytest.fixture(scope="module")
def guest(kernel):
    with harness.boot(kernel, load=False) as booted:
        yield booted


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
    result = guest.run(f"mount -o remount,rw /host; touch /host{tmp_path}/x",
                       check=False)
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


def test_panic_shows_the_console(guest):
    """The last test, as it takes the guest with it."""
    with pytest.raises(harness.GuestDown, match="Kernel panic"):
        guest.run("echo c >/proc/sysrq-trigger")
