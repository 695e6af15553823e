# SPDX-License-Identifier: GPL-2.0
"""While something is profiled, other processes do not hang, stall or die."""
import json

import pytest

from callchains import SPOT, WORK, await_table
from cgroups import GROUP, cgroup
from checks import PARAMETERS, module
from userprograms import MAIN, STATIC_MAIN

TRACING = "/sys/kernel/tracing"
LIB = "spot lib_inner lib_outer"
MIB = 1 << 20

needs = pytest.mark.needs
needs_cgroups = needs("MEMCG", "CFS_BANDWIDTH")


def peak(guest):
    result = guest.run(f"cat {GROUP}/memory.peak", check=False)
    if result.returncode:
        pytest.skip("this kernel has no memory.peak")
    return int(result.stdout)


def copy(profiler, name, suffix):
    """A file that the module has not seen."""
    profiler.run(f"cp ./{name} {name}+{suffix}")
    return f"{WORK}/{name}+{suffix}"


def entry(guest, path):
    found, = (t for t in guest.status()["tables"] if t["name"] == path)
    return found


@pytest.mark.cross_section
@needs("FANOTIFY_ACCESS_PERMISSIONS")
def test_virus_scanner(profiler):
    profiler.install("libtwo.so", "static")
    try:
        samples = profiler.record_script("""
            mkdir -p scanned; mount -t tmpfs none scanned; cp static scanned
            tee $(seq -f plugin%g 12) < libtwo.so > /dev/null
            echo $(./bystander scans scanned $PWD/plugin* & echo $!) > scanner
            timeout -s KILL 60 scanned/static library""")
    finally:
        profiler.run("kill -9 $(cat scanner); umount -l scanned; rm plugin*")
    assert profiler.stacks(samples) == [f"{LIB} library {STATIC_MAIN}"] * 2


@needs("INOTIFY_USER")
def test_reads_raise_no_event(profiler):
    offset = profiler.programs.symbols("libtwo.so").offset("lib_outer")
    path = copy(profiler, "libtwo.so", "watched")
    before = profiler.counters()
    samples = profiler.record(f"./bystander watches {path} {offset}")
    assert profiler.stacks(samples) == [f"{LIB} watches {MAIN}"]
    assert set(profiler.counters() - before) == {"dwarf", "complete"}


@needs_cgroups
def test_throttled_neighbour(profiler):
    """With a thousandth of a CPU, the first process needs minutes."""
    huge = copy(profiler, "libhuge.so", "throttled")
    small = copy(profiler, "libtwo.so", "neighbour")
    with cgroup(profiler.guest, cpu="10000 100000"):
        samples = profiler.record_script(f"""
            sleep 600 2>&- | sh -c 'echo 0 > {GROUP}/cgroup.procs
                exec ./bystander lingers {huge}' >/dev/null 2>&1 &
            until grep -q 'r-xp.*{huge}' /proc/$!/maps; do sleep 0.1; done
            sleep 0.5; echo 1000 1000000 > {GROUP}/cpu.max
            timeout -s KILL 30 ./stacks loads {small}
            # It may be throttled within RCU, for which the recorder waits.
            echo max > {GROUP}/cpu.max
            pkill -P $$ -x sleep""")
    assert f"{LIB} loads {MAIN}" in profiler.stacks(samples)


@needs_cgroups
def test_flips_take_no_memory(profiler):
    def flip():
        with cgroup(profiler.guest, memory="64M"):
            profiler.run(f"./record -a -e {SPOT} -o /dev/null sh -c 'echo 0 >"
                         f" {GROUP}/cgroup.procs;"
                         " exec ./bystander flips 1000 1500 60'")
            return peak(profiler.guest)

    with profiler.guest.setting(f"{PARAMETERS}/perf_hook", "N"):
        without = flip()
    with_module = flip()
    print(f"peak {with_module}, and {without} without the hook")
    assert with_module < without + MIB


def test_code_that_is_being_patched(profiler):
    samples = profiler.record("./bystander patches")
    assert profiler.stacks(samples) == [f"spot patcher anon patches {MAIN}"]


def test_other_code_leaves_the_cache_alone(profiler):
    before = profiler.guest.status()["cache"]["misses"]
    samples = profiler.record("taskset 1 ./bystander churns")
    assert profiler.stacks(samples) == [f"spot inner churns {MAIN}"] * 100
    misses = profiler.guest.status()["cache"]["misses"] - before
    assert misses < 100


def test_jit_that_maps_its_code_twice(profiler):
    idle = copy(profiler, "static", "idle")
    profiler.record(f"{idle} library")
    samples = profiler.record("./bystander maps_twice 5000")
    stack, = profiler.stacks(samples)
    assert stack.endswith(f" maps_twice {MAIN}") and len(stack.split()) == 7
    names = [table["name"] for table in profiler.guest.status()["tables"]]
    assert idle in names and not any("memfd" in name for name in names)


def test_large_file_compiles_in_the_background(profiler):
    huge = copy(profiler, "libhuge.so", "background")
    samples = profiler.record_script(f"""
        dwunwind status --json > before
        ({await_table(huge)}; dwunwind status --json > between; echo) |
            ./bystander lingers {huge}""")
    assert profiler.stacks(samples) == [f"{LIB} lingers {MAIN}"] * 2
    before, between, after = (
        status["frames"]["user"]["fallback"] for status in (
            json.loads(profiler.guest.get(f"{WORK}/before")),
            json.loads(profiler.guest.get(f"{WORK}/between")),
            profiler.guest.status()))
    assert (between - before, after - between) == (2, 0)


@needs_cgroups
def test_compile_takes_none_of_the_cgroups_memory(profiler):
    """It needs more than the whole cgroup may have."""
    huge = copy(profiler, "libhuge.so", "limited")
    with cgroup(profiler.guest, memory="8M"):
        profiler.record_script(f"""
            ({await_table(huge)}) | sh -c '
                echo 0 > {GROUP}/cgroup.procs; exec ./bystander lingers {huge}'
            """)
        assert entry(profiler.guest, huge)["error"] is None
        assert peak(profiler.guest) < 4 * MIB


@needs("FUSE_FS")
def test_zfs_is_read_like_a_disk(profiler):
    """FUSE stands in for it. The program's CFI is found only by its section."""
    guest = profiler.guest
    profiler.run("modprobe fuse; mkdir -p zfs; ./fusefs zfs ./static")
    try:
        assert "canceled" in guest.insmod(
            module(guest, "disguise"), f"path={WORK}/zfs magic=0x2fc12fc1",
            check=False).stderr
        before = profiler.counters()
        samples = profiler.record("zfs/static library")
    finally:
        profiler.run("umount -l zfs")
    assert profiler.stacks(samples) == [f"{LIB} library {STATIC_MAIN}"] * 2
    assert set(profiler.counters() - before) == {"dwarf", "complete"}


@pytest.mark.parametrize("command", [
    "./bystander overflows",
    f"cd {TRACING}; echo 1 > options/sym-addr; echo nosym-addr > trace_options",
], ids=["failed-open", "trace-option"])
def test_tracking_stays_off(profiler, command):
    profiler.guest.rmmod("dwunwind")
    profiler.guest.load()
    profiler.run(f"{command}; sleep 0.5")
    status = profiler.guest.status()
    assert (status["tracking"], status["memory"]["used"]) == (False, 0)


def test_off_cpu_samples_refresh_their_own_task(profiler):
    """Only samples at context switches can find the code that has moved."""
    samples = profiler.record("./bystander naps", "tp:sched/sched_switch")
    stacks = [s for s in profiler.stacks(samples) if s.startswith("0x7000")]
    assert stacks[-10:] == [f"0x70000016 0x70000009 naps {MAIN}"] * 10


def test_failed_reads_are_bounded(profiler):
    event = f"{TRACING}/events/exceptions/page_fault_kernel"
    profiler.run(f"echo 'address >= 0x70000000 && address < 0x71000000' >"
                 f" {event}/filter; echo > {TRACING}/trace")
    with profiler.guest.setting(f"{event}/enable", "1"):
        sample, = profiler.record("./bystander loses_registers")
    trace = profiler.run(f"echo 0 > {event}/filter; cat {TRACING}/trace")
    assert 0 < trace.count("page_fault_kernel:") <= 32
    assert set(profiler.names(sample).split()) == {"spot", "loses"}
