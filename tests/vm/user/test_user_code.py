# SPDX-License-Identifier: GPL-2.0
"""Whole stacks, frame for frame, through code that has no CFI."""
import pytest

from callchains import WORK
from sampling import expect, stacks_in
from stackpatterns import matches
from userprograms import MAIN

FRAMED = "through with_frame_pointer"
# Case: its stack while it spins, up to main().
CASES = {
    "compiled": f"spin {FRAMED} compiled",
    "big_frame": f"spin_in_big_frame {FRAMED} big_frame",
    "sp_in_rbx": f"spin_with_sp_in_rbx {FRAMED} sp_in_rbx",
    "sp_at_rbp": f"spin_with_sp_at_rbp {FRAMED} sp_at_rbp",
    "sp_in_slot": f"spin_with_sp_in_slot {FRAMED} sp_in_slot",
    "main_loop": "spin main_loop",
    "null_call": "spin on_crash sigreturn through null_call",
    "python_trampoline": "spin anon python_trampoline",
    "like_go": "spin sp_from_struct like_go",
    "unrolled_kernel": "anon unrolled_kernel",
    # perf is not told of the move, and so still has the names.
    "moved_text": "moved_spin moved_caller moved_text",
}


@pytest.mark.cross_section("big_frame", "null_call")
@pytest.mark.parametrize("case", CASES)
def test_case(profiler, case):
    stacks, counted = stacks_in(profiler, f"./bare {case}",
                                CASES[case].split()[0])
    expect(stacks, lambda stack: matches(f"{CASES[case]} {MAIN}", stack))
    assert counted["code"] >= 2 * len(stacks)
    assert counted["fallback"] == counted["code"] + counted["frame_pointer"]
    assert counted["complete"] >= 0.98 * len(stacks)


@pytest.fixture
def reads_page_cache(profiler):
    if "PREEMPT_RT" in profiler.guest.kernel.config:
        pytest.skip("on PREEMPT_RT, code is not read from the page cache")


def test_base_of_a_fiber(profiler, reads_page_cache):
    stacks, counted = stacks_in(profiler, "./bare fiber", "spin")
    expect(stacks, lambda stack: stack == "spin fiber_main libc")
    assert counted["complete"] >= 0.98 * len(stacks) <= counted["code"]


def test_wrong_cfi_is_corrected_after_a_few_samples(profiler):
    """The loop has three instructions, and the guest two CPUs."""
    before = profiler.guest.status()["methods"]["correction"]
    stacks, _ = stacks_in(profiler, "./bare wrong_cfi", "spin_below_red_zone")
    right = stacks.count(f"spin_below_red_zone wrong_cfi {MAIN}")
    assert len(stacks) - right <= 3 * 2 * 4 < right
    assert profiler.guest.status()["methods"]["correction"] > before


def test_uprobe_in_the_prologue_of_an_endless_function(profiler,
                                                       reads_page_cache):
    events = "/sys/kernel/tracing/events/uprobes"
    define = "/sys/kernel/tracing/uprobe_events"
    profiler.run("install -m 755 ./bare bare+probed; sleep 0.1")
    offset = profiler.programs.symbols("bare").offset("main_loop")
    profiler.run(f"echo p:uprobes/entry {WORK}/bare+probed:{offset} > {define};"
                 f" echo 1 > {events}/enable")
    try:
        stacks, counted = stacks_in(profiler, "./bare+probed main_loop", "spin")
    finally:
        profiler.run(f"echo 0 > {events}/enable; echo > {define}")
    expect(stacks, lambda stack: stack == f"spin main_loop {MAIN}")
    assert counted["code"] >= 2 * len(stacks)


def test_fault_after_a_tail_call(profiler):
    """The sample is taken before the callee's page is there to be read."""
    # One sample has too little time to read all the callers as well.
    profiler.record("./bare jump_to_page_gone", "faults")
    before = profiler.counters(parts=True)
    stacks = profiler.stacks(
        profiler.record("./bare jump_to_page_gone", "faults"))
    assert [stack for stack in stacks if stack.startswith("returns_at_once")
            ] == [f"returns_at_once jump_to_page_gone {MAIN}"]
    assert (profiler.counters(parts=True) - before)["code"] >= 2


def test_what_is_read_serves_the_same_users_other_processes(profiler,
                                                            reads_page_cache):
    """The rules are kept by each CPU, so all of them run on one."""
    other_user = "setpriv --reuid 1000 --regid 1000 --clear-groups"
    profiler.run("install -m 755 ./bare bare+new; sleep 0.1")
    before = profiler.counters(parts=True)
    samples = profiler.record_script(f"""
        taskset -c 0 ./bare+new page_gone now
        taskset -c 0 ./bare+new page_gone
        taskset -c 0 ./bare+new page_gone now
        taskset -c 0 {other_user} ./bare+new page_gone now""")
    whole = f"drops_page on_its_own_page page_gone {MAIN}"
    cut = "drops_page"
    assert profiler.stacks(samples) == [cut, whole, whole, cut]
    counted = profiler.counters(parts=True) - before
    assert (counted["complete"], counted["no_cfi"]) == (2, 2)
    assert counted["code"] == 2 * 4
