# SPDX-License-Identifier: GPL-2.0
"""Debian's arm64 programs under Debian's perf and bpftrace."""
import re

import pytest

from callchains import WORK, kallsyms_hidden
from stackpatterns import expect_printed_stacks
from stockprograms import command
from userprograms import HERE

slow = pytest.mark.slow
NAMES = ["python", "sqlite", "xz", "openssl", "perl", "shell"]
# The share of samples that libdw has the CFI for, where it is not 99%.
# OpenSSL's assembly has none, nor has much of a program's start-up.
WITH_CFI = {"openssl": 0.5, "shell": 0.95}


@pytest.fixture(scope="module", autouse=True)
def scripts(profiler):
    for name in ("documents.py", "words.pl", "orders.sql"):
        profiler.guest.write(f"{WORK}/{name}",
                             (HERE / "workloads" / name).read_bytes())
    # Python's imports go deeper than the default.
    with profiler.guest.setting("/proc/sys/kernel/perf_event_max_stack", "512"):
        yield


def workload(name):
    """Long enough on a fast host for hundreds of samples after start-up.

    One in 200 of the shell's is cut: it takes thousands to tell that from 1%.
    """
    return command(name, 1 if name == "openssl" else 3)


def expect_complete(profiler, name, samples, counted):
    complete, total, cuts = profiler.judge(samples)
    print(f"{name}: {complete} of {total} complete, {dict(counted)}\n{cuts}")
    assert total >= 200
    assert complete / total >= 0.99, cuts
    assert counted["dwarf"] > 5 * counted["fallback"]


@pytest.mark.parametrize("name", [
    name if name in ("python", "xz") else pytest.param(name, marks=slow)
    for name in NAMES])
def test_perf_record_cycles(profiler, name):
    before = profiler.counters()
    with kallsyms_hidden(profiler.guest):
        profiler.run("perf record -g -e cycles -c 1000000 -B -N --no-bpf-event"
                     f" -o perf.data {workload(name)} > /dev/null")
    expect_complete(profiler, name, profiler.fetch().samples,
                    profiler.counters() - before)


@pytest.mark.parametrize("name", [
    name if name in ("sqlite", "openssl") else pytest.param(name, marks=slow)
    for name in NAMES])
def test_same_frames_as_libdw(profiler, name):
    before = profiler.counters()
    profiler.run("./record -s 49152 -e clock -o perf.data"
                 f" {workload(name)} > /dev/null")
    samples = profiler.fetch().samples
    counted = profiler.counters() - before
    expect_complete(profiler, name, samples, counted)
    tally = profiler.compare_with_libdw(samples, counted["no_table"])
    print(dict(tally))
    judged = tally.total() - tally["not_copied"]
    assert tally["same"] >= WITH_CFI.get(name, 0.99) * judged


def test_bpftrace(profiler):
    profiler.install("port")
    before = [profiler.counters(side) for side in ("kernel", "user")]
    # getpriority(); on Linux 6.1 its own tracepoint gives BPF no kernel stack.
    output = profiler.run(
        "bpftrace -e 'tracepoint:raw_syscalls:sys_enter /args->id == 141/"
        " { @[kstack, ustack] = count(); }' -c './port deep 3'")
    kernel, user = (profiler.counters(side) - counts
                    for side, counts in zip(("kernel", "user"), before))
    frames = re.findall(r"^ +(\w+)", output, re.M)
    # The program is gone too soon for its frames to be named.
    assert len(frames[frames.index("el0t_64_sync") + 1:]) == 9, output
    assert user == {"dwarf": 8, "complete": 1}
    # The walk leaps over the BPF program, which has no CFI.
    assert kernel == {"dwarf": frames.index("el0t_64_sync"), "complete": 1}


def test_what_perf_prints(profiler):
    """Here perf adds a leaf's caller by itself, from the link register."""
    before = profiler.counters()
    expect_printed_stacks(profiler)
    assert (profiler.counters() - before)["dwarf"] >= 5
