# SPDX-License-Identifier: GPL-2.0
"""Whole stacks, frame for frame, through code that has no CFI."""
import pytest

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


def test_fault_after_a_tail_call(profiler):
    """The sample is taken before the callee's page is there to be read."""
    before = profiler.counters(parts=True)
    stacks = profiler.stacks(
        profiler.record("./bare jump_to_page_gone", "faults"))
    assert [stack for stack in stacks if stack.startswith("returns_at_once")
            ] == [f"returns_at_once jump_to_page_gone {MAIN}"]
    assert (profiler.counters(parts=True) - before)["code"] >= 2


def test_what_is_read_serves_the_same_users_other_processes(profiler):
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
