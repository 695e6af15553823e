# SPDX-License-Identifier: GPL-2.0
"""The kernel's stacks as perf gets them, on arm64 and RISC-V."""
import re
from contextlib import contextmanager

import pytest

HOOK = "/sys/module/dwunwind/parameters/perf_hook"
TRACING = "/sys/kernel/tracing"

# Patterns, by architecture.
SYSCALL = {"arm64": r"el0_svc el0t_64_sync_handler el0t_64_sync",
           "riscv64": r"do_trap_ecall_u \w+"}
READ_ZERO = {"arm64": "__arch_clear_user read_zero vfs_read",
             "riscv64": r"\w*clear_user\w* read_zero vfs_read"}
INTERRUPT = {
    "arm64": "call_on_irq_stack do_interrupt_handler el1_interrupt "
             "el1h_64_irq_handler el1h_64_irq",
    "riscv64": r"call_on_irq_stack do_irq \w+"}
ASSEMBLY = (r"call_on_irq_stack|el1h_64_(irq|sync)|dwu_task_work_entry"
            r"|__arch_\w+_user|ftrace_caller")


@pytest.fixture(scope="module", autouse=True)
def tables(guest):
    if not guest.kernel.patched:
        guest.run("dwunwind load")


@contextmanager
def setting(guest, path, value, afterwards):
    guest.write(path, value.encode())
    try:
        yield
    finally:
        guest.write(path, afterwards.encode())


def record(profiler, *how):
    before = profiler.counters("kernel")
    samples = [s for s in profiler.record(*how) if s.kernel]
    return samples, profiler.counters("kernel") - before


def at_kill(profiler):
    """main() sends itself two signals."""
    (first, _), counted = record(profiler, "./port plain",
                                 "tp:signal/signal_generate")
    return first, counted


def test_tracepoint(profiler):
    """Frame pointers give the same, but with the first frame twice."""
    ours, counted = at_kill(profiler)
    assert re.search(SYSCALL[profiler.arch] + "$",
                     *profiler.kernel_stacks([ours]))
    assert counted["dwarf"] >= len(ours.kernel)
    assert set(counted) == {"dwarf", "complete"}
    with setting(profiler.guest, HOOK, "0", "1"):
        theirs, counted = at_kill(profiler)
    assert not counted
    assert theirs.kernel[:len(ours.kernel) + 1] == ours.kernel[:1] + ours.kernel


def test_leaf_in_assembly_keeps_its_caller(profiler):
    samples, counted = record(profiler, "./port reads_zeros", "clock")
    stacks = [s for s in profiler.kernel_stacks(samples)
              if "clear_user" in s.split()[0] and "vfs_read" in s]
    assert len(stacks) >= 10
    whole = f"{READ_ZERO[profiler.arch]} .* {SYSCALL[profiler.arch]}"
    assert [s for s in stacks if not re.fullmatch(whole, s)] == []
    assert counted["complete"] == len(samples)
    assert counted["dwarf"] > 2 * counted["fallback"]


def test_from_the_irq_stack_to_what_it_interrupted(profiler):
    samples, counted = record(profiler, "./port reads_zeros",
                              "tp:timer/hrtimer_expire_entry")
    stacks = [s for s in profiler.kernel_stacks(samples)
              if re.search(r"clear_user.* vfs_read", s)]
    whole = (f"{INTERRUPT[profiler.arch]} {READ_ZERO[profiler.arch]} .* "
             f"{SYSCALL[profiler.arch]}$")
    assert any(re.search(whole, s) for s in stacks), stacks
    assert counted["complete"] == len(samples)
    assert counted["dwarf"] > 2 * counted["fallback"]


def test_module(profiler, arm64):
    """The root is an overlay, and its file system a module."""
    samples, counted = record(profiler, "ls /usr", "tp:kmem/kmalloc")
    stacks = [s for s in profiler.kernel_stacks(samples) if " ovl_" in s]
    assert stacks and all(s.endswith(" el0t_64_sync") for s in stacks)
    assert counted["complete"] == len(samples)
    assert counted["fallback"] == sum(
        bool(re.fullmatch(ASSEMBLY, name))
        for stack in profiler.kernel_stacks(samples) for name in stack.split())


@pytest.mark.parametrize("tracer", ["function_graph", "kretprobe"])
def test_replaced_return_addresses(profiler, arm64, tracer):
    """On RISC-V, KUnit covers these."""
    guest = profiler.guest
    plain, _ = at_kill(profiler)
    if tracer == "kretprobe":
        guest.write(f"{TRACING}/kprobe_events", b"r:back __arm64_sys_kill")
        tracing = setting(guest, f"{TRACING}/events/kprobes/enable", "1", "0")
    else:
        guest.write(f"{TRACING}/set_ftrace_filter",
                    b"__arm64_sys_kill send_signal_locked")
        tracing = setting(guest, f"{TRACING}/current_tracer", tracer, "nop")
    with tracing:
        traced, counted = at_kill(profiler)
    assert traced.kernel == plain.kernel
    # Two walks. The return to entry code is in doubt too, unless it is cached.
    replaced = 1 if tracer == "kretprobe" else 2
    assert 2 * replaced <= counted["fallback"] <= 2 * (replaced + 1)
