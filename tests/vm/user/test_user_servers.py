# SPDX-License-Identifier: GPL-2.0
"""Whole stacks on a server: with two NUMA nodes, and in full containers."""
import re
import shlex
from collections import Counter

import pytest

import harness
from cgroups import GROUP, cgroup
from stockprograms import command
from test_user_workloads import (  # noqa: F401
    check_complete, perf_record, scripts)

SCAN = "/sys/kernel/debug/sched/numa_balancing"
JOIN = f"echo 0 > {GROUP}/cgroup.procs"
# Each leaves next to nothing free of 64 MiB, beside the workload itself.
FILLERS = {
    "page-cache": "head -c 100M /dev/vda > /dev/null",
    "anonymous": ": $(./server hoards 52 2>&- &)",
}


@pytest.fixture(scope="module")
def guest(kernel):
    """Its balancer scans at once and often, so that short tests meet it."""
    if "NUMA_BALANCING" not in kernel.config:
        pytest.skip("this kernel has no CONFIG_NUMA_BALANCING")
    with harness.boot(kernel, nodes=2, append="init_on_alloc=0") as booted:
        booted.run(f"""
            for name in delay period_min period_max; do
                echo 100 > {SCAN}/scan_${{name}}_ms ||
                echo 100 > /proc/sys/kernel/numa_balancing_scan_${{name}}_ms
            done""")
        yield booted


def hinted(guest):
    """How many small and huge pages the balancer has made inaccessible."""
    return Counter({name: int(count) for name, count in re.findall(
        r"^numa_(\w*pte)_updates (\d+)", guest.get("/proc/vmstat").decode(),
        re.M)})


def test_frames_that_the_balancer_has_unmapped(profiler):
    """One thread has made two of its outer frames inaccessible by itself."""
    before = hinted(profiler.guest)
    counters = profiler.counters()
    samples = profiler.record("./server serves 4", "clock")
    stacks = Counter(stack for stack in profiler.stacks(samples)
                     if stack.startswith("labours "))
    assert set(hinted(profiler.guest) - before) == {"pte", "huge_pte"}
    outer = "descends " * 10 + "worker libc libc"
    hidden = [stack for stack in stacks if stack.startswith("labours hides")]
    whole = [f"labours {outer}", f"labours anon through_jit {outer}"]
    assert all(stacks[stack] > 100 for stack in whole), stacks
    assert hidden and all(stack.count("descends") <= 4 for stack in hidden)
    right = sum(stacks[stack] for stack in whole + hidden)
    print(f"{right} of {stacks.total()} are right")
    assert right >= 0.99 * stacks.total(), stacks
    assert (profiler.counters() - counters)["dwarf"] > 8 * stacks.total()


@pytest.mark.needs("MEMCG", "CFS_BANDWIDTH")
@pytest.mark.parametrize("name, filler", [
    ("perl", "page-cache"), ("python", "page-cache"), ("xz", "page-cache"),
    ("perl", "anonymous"), ("sqlite", "anonymous")])
def test_share_in_a_full_cgroup(profiler, check_complete,  # noqa: F811
                                name, filler):
    """No table is left from before. The disk stays open, to keep its cache."""
    profiler.run("echo 2 > /proc/sys/vm/drop_caches")
    work = shlex.quote(f"{JOIN}; exec {command(name, 1)}")
    with cgroup(profiler.guest, memory="64M"):
        profiler.run(f"{JOIN}; exec 3< /dev/vda; {FILLERS[filler]};"
                     " sleep 600 > /dev/null 2>&1 &")
        assert int(profiler.run(f"cat {GROUP}/memory.current")) > 52 << 20
        samples = []
        while len(samples) < 1000:
            samples += perf_record(profiler, f"sh -c {work}")
        assert "oom_kill 0\n" in profiler.run(f"cat {GROUP}/memory.events")
    check_complete(name, samples)
    assert not [table for table in profiler.guest.status()["tables"]
                if "memory" in (table["error"] or "")]
