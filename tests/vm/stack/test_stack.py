# SPDX-License-Identifier: GPL-2.0
"""dwunwind stack: whole stacks of threads that no profiler would sample."""
import json
import re

import pytest

from harness.cache import SOURCE
from waiting import (HERE, WORK, frames, kernel_functions, own_functions,
                     stack_of)

MAIN = "rest main _start"
ODD_NAME = 'odd\\x0a"name\\xff'
SERVER = {"waits": MAIN, "worker": "worker", "listener": "listener",
          ODD_NAME: "rest handler signalled",
          "deep": "rest descend descend descend descend deep"}


def assert_whole(stack, functions):
    assert (stack["end"], stack["reason"]) == ("complete", None), stack
    assert own_functions(stack) == functions
    assert stack["kernel_complete"]
    assert "schedule" in kernel_functions(stack)
    in_kernel = [frame["kernel"] for frame in stack["frames"]]
    assert in_kernel == sorted(in_kernel, reverse=True)
    # The program has no frame pointers. A signal frame or clone() may lack CFI.
    assert sum(frame["fallback"] for frame in frames(stack)) <= (
        "handler" in functions or functions == "blocked")


def assert_server(process):
    assert len(process["stacks"]) == len(SERVER)
    for thread, functions in SERVER.items():
        assert_whole(stack_of(process, thread), functions)


@pytest.mark.cross_section
def test_same_user_frames_as_eu_stack(waiters):
    pid = waiters.start("server")
    switches = f"grep -h _ctxt_ /proc/{pid}/task/*/status"
    before = waiters.run(switches)
    process = waiters.stacks(pid)[pid]
    assert waiters.run(switches) == before, "a thread was woken"
    assert not waiters.guest.status()["tracking"]
    assert_server(process)
    assert len(stack_of(process, "worker")["threads"]) == 4

    ours = {thread["tid"]: [int(frame["address"], 16)
                            for frame in frames(stack)]
            for stack in process["stacks"] for thread in stack["threads"]}
    listing = waiters.run(f"eu-stack -q -p {pid}")
    theirs = {int(tid): [int(pc, 16) for pc in re.findall(r"0x\w+", lines)]
              for tid, lines in re.findall(r"TID (\d+):\n([^T]*)", listing)}
    if waiters.guest.kernel.arch == "arm64":
        # ptrace interrupts a call, and arm64 then sets the PC back to its svc.
        for tid, pcs in theirs.items():
            pcs[0] += 4 * (pcs[0] == ours[tid][0] - 4)
        # The signal trampoline has no CFI, and libdw loses a frame above it.
        tid = stack_of(process, ODD_NAME)["threads"][0]["tid"]
        ours[tid], theirs[tid] = ours[tid][:4], theirs[tid][:4]
    assert ours == theirs


def test_text(waiters):
    pid = waiters.start("server")
    text = waiters.run(f"dwunwind stack {pid} {pid + 1}")
    source = (HERE / "waits.c").read_text().splitlines()
    line = 1 + next(i for i, code in enumerate(source) if "pool waits" in code)
    assert text.count("Process") == 1
    assert text.startswith(f"Process {pid} (waits)\n\n"
                           f"  1 thread in state S (sleeping): {pid} (waits)\n")
    assert re.search(
        rf"  4 threads in state S \(sleeping\): [-\d]+ \(worker\).*\n"
        rf"(    .* in \[kernel.*\n)+(    .*libc.so.6\n)+"
        rf"    take_job \(inlined\) at \S*waits.c:{line}\n"
        rf"    worker\+0x\w+ at \S*waits.c:\d+ in {WORK}/waits\n", text), text
    assert f"({ODD_NAME})" in text
    assert "--" not in text


@pytest.mark.slow
def test_kernel_frames_have_lines(waiters):
    if waiters.guest.kernel.patched:
        pytest.skip("this kernel is built with no line numbers")
    pid = waiters.start("pool 0")
    text = waiters.run(
        f"unshare -m sh -c 'umount /usr/lib/debug; dwunwind stack {pid}'")
    assert re.search(r"\n    schedule\+0x\w+ at \S*kernel/sched/core.c:", text)


def test_kernel_frames_are_those_of_proc(waiters):
    pid = waiters.start("pool 0")
    stack, = waiters.stacks(pid)[pid]["stacks"]
    ours = [f"{frame['function']}+{frame['offset']:#x}"
            for frame in frames(stack, kernel=True)]
    theirs = re.findall(r" (\S+)/0x", waiters.run(f"cat /proc/{pid}/stack"))
    # That file leaves out the scheduler's own functions.
    assert [frame for frame in ours if frame in theirs][-3:] == theirs[-3:]


@pytest.mark.cross_section
def test_blocked(waiters):
    idle, pid = waiters.start("pool 1"), waiters.start("state-d", "SD")
    processes = waiters.stacks("--blocked")
    assert idle not in processes
    stack, = processes[pid]["stacks"]
    assert stack["state"] == "D"
    assert_whole(stack, "blocked")
    assert "kernel_clone" in kernel_functions(stack)
    assert waiters.run(f"dwunwind stack --blocked {idle}") == (
        "No thread is in state D.\n")


def test_recipe_for_a_hung_process(waiters):
    usage = (SOURCE / "Documentation/usage.rst").read_text()
    section = usage.split("A hung process\n==")[1].split("\n===")[0]
    commands = re.findall(r"^    sudo (dwunwind stack.*)", section, re.M)
    pid = waiters.start("state-d", "SD")
    assert len(commands) == 2
    for command in commands:
        text = waiters.run(f"pidof() {{ echo {pid}; }}; {command}")
        assert re.search(r"state D .*\n(    .*\n)+    blocked\+", text)


def test_traced(waiters):
    pid = waiters.start("server")
    waiters.start(f"tracer {pid}")
    process = waiters.stacks(pid)[pid]
    assert stack_of(process, "waits")["state"] == "t"
    assert_server(process)


@pytest.mark.needs("CGROUPS")
def test_frozen_cgroup(waiters):
    pid = waiters.start("server")
    waiters.run(f"""mkdir -p groups; mount -t cgroup2 none groups
        mkdir groups/cold; cd groups/cold; echo {pid} > cgroup.procs
        echo 1 > cgroup.freeze
        until grep 'frozen 1' cgroup.events; do :; done""")
    try:
        waiters.settle(pid, "S")
        process = waiters.stacks(pid)[pid]
    finally:
        waiters.run(f"echo {pid} > groups/cgroup.procs; rmdir groups/cold;"
                    " umount groups")
    assert_server(process)
    assert all("get_signal" in kernel_functions(stack)
               for stack in process["stacks"])


def test_container(waiters):
    """The host has another program at the same path."""
    outer = waiters.spawn(
        "mkdir -p app; cp ask app/waits; unshare -mpf --kill-child --mount-proc"
        " sh -c 'mount -t tmpfs none app; cp waits app; exec app/waits server'")
    pid = waiters.child_of(outer)
    waiters.settle(pid, "S")
    assert_server(waiters.stacks(pid)[pid])

    inside = f"nsenter -t {pid} -m -p"
    assert_server(waiters.stacks(1, prefix=inside)[1])
    assert not waiters.stacks(outer, prefix=inside, status=2)
    mixed = waiters.guest.run(f"nsenter -t {pid} -p dwunwind stack 1",
                              check=False)
    assert mixed.returncode == 2 and "PID namespace" in mixed.stderr


def test_deleted_program_whose_first_thread_has_exited(waiters):
    pid = waiters.spawn("mkdir -p old; cp waits old; old/waits orphans")
    waiters.run("rm -r old")
    waiters.settle(pid, "ZS")
    process = waiters.stacks(pid)[pid]
    first, worker = stack_of(process, "waits"), stack_of(process, "worker")
    assert (first["state"], first["end"]) == ("Z", "exited")
    assert worker["end"] == "complete"
    assert "worker" in [frame["function"] for frame in frames(worker)]


def test_deep_stack_and_many_threads(waiters):
    deep, pool = waiters.start("recursion 3000"), waiters.start("pool 200")
    processes = waiters.stacks(deep, pool)
    assert_whole(stack_of(processes[deep], "deep"),
                 "rest " + "descend " * 3000 + "deep")
    assert len(stack_of(processes[pool], "worker")["threads"]) == 200


def test_generated_code(waiters):
    """It has no CFI and no frame pointer, and only a perf map names it."""
    def copied():
        stack = stack_of(waiters.stacks(pid)[pid], "jit")
        assert stack["end"] == "complete"
        frame, caller = frames(stack)[2:4]
        assert (caller["function"], caller["fallback"]) == ("generated", True)
        return frame

    pid = waiters.start("jit")
    frame = copied()
    assert (frame["object"], frame["function"]) == ("[anonymous]", None)
    start, offset = divmod(int(frame["address"], 16), 4096)
    perf_map = f"/tmp/perf-{pid}.map"
    waiters.guest.write(perf_map, (
        f"{start:x}000 80 replaced\njunk\n0x{start:x}000 0x80 int a.B.c(int)\n"
        f"{start:x}080 80 next\n{start:x}000 80 unfini").encode())
    assert (frame := copied())["function"] == "int a.B.c(int)"
    assert frame["offset"] == offset
    waiters.run(f"touch -d '1 hour ago' {perf_map}")
    assert copied()["function"] is None
    waiters.run(f"touch {perf_map}; chown 1000 {perf_map}")
    assert copied()["function"] is None


def test_kernel_thread(waiters):
    stack, = waiters.stacks(2)[2]["stacks"]
    assert (stack["end"], frames(stack)) == ("complete", [])
    assert "kthreadd" in kernel_functions(stack)


def looks_at_spinner(waiters, case, thread, count):
    """The thread has a CPU to itself, so it is running at each look."""
    pid = waiters.spawn(f"taskset 2 ./waits {case}")
    for _ in range(count):
        stack = stack_of(waiters.stacks(pid, prefix="taskset 1")[pid], thread)
        assert (stack["state"], stack["end"]) == ("R", "complete"), stack
        yield stack


@pytest.mark.cross_section
def test_thread_that_spins(waiters):
    """It keeps moving between two chains of calls."""
    for stack in looks_at_spinner(waiters, "spin", "spinner", 4):
        assert any(f"turn {side}2 {side}1 spinner".endswith(
            own_functions(stack)) for side in ("up", "down"))
        assert len(frames(stack)) == len(own_functions(stack).split()) + 2


def test_thread_that_spins_on_a_deep_stack(waiters):
    stack, = looks_at_spinner(waiters, "spin-deep", "waits", 1)
    assert re.fullmatch("(sink ){101}(spin_deep )?main _start",
                        own_functions(stack))


def test_thread_that_spins_in_the_kernel(waiters):
    stack, = looks_at_spinner(waiters, "spin-in-kernel", "reader", 1)
    assert own_functions(stack) == "reader" and stack["kernel_complete"]
    assert re.search("zero.* vfs_readv ", " ".join(kernel_functions(stack)))


def test_never_torn(waiters):
    """The threads keep moving between two chains of calls."""
    pids = [waiters.spawn("./waits restless") for _ in range(2)]
    chains = [f"nap {side}3 {side}2 {side}1 flipper"
              for side in ("left", "right")]
    whole = 0
    for _ in range(3):
        for process in waiters.stacks(*pids).values():
            for stack in process["stacks"]:
                if stack["threads"][0]["name"] != "flipper":
                    continue
                if stack["end"] == "running":
                    assert not stack["frames"]
                    continue
                assert stack["end"] == "complete", json.dumps(stack)
                functions = own_functions(stack).removeprefix("usleep@plt ")
                assert any(chain.endswith(functions) for chain in chains)
                whole += 1
    assert whole


def test_wrong_calls(waiters):
    def said(arguments):
        result = waiters.guest.run(f"dwunwind stack {arguments}", check=False)
        assert result.returncode == 2
        return result.stderr

    assert "give a process ID" in said("")
    assert "'12x' is not a process ID" in said("12x")
    assert "process 4194303: No such process" in said("4194303")
    pid = waiters.start("pool 0")
    assert list(waiters.stacks(4194303, pid, status=2)) == [pid]
