# SPDX-License-Identifier: GPL-2.0
"""A stock kernel's modules and tracers.  Elsewhere KUnit covers these."""
import re

import pytest

TRACING = "/sys/kernel/tracing"
ASSEMBLY = (r"call_on_irq_stack|el1h_64_(irq|sync)|dwu_task_work_stub"
            r"|__arch_\w+_user|ftrace_caller")


def test_module(profiler):
    """The root is an overlay, and its file system a module."""
    samples, counted = profiler.kernel_samples("ls /usr", "tp:kmem/kmalloc")
    stacks = [s for s in profiler.kernel_stacks(samples) if " ovl_" in s]
    assert stacks and all(s.endswith(" el0t_64_sync") for s in stacks)
    assert counted["complete"] == len(samples)
    assert counted["fallback"] == sum(
        bool(re.fullmatch(ASSEMBLY, name))
        for stack in profiler.kernel_stacks(samples) for name in stack.split())


@pytest.mark.parametrize("tracer", ["function_graph", "kretprobe"])
def test_replaced_return_addresses(profiler, tracer):
    guest = profiler.guest
    plain, _ = profiler.at_kill()
    if tracer == "kretprobe":
        guest.write(f"{TRACING}/kprobe_events", b"r:back __arm64_sys_kill")
        tracing = profiler.setting(f"{TRACING}/events/kprobes/enable", "1", "0")
    else:
        guest.write(f"{TRACING}/set_ftrace_filter",
                    b"__arm64_sys_kill send_signal_locked")
        tracing = profiler.setting(f"{TRACING}/current_tracer", tracer, "nop")
    with tracing:
        traced, counted = profiler.at_kill()
    guest.run(f"cd {TRACING}; echo > kprobe_events; echo > set_ftrace_filter")
    assert traced.kernel == plain.kernel
    # Two walks. The return to entry code is in doubt too, unless it is cached.
    replaced = 1 if tracer == "kretprobe" else 2
    assert 2 * replaced <= counted["fallback"] <= 2 * (replaced + 1)
