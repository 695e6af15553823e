# SPDX-License-Identifier: GPL-2.0
"""Failures leave the module working, or cleanly refused."""
import itertools

import pytest

from callchains import SPOT
from checks import PARAMETERS, assert_healthy, assert_no_leak, module

FAILSLAB = "/sys/kernel/debug/failslab"
TRACING = "/sys/kernel/tracing"
HOOKED = ("perf_callchain_kernel", "perf_callchain_user", "perf_event_mmap",
          "exit_mmap", "get_callchain_buffers")
# KASLR puts the kernel anywhere in the gigabyte below.
MODULES_START, MODULES_END = 0xffffffffc0000000, 0xffffffffff000000
MAX_FAULTS = 100000
STRIDES = [pytest.param(61, marks=pytest.mark.short),
           pytest.param(1, marks=pytest.mark.slow)]


@pytest.fixture
def failslab(guest):
    """Only allocations that a module asks for are counted, and failed."""
    if "FAULT_INJECTION_STACKTRACE_FILTER" not in guest.kernel.config:
        pytest.skip("this kernel has no fault injection")
    # Other kinds of fault would count toward fail-nth too.
    guest.run("for kind in /sys/kernel/debug/fail_*/require-end; do"
              " echo 1 > $kind; done;"
              f" cd {FAILSLAB}; echo N > ignore-gfp-wait; echo 0 > verbose;"
              f" echo 8 > stacktrace-depth; echo {MAX_FAULTS} > times;"
              f" echo {MODULES_START:#x} > require-start;"
              f" echo {MODULES_END:#x} > require-end")
    yield
    guest.run(f"echo 0 > {FAILSLAB}/probability")


def faults_so_far(guest):
    return MAX_FAULTS - int(guest.run(f"cat {FAILSLAB}/times").stdout)


def failing(command, nth):
    """A command whose nth allocation fails."""
    return f"sh -c 'echo {nth} > /proc/self/fail-nth; exec {command}'"


def each_allocation(guest, command, stride, after):
    """Run a command again and again, until it needs too few to be hit."""
    for nth in itertools.count(1, stride):
        before = faults_so_far(guest)
        result = guest.run(failing(command, nth), check=False)
        after(result)
        if faults_so_far(guest) == before:
            assert result.returncode == 0
            return nth


@pytest.mark.parametrize("stride", STRIDES)
def test_each_allocation_of_insmod(profiler, failslab, stride):
    guest = profiler.guest

    def after(result):
        if result.returncode:
            assert "memory" in result.stderr
        else:
            guest.rmmod("dwunwind")

    guest.rmmod("dwunwind")
    assert each_allocation(guest, f"insmod {guest.module}", stride, after) > 1
    guest.load()
    assert_no_leak(guest)


def test_each_allocation_of_a_load(guest, failslab):
    path = module(guest, "bystander")
    guest.insmod(path)
    guest.run(f"dwunwind load {path}")

    def tables():
        return sorted(t["name"] for t in guest.status()["tables"]
                      if t["kind"] != "user" and t["rows"])

    def after(result):
        assert result.returncode == 0 or "memory" in result.stderr
        assert tables() == before

    before = tables()
    assert each_allocation(guest, f"dwunwind load {path}", 1, after) > 10
    guest.rmmod("bystander")


def test_tracking_starts_once_there_is_memory(profiler, failslab):
    guest = profiler.guest
    guest.rmmod("dwunwind")
    guest.load()
    log = len(guest.log)
    profiler.run(
        f"echo 100 > {FAILSLAB}/probability;"
        f" ./record -a -e {SPOT} -o /dev/null sh -c '"
        f"  echo 0 > {FAILSLAB}/probability;"
        "  until grep -q tracking.1 /dev/dwunwind; do sleep 1; done'",
        timeout=120)
    assert "cannot hook" in guest.log[log:]
    assert_healthy(profiler)


def test_allocations_fail_while_profiling(profiler, failslab):
    guest = profiler.guest
    profiler.run(
        f"./record -a -e {SPOT} -o /dev/null sh -c '"
        f" echo 10 > {FAILSLAB}/probability; for i in $(seq 30); do"
        "  cp ./static copy$i; $PWD/copy$i library; ./stacks forks; done;"
        f" echo 0 > {FAILSLAB}/probability'")
    assert faults_so_far(guest) > 10
    assert any("memory" in (t["error"] or "") for t in guest.status()["tables"])
    assert_no_leak(guest)
    assert_healthy(profiler)


def test_memory_full(profiler):
    profiler.install("static")
    available = "awk '/MemAvailable/ { print $2 }' /proc/meminfo"
    before = profiler.counters()
    left = profiler.run(
        "mkdir -p full; mount -t tmpfs -o size=100% none full;"
        # Reclaim can free more than the kernel had counted on.
        f" while left=$({available}); [ $left -ge 24576 ]; do"
        "  fallocate -l $((left - 16384))K $(mktemp -p full); done; echo $left;"
        f" cp ./static static+full; ./record -e {SPOT} -o /dev/null"
        " $PWD/static+full plain; umount full")
    assert int(left) < 32768
    counted = profiler.counters() - before
    assert counted["dwarf"] + counted["fallback"] > 0
    assert_healthy(profiler)


def test_load_killed_midway(guest):
    vmlinux = guest.kernel.debug_vmlinux

    def rows():
        return [t["rows"] for t in guest.status()["tables"]
                if t["kind"] == "kernel"]

    guest.run(f"dwunwind load {vmlinux}")
    before = rows()
    # Kill it as it makes the request. Only the result shows that this was soon
    # enough, as the kernel gives up with EINTR.
    events = f"{TRACING}/instances/kill/events/syscalls"
    guest.run(f"""
        set -e; mkdir {TRACING}/instances/kill; cd {TRACING}/instances/kill
        echo 'cmd > 0xffff' > {events}/sys_enter_ioctl/filter
        echo 'ret == -4' > {events}/sys_exit_ioctl/filter
        echo sys_enter_ioctl sys_exit_ioctl > set_event""")
    try:
        guest.run(f"""
            cd {TRACING}/instances/kill
            for i in $(seq 10); do
                echo > trace; dwunwind load {vmlinux} &
                read -r _ < trace_pipe; kill -9 $!; wait $!
                grep -q 'dwunwind-.*sys_ioctl -> 0xf*c$' trace && exit
            done; false""")
    finally:
        guest.run(f"rmdir {TRACING}/instances/kill")
    assert rows() == before and before[0] > 10000


def test_beside_function_graph_and_kprobes(profiler):
    guest = profiler.guest
    probes = "".join(f"p:beside/p{n} {name}\nr:beside/r{n} {name}\n"
                     for n, name in enumerate(HOOKED))
    guest.run(f"cd {TRACING}; printf '{probes}' >> kprobe_events;"
              " echo 1 > events/beside/enable;"
              f" echo {' '.join(HOOKED)} > set_ftrace_filter;"
              " echo function_graph > current_tracer")
    try:
        assert_healthy(profiler)
        guest.rmmod("dwunwind")
        guest.load()
        assert_healthy(profiler)
    finally:
        guest.run(f"cd {TRACING}; echo nop > current_tracer;"
                  " echo 0 > events/beside/enable; : > kprobe_events;"
                  " : > set_ftrace_filter")


def test_beside_a_livepatch(profiler):
    guest = profiler.guest
    guest.rmmod("dwunwind")
    guest.insmod(module(guest, "rival"))

    refused = guest.insmod(guest.module, check=False)
    assert refused.returncode
    assert "perf_callchain_user(): a livepatch" in refused.log

    guest.load("perf_hook=0")
    switch_on = f"echo 1 > {PARAMETERS}/perf_hook"
    assert guest.run(switch_on, check=False).returncode
    assert guest.run(f"cat {PARAMETERS}/perf_hook").stdout == "N\n"
    guest.rmmod("rival")
    guest.run(switch_on)
    assert_healthy(profiler)
