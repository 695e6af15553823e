# SPDX-License-Identifier: GPL-2.0
"""Everything changes at once under the walks, and the kernel stays clean."""
from collections import Counter

import pytest

from checks import HERE, assert_healthy, assert_no_leak, module


@pytest.mark.parametrize("seconds, loads, walks", [
    pytest.param(20, 3, 5000, id="short"),
    pytest.param(900, 200, 500_000, id="whole", marks=pytest.mark.slow),
])
def test_races(profiler, seconds, loads, walks):
    guest = profiler.guest
    profiler.install("stacks", "static", "libtwo.so")
    script = guest.put(HERE / "races.sh")
    source = module(guest, "nmi_source")
    guest.insmod(source)

    lines = profiler.run(
        f"{script} {guest.module} {module(guest, 'bystander')} {source}"
        f" {seconds} {loads} {walks}", timeout=600 + 6 * seconds).splitlines()
    guest.rmmod("nmi_source")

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


def test_user_stack_from_nmi(profiler):
    guest = profiler.guest
    guest.insmod(module(guest, "nmi_source"))
    before = profiler.counters()
    samples = profiler.record(
        "sh -c 'i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done'",
        "tp:nmi/nmi_handler")
    guest.rmmod("nmi_source")

    complete, total, ends = profiler.judge(samples)
    assert complete >= 0.9 * total > 0, ends
    assert (profiler.counters() - before)["dwarf"] > 3 * complete
