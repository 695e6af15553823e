# SPDX-License-Identifier: GPL-2.0
"""Each kind of event, and each consumer, gets the same user stack."""
import re

import pytest

from callchains import SPOT, WORK
from perfdata import Sample
from stackpatterns import expect_printed_stacks
from userprograms import MAIN

TRACING = "/sys/kernel/tracing"
PLAIN = f"spot inner plain {MAIN}"


@pytest.fixture
def untracked(guest):
    """Switching the hook off forgets the profilers that came before."""
    with guest.setting("/sys/module/dwunwind/parameters/perf_hook", "0"):
        pass


@pytest.fixture(autouse=True)
def frames_came_from_cfi(profiler):
    before = profiler.counters()
    yield
    assert (profiler.counters() - before)["dwarf"] >= 5


@pytest.fixture
def uprobe(profiler):
    """Define a probe on a function of the program "stacks"."""
    def define(kind, function):
        profiler.install("stacks")
        offset = profiler.programs.symbols("stacks").offset(function)
        profiler.run(f"echo {kind}:uprobes/{function} {WORK}/stacks:{offset}"
                     f" >> {TRACING}/uprobe_events")
        return f"uprobes/{function}"

    yield define
    profiler.run(f"echo 0 > {TRACING}/events/enable;"
                 f" echo > {TRACING}/uprobe_events")


@pytest.mark.cross_section
def test_ftrace_userstacktrace(untracked, profiler):
    """ftrace alone: the recorder asks for nothing but mappings."""
    event = f"{TRACING}/events/{SPOT.removeprefix('tp:')}/enable"
    assert not profiler.guest.status()["tracking"]
    try:
        trace = profiler.run(f"""
            echo 1 > {TRACING}/options/userstacktrace
            echo 1 > {event}
            echo > {TRACING}/trace
            ./record -e none -o perf.data ./stacks plain
            cat {TRACING}/trace""")
    finally:
        profiler.run(f"echo 0 | tee {event} {TRACING}/options/userstacktrace")
    frames = tuple(int(x, 16) for x in re.findall(r"=> +<(\w+)>", trace))
    (pid, space), = profiler.spaces().items()
    assert profiler.names(Sample(pid, (), frames, space)) == PLAIN


@pytest.mark.cross_section
@pytest.mark.parametrize("event, case, expected", [
    ("clock", "spins", f"spinner spins {MAIN}"),
    ("faults", "faults", f"toucher faults {MAIN}"),
    (SPOT, "plain", PLAIN),
    ("tp:signal/signal_generate", "signal_same_stack",
     f"interrupted signal_same_stack {MAIN}"),
], ids=["user-mode", "page-fault", "system-call", "tracepoint"])
def test_event(profiler, event, case, expected):
    stacks = profiler.stacks(profiler.record(f"./stacks {case}", event))
    leaf = expected.split()[0]
    assert {s for s in stacks if s.startswith(f"{leaf} ")} == {expected}


def test_hardware_breakpoint(profiler):
    address = profiler.programs.symbols("bfd-no-pie").functions["spot"].start
    samples = profiler.record("./bfd-no-pie plain", f"bp:{address}")
    assert profiler.stacks(samples) == [PLAIN]


def test_uprobe(profiler, uprobe):
    samples = profiler.record("./stacks plain", "tp:" + uprobe("p", "spot"))
    assert profiler.stacks(samples) == [PLAIN]


@pytest.mark.cross_section
def test_uretprobe(profiler, uprobe):
    uprobe("r", "inner")
    profiler.run(f"echo 1 > {TRACING}/events/uprobes/inner/enable")
    samples = profiler.record("./stacks plain", "tp:" + uprobe("r", "spot"))
    assert profiler.stacks(samples) == [f"inner plain {MAIN}"]


@pytest.mark.cross_section
def test_under_uretprobes(profiler, uprobe):
    """They replace return addresses, here up to three times in one stack."""
    for function in ("recurse", "deep", "spot"):
        uprobe("r", function)
    profiler.run(f"echo 1 > {TRACING}/events/uprobes/enable")
    assert profiler.stacks(profiler.record("./stacks deep 3")) == [
        f"spot recurse recurse recurse deep {MAIN}"]


def test_bpftrace_ustack(profiler):
    """A map, as bpftrace 0.17 aborts if a program exits while it is printed."""
    output = profiler.run(
        "bpftrace -e 'tracepoint:syscalls:sys_enter_getpriority"
        " { @[ustack(perf)] = count(); }' -c './bfd-no-pie deep 3'")
    frames = [int(x, 16) for x in re.findall(r"^\t(\w+) ", output, re.M)]
    program = profiler.programs.symbols("bfd-no-pie")
    names = [next((name for name, code in program.functions.items()
                   if frame - 1 in code), "libc") for frame in frames]
    assert " ".join(names) == f"spot recurse recurse recurse deep {MAIN}"


@pytest.mark.parametrize("event", ["step", "tp:raw_syscalls/sys_enter",
                                   "tp:raw_syscalls/sys_exit"])
def test_in_the_uretprobe_trampoline(profiler, uprobe, event):
    uprobe("r", "inner")
    profiler.run(f"echo 1 > {TRACING}/events/uprobes/enable")
    stacks = profiler.stacks(profiler.record("./stacks plain", event))
    after_spot = stacks[stacks.index(PLAIN):]
    assert all(stack.endswith("_start") and "[uprobes]" not in stack
               for stack in after_spot[:-1] if "ld.so" not in stack), after_spot
    assert event != "step" or f"plain {MAIN}" in after_spot


def test_what_perf_prints(profiler):
    expect_printed_stacks(profiler)


@pytest.mark.cross_section
@pytest.mark.needs("IO_URING")
def test_worker_of_io_uring_is_not_walked(profiler):
    """Some kernels ask for its user stack, although it has none."""
    before = profiler.counters()
    samples = profiler.record("./server polls", "clock")
    counted = profiler.counters() - before
    walks = counted.total() - counted["dwarf"] - counted["fallback"]
    polling = [s for s in samples if not any(s.user[:1])]
    assert len(polling) > 50
    assert walks - counted["complete"] < len(polling) / 4
