# SPDX-License-Identifier: GPL-2.0
"""Everything changes at once under the walks, and the kernel stays clean."""
import re
from collections import Counter

import pytest

from callchains import WORK
from checks import assert_healthy, assert_no_leak, module, program
from harness.guest import WARNING

# The program never fails.  A load does only while dwunwind is away.
EXPECTED = re.compile(r"program 0|load 0 .*|load 2 .*"
                      r"(modprobe dwunwind|/dev/dwunwind: No such ).*")

# While our hook is away, the kernel's frame-pointer walk takes the NMIs.  It
# gets lost in all that __switch_to() calls, as the stack is the next task's by
# then.  Its dump names the walker, then the place: neither may be ours.
NOT_OURS = re.compile(
    r"WARNING: kernel stack regs at .* has bad 'bp' value .*\n(?=.*\n.*\n"
    r".* \(perf_callchain_kernel\+.*\n([^+\n]*\n)*(?!.*dwu).*\+)")


def warned(log):
    return bool(WARNING.search(NOT_OURS.sub("", log)))


@pytest.mark.parametrize("walker, place, after, fails", [
    ("perf_callchain_kernel", "copy_fpregs_to_fpstate", "", False),
    ("perf_callchain_kernel", "copy_fpregs_to_fpstate", "BUG: more", True),
    ("perf_callchain_kernel", "dwunwind_stack_save", "", True),
    ("dwu_arch_fallback", "copy_fpregs_to_fpstate", "", True)])
def test_which_warnings_count(walker, place, after, fails):
    assert fails == warned(
        "WARNING: kernel stack regs at 0 in sh:1 has bad 'bp' value 0\n"
        f"unwind stack type:0\n0: 0 (0)\n8: 0 ({walker}+0xc0/0xdf)\n"
        f"10: 0 ...\n18: 0 ({place}+0x46/0x4d)\n"
        f"20: 0 (get_perf_callchain+0xc0/0x16b)\n{after}")


@pytest.mark.parametrize("seconds, loads, walks", [
    pytest.param(20, 3, 5000, id="short"),
    pytest.param(900, 200, 500_000, id="whole", marks=pytest.mark.slow),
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
            timeout=600 + 6 * seconds, allow_warnings=True)
    guest.rmmod("nmi_source")
    assert not warned(result.log), result.log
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
