# SPDX-License-Identifier: GPL-2.0
"""The hard user stacks on arm64 and RISC-V, each with its exact frames."""
import re
from collections import Counter

import pytest

from portprofiler import SIGNAL
from stackpatterns import LIBRARY, expect_paths, frames_found, matches, sample
from userprograms import MAIN, STATIC_MAIN

# What signals_itself() keeps in the link register.
NOT_AN_ADDRESS = 4
# Command: the stack at each spot().
STACKS = {
    "port plain": f"spot inner plain {MAIN}",
    "port call_is_last": f"spot never_returns call_is_last {MAIN}",
    "port large_frame": f"spot inner large_frame {MAIN}",
    "port realigned": f"spot inner realigned {MAIN}",
    "port deep 100": "spot " + "recurse " * 100 + f"deep {MAIN}",
    "port callback": f"spot compare libc+ callback {MAIN}",
    "port thread": "spot inner thread_main libc libc",
    "port forks": f"spot inner forks {MAIN}",
    "port library": f"{LIBRARY} {MAIN}",
    "port generated": f"spot inner anon generated {MAIN}",
    "port signal_stack_below": f"{SIGNAL} signal_stack_below {MAIN}",
    "port signal_stack_above": f"{SIGNAL} signal_stack_above {MAIN}",
    "port signal_nested":
        f"{SIGNAL} outer_handler vdso interrupted signal_nested {MAIN}",
    "port-records library": f"{LIBRARY} {MAIN}",
    "port-records call_is_last": f"spot never_returns call_is_last {MAIN}",
    "port-bare library": f"{LIBRARY} {MAIN}",
    "port-bare signal_same_stack": f"{SIGNAL} signal_same_stack {MAIN}",
    "static library": f"{LIBRARY} {STATIC_MAIN}",
}


@pytest.mark.parametrize("command", STACKS)
def test_frames(profiler, command):
    samples, counted = sample(profiler, f"./{command}")
    assert [stack for stack in profiler.stacks(samples)
            if not matches(STACKS[command], stack)] == []
    dwarf = profiler.frames_with_cfi(samples)
    assert counted["dwarf"] == dwarf
    assert counted["fallback"] == frames_found(samples) - dwarf
    assert counted["complete"] == len(samples)


def in_leaves(profiler, samples):
    return [s for s in samples
            if profiler.names(s).startswith(("leaf ", "shrink_", "leaves "))]


@pytest.mark.parametrize("program", ["port", "port-records", "port-bare"])
def test_timer_in_leaves_and_prologues(profiler, program):
    samples, counted = sample(profiler, f"./{program} repeats leaves 6000000",
                              "clock")
    inside = in_leaves(profiler, samples)
    assert len(inside) >= 30
    expect_paths(profiler, inside, ["leaf shrink_wrapped leaves repeats"])
    assert counted["dwarf" if program == "port" else "fallback"] > len(inside)


def test_a_long_leaf_keeps_its_caller(profiler):
    """Its frame pointer is its caller's, and would skip that."""
    # Long enough to outweigh the samples that are cut until it is learned.
    samples, counted = sample(
        profiler, "./port-records repeats long_leaves 6000000", "clock")
    inside = Counter(stack for stack in profiler.stacks(samples)
                     if stack.startswith("long_leaf"))
    cut = inside.pop("long_leaf", 0)
    assert list(inside) == [f"long_leaf long_leaves repeats {MAIN}"]
    assert counted["fallback"] > inside.total() > 5 * cut


def test_same_frames_as_libdw_in_leaves(profiler):
    """Unlike the dynamic linker's, these frames have CFI and fit the copy."""
    samples, _ = sample(profiler, "./port repeats leaves 6000000", "clock",
                        "-s 1024")
    inside = in_leaves(profiler, samples)
    print(dict(profiler.compare_with_libdw(samples)))
    assert len(inside) >= 30
    assert profiler.compare_with_libdw(inside) == {"same": len(inside)}


def test_timer_in_vdso(profiler):
    samples, _ = sample(profiler, "./port repeats vdso_loop 5", "clock")
    inside = [s for s in samples if profiler.names(s).startswith("vdso ")]
    expect_paths(profiler, inside, ["vdso+ libc vdso_loop repeats"])


def test_timer_while_signals_are_delivered(profiler):
    """With the handler's PC but not yet its LR, there is no caller to find."""
    samples, counted = sample(profiler, "./port signals 20000", "clock",
                              "-s 8192")
    inside = [s for s in samples
              if profiler.names(s).startswith(("lingers", "vdso", "signals"))]
    tally = profiler.compare_with_libdw(inside)
    print(len(inside), dict(tally))
    expect_paths(profiler, inside, ["lingers vdso signals_itself signals"])
    assert [s for s in inside if NOT_AN_ADDRESS in s.user] == []
    assert counted["dwarf"] > 3 * len(inside)
    if profiler.arch == "riscv64":
        copying = [s for s in samples if re.search(
            r"^\w*copy\w* .*sys_rt_sigreturn", *profiler.kernel_stacks([s]))]
        assert {s.user for s in copying} == {()}


def test_threads_in_the_c_library(profiler):
    samples, counted = sample(profiler, "./port busy 60", "clock", "-s 8192")
    complete, total, cuts = profiler.judge(samples)
    tally = profiler.compare_with_libdw(samples)
    print(f"{complete} of {total} complete, {dict(counted)}, {dict(tally)}")
    assert total >= 200 and complete >= 0.99 * total, cuts
    # The library's own frames have no names, but each thread's ends do.
    assert [s for s in set(profiler.stacks(samples)) if " churn " in s
            and not s.endswith((f"churn busy {MAIN}", "churn libc libc"))] == []
    assert counted["dwarf"] > total
