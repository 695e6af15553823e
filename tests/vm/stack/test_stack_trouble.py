# SPDX-License-Identifier: GPL-2.0
"""dwunwind stack: what cannot be read, and who may not read it."""
import re

import pytest

from userprograms import Programs
from waiting import (WORK, Waiters, frames, kernel_functions, own_functions,
                     stack_of)

DENIED = "permission denied; this takes the right to attach with ptrace"


@pytest.fixture
def fuse(waiters):
    """Serves the program at fuse/ANYTHING, with fusefs's further arguments."""
    kernel = waiters.guest.kernel
    server = Programs(kernel.arch, kernel.cc).path("fusefs")
    waiters.guest.write(f"{WORK}/fusefs", server.read_bytes())

    def mount(log=""):
        pid = int(waiters.run(
            f"modprobe fuse; mkdir -p fuse; ./fusefs fuse waits {log}"))
        waiters.pids.append(pid)
        return pid

    yield mount
    waiters.kill_all()
    waiters.run("umount -l fuse")


def assert_others_are_whole(processes, pid):
    assert [stack["end"] for stack in processes[pid]["stacks"]] == [
        "complete"] * 2


@pytest.mark.needs("USERFAULTFD")
def test_page_that_never_comes(waiters):
    pid = waiters.start("lost-page")
    process = waiters.stacks(pid, status=1)[pid]
    stuck = stack_of(process, "paged_out")
    assert stuck["end"] == "unreadable"
    assert re.fullmatch("its memory at 0x.* does not answer", stuck["reason"])
    assert own_functions(stuck).startswith("rest lose_page")
    # Those before it and after it.
    assert own_functions(stack_of(process, "waits")) == "rest main _start"
    assert stack_of(process, "worker")["end"] == "complete"


def test_stuck_mmap_lock(waiters, fuse):
    fuse("stalls")
    pid = waiters.start("locked fuse/file", "SD")
    if not waiters.guest.run(f"timeout -s KILL 2 cat /proc/{pid}/maps",
                             check=False).returncode:
        pytest.skip("this kernel lets readers pass a writer that waits")
    other = waiters.start("pool 1")
    processes = waiters.stacks(pid, other, status=1)
    assert_others_are_whole(processes, other)
    for stack in processes[pid]["stacks"]:
        assert stack["end"] == "unreadable"
        assert stack["reason"] == (
            "its address space (mmap_lock) does not answer")
        assert stack["kernel_complete"]
    waits = ("rwbase_write_lock" if "PREEMPT_RT" in waiters.guest.kernel.config
             else "rwsem_down_write_slowpath")
    assert waits in kernel_functions(stack_of(processes[pid], "writer"))
    assert "mem_rw" in " ".join(kernel_functions(
        stack_of(processes[pid], "holder")))


def test_program_on_a_dead_file_system(waiters, fuse):
    server = fuse()
    pids = [waiters.spawn("fuse/waits pool 1") for _ in range(3)]
    other = waiters.start("pool 1")
    for pid in pids:
        waiters.settle(pid, "S")
    waiters.run(f"kill -STOP {server}")
    processes = waiters.stacks(*pids, other, status=1)
    assert_others_are_whole(processes, other)
    for stack in (stack for pid in pids for stack in processes[pid]["stacks"]):
        assert stack["reason"] == f"{WORK}/fuse/waits does not answer"
        assert frames(stack)[0]["object"].endswith("libc.so.6")
    if not waiters.guest.kernel.patched:
        waiters.guest.rmmod("dwunwind")
        waiters.guest.load()


def test_stuck_in_exec(waiters, fuse):
    pid = waiters.start(f"stuck-exec {fuse()}")
    other = waiters.start("pool 1")
    # Some kernels close the files before they take exec's lock.
    locked = waiters.guest.run(f"timeout 10 cat /proc/{pid}/stack",
                               check=False).returncode != 0
    processes = waiters.stacks(pid, other, "<&-", status=int(locked))
    assert_others_are_whole(processes, other)
    stack, = processes[pid]["stacks"]
    if locked:
        assert stack["reason"].endswith("it may be stuck in exec")
    else:
        assert "fuse_flush" in kernel_functions(stack)
        assert own_functions(stack) == "stuck_exec main _start"


def test_32_bit_task(waiters):
    kernel = waiters.guest.kernel
    if kernel.arch != "x86_64":
        pytest.skip("there is a 32-bit program only for x86")
    program = waiters.guest.put(Programs(kernel.arch, kernel.cc).path("i386"))
    pid = waiters.child_of(waiters.start(f"launch {program}"))
    stack, = waiters.stacks(pid, status=1)[pid]["stacks"]
    assert "32-bit" in stack["reason"] and not frames(stack)
    assert "ptrace_stop" in " ".join(kernel_functions(stack))


def test_ioctl_refuses_bad_requests(waiters):
    pid = waiters.start("pool 0")
    good = f"/proc/{pid}/task/{pid}/personality"
    waiters.run(f"mkdir -p {pid}; echo 0 > {pid}/personality")
    for arguments, error in {
            f"/proc/{pid}/status 100": "EBADF",
            f"{pid}/personality 100": "EBADF",
            "/nonexistent 100": "EBADF",
            "/proc/self/personality 100": "EAGAIN",
            f"{good} 100 1": "EINVAL",
            f"{good} 100 0 1000": "EPERM"}.items():
        assert waiters.run(f"./ask {arguments}") == f"{error}\n", arguments

    head, *whole = waiters.run(f"./ask {good} 16000").splitlines()
    assert waiters.run(f"SHORT=1 ./ask {good} 16000").splitlines() == [
        head, *whole]
    assert head == "S flags=3" and len(whole) > 3
    two = len(whole[0] + whole[1]) + 2
    for room, lines in ((0, 0), (1, 0), (two, 1), (two + 1, 2)):
        assert waiters.run(f"./ask {good} {room}").splitlines() == [
            "S flags=2", *whole[:lines]]


def test_needs_the_right_to_attach(waiters):
    pid = waiters.spawn(
        "chmod 777 .; setpriv --reuid 1000 --regid 1000 --clear-groups"
        " ./waits pool 0")
    waiters.settle(pid, "S")
    prefix = "setpriv --bounding-set -sys_ptrace"
    stack, = waiters.stacks(pid, prefix=prefix, status=1)[pid]["stacks"]
    assert (stack["frames"], stack["reason"]) == ([], DENIED)

    refused = waiters.guest.run(
        f"setpriv --bounding-set -sys_admin dwunwind stack {pid}", check=False)
    assert refused.returncode == 2 and "CAP_SYS_ADMIN" in refused.stderr


@pytest.mark.needs("SECURITY_LOCKDOWN_LSM", "SECURITY_YAMA")
def test_hardened_kernel(own_guest):
    """Names are no secret, but a security module's refusal holds for root."""
    waiters = Waiters(own_guest)
    pid = waiters.start("pool 0")
    waiters.run("echo 2 > /proc/sys/kernel/kptr_restrict;"
                " echo confidentiality > /sys/kernel/security/lockdown")
    stack, = waiters.stacks(pid)[pid]["stacks"]
    assert stack["end"] == "complete" and "schedule" in kernel_functions(stack)
    assert not any(frame["address"] for frame in frames(stack, kernel=True))
    assert "ffff" not in waiters.run(f"./ask /proc/{pid}/personality 16000")

    waiters.run("echo 3 > /proc/sys/kernel/yama/ptrace_scope")
    for stack in (process["stacks"][0] for process in
                  waiters.stacks(pid, 2, status=1).values()):
        assert (stack["frames"], stack["reason"]) == ([], DENIED)
