# SPDX-License-Identifier: GPL-2.0
"""Everything changes at once under the walks, and the kernel stays clean."""
import re
from collections import Counter

import pytest

from callchains import WORK
from checks import assert_healthy, assert_no_leak, module, program

# The program never fails.  A load does only while dwunwind is away.
EXPECTED = re.compile(r"program 0|load 0 .*|load 2 .*"
                      r"(modprobe dwunwind|/dev/dwunwind: No such ).*")


@pytest.mark.parametrize("seconds, loads, walks", [
    pytest.param(20, 3, 5000, id="short", marks=pytest.mark.short),
    pytest.param(900, 200, 500_000, id="whole", marks=[
        pytest.mark.slow, pytest.mark.enough_on("6.12-debug", "6.12-rt")]),
])
def test_races(profiler, tmp_path, seconds, loads, walks):
    guest = profiler.guest
    source = module(guest, "nmi_source")
    # At a higher rate an emulated debug kernel does nothing but sample.
    guest.insmod(source, "interval_ms=50")

    profiler.install("static", "stacks", "libtwo.so")
    meanwhile = f"""
        ./static execs ./stacks reloads {"./libtwo.so " * 5}
        echo "program $?"; [ -e stop ] || sleep 7
        said=$(dwunwind load {source} 2>&1)
        echo "load $?" $said; [ -e stop ] || sleep 7"""
    # Memory is freed sooner, which is when a late reader shows.
    with guest.setting("/sys/kernel/rcu_expedited", "1"):
        result = guest.run(
            f"set -e; cd {WORK}; rm -f stop;"
            f" (set +e; until [ -e stop ]; do {meanwhile}; done)"
            " > meanwhile 2> /dev/null & "
            f"{program(guest, 'upheaval', tmp_path)} {guest.module}"
            f" {module(guest, 'bystander')} {seconds} {loads} {walks}"
            " > counters; touch stop; pkill -x sleep || :; wait; cat counters",
            timeout=600 + 6 * seconds)
    guest.rmmod("nmi_source")
    lines = result.stdout.splitlines()

    outcomes = profiler.run("cat meanwhile").splitlines()
    assert {line.split()[0] for line in outcomes} == {"program", "load"}
    assert [line for line in outcomes if not EXPECTED.fullmatch(line)] == []

    counts = Counter()
    for _, key, value in (x.split() for x in lines if x.startswith("count")):
        counts[key] += int(value)
    reloads = sum(line.startswith("version") for line in lines)
    print(f"{reloads} loads;", dict(counts))
    assert reloads >= loads
    assert sum(n for key, n in counts.items() if "walks" in key) >= walks
    assert counts["frames.user.dwarf"] > counts["frames.user.fallback"]
    if guest.kernel.patched:
        assert counts["frames.kernel.dwarf"] > counts["frames.kernel.fallback"]

    assert_no_leak(guest)
    assert_healthy(profiler)


@pytest.mark.cross_section
def test_a_task_exits_during_its_walk(guest):
    log = guest.run(f"taskset 1 insmod {module(guest, 'undertaker')}").log
    guest.rmmod("undertaker")
    assert "stack during the walk: 1; after it: 0" in log


@pytest.mark.cross_section
def test_user_stack_from_nmi(profiler):
    guest = profiler.guest
    guest.insmod(module(guest, "nmi_source"))
    # On the sender's own CPU, the NMI only ever hits the sender.
    guest.run("taskset -p 1 $(pgrep -x nmi_source)")
    before = profiler.counters()
    samples = profiler.record(
        "taskset 2 sh -c"
        " 'i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done'",
        "tp:nmi/nmi_handler")
    guest.rmmod("nmi_source")

    complete, total, ends = profiler.judge(samples)
    assert complete >= 0.9 * total > 0, ends
    assert (profiler.counters() - before)["dwarf"] > 3 * complete
