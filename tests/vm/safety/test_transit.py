# SPDX-License-Identifier: GPL-2.0
"""Registers that never went together give no stack, and all others a whole."""
from contextlib import contextmanager

import pytest

import harness
from callchains import WORK
from checks import module
from perfdata import Recording
from userprograms import MAIN

NMI = "tp:nmi/nmi_handler"
READS = {f"reads_nothing enters {MAIN}", f"reads_nothing deeper enters {MAIN}"}


@pytest.fixture(scope="module")
def guest(kernel):
    with harness.boot(kernel, append="pti=on preempt=full") as booted:
        yield booted


def code_range(guest, function):
    lines = guest.run(f"grep -A1 ' {function}$' /proc/kallsyms",
                      check=False).stdout.splitlines()
    if not lines:
        pytest.skip(f"this kernel has no {function}()")
    return range(*(int(line.split()[0], 16) for line in lines))


def collect(profiler, event, case, wanted, count=1):
    """Samples whose kernel stack is `wanted`. They are rare, so keep on."""
    found = []
    for _ in range(30):
        profiler.run(f"taskset 2 ./record -e {event} -o perf.data"
                     f" ./transit {case} 1")
        samples = Recording(profiler.guest.get(f"{WORK}/perf.data")).samples
        found += [s for s in profiler.with_user_stack(samples)
                  if wanted(s.kernel)]
        if len(found) >= count:
            return found
    pytest.fail("too few samples came at the right moment")


@contextmanager
def nmis(guest, skew=""):
    guest.insmod(module(guest, "skew"), skew)
    guest.insmod(module(guest, "nmi_source"), "interval_ms=2")
    try:
        guest.run("taskset -p 1 $(pgrep -x nmi_source)")
        yield
    finally:
        guest.rmmod("nmi_source")
        guest.rmmod("skew")


def assert_in_transit(profiler, samples):
    assert {sample.user for sample in samples} == {()}
    assert any(cut["file"] == "[registers in transit]"
               for cut in profiler.guest.status()["cuts"])


def test_nmi_in_system_call_entry(profiler):
    first = code_range(profiler.guest, "entry_SYSCALL_64")
    with nmis(profiler.guest):
        assert_in_transit(profiler, collect(
            profiler, NMI, "enters", lambda s: s and s[-1] in first, 40))


def test_nmi_on_the_way_out(profiler):
    code = code_range(profiler.guest, "syscall_return_via_sysret")
    if not any(option.endswith("PAGE_TABLE_ISOLATION")
               for option in profiler.guest.kernel.config):
        pytest.skip("this kernel switches no page tables on the way out")
    with nmis(profiler.guest, "pcid=1"):
        samples = collect(profiler, NMI, "enters",
                          lambda s: s and s[-1] in code, 40)
    assert [s for s in samples if not profiler.is_complete(s)] == []
    assert READS & set(profiler.stacks(samples))


@pytest.mark.needs("KPROBES_ON_FTRACE")
def test_registers_of_a_precise_event(profiler):
    made_up = code_range(profiler.guest, "msleep")
    with nmis(profiler.guest, "pebs=1"):
        samples = collect(profiler, NMI, "enters", lambda s: True, 1000)
    # The first NMI on a CPU may be sampled before the module has seen one.
    assert sum(4096 in s.user or made_up.start in s.kernel
               for s in samples) <= 1
    in_user_mode = [s for s in samples if not s.kernel]
    assert sum(map(profiler.is_complete, in_user_mode)) > len(in_user_mode) / 2
    assert max(len(s.kernel) for s in samples) > 3


def test_sample_while_a_signal_frame_is_set_up(profiler):
    code = code_range(profiler.guest, "x64_setup_rt_frame")
    assert_in_transit(profiler, collect(
        profiler, "clock", "takes_signals", lambda s: s and s[0] in code))


@pytest.mark.needs("PREEMPTION")
def test_task_that_is_preempted_in_the_signal_code(profiler):
    code = code_range(profiler.guest, "x64_setup_rt_frame")
    timer = code_range(profiler.guest, "asm_sysvec_apic_timer_interrupt")

    def preempted_in(stack):
        return [pc for below, pc in zip(stack, stack[1:]) if below in timer]

    samples = collect(profiler, "tp:sched/sched_switch", "takes_signals",
                      lambda s: any(pc in code for pc in preempted_in(s)))
    assert_in_transit(profiler, samples)
    # Its callees have not begun to change the registers.
    samples = collect(profiler, "tp:sched/sched_switch", "takes_signals",
                      lambda s: any(pc in code for pc in s) and any(
                          pc not in code for pc in preempted_in(s)))
    assert all(map(profiler.is_complete, samples))
