# SPDX-License-Identifier: GPL-2.0
"""Stacks that break unwinders on x86-64, each with its exact frames."""
import pytest

from callchains import await_table
from sampling import stacks_in
from stackpatterns import LIBRARY, expect_paths, frames_found, matches, sample
from userprograms import MAIN, STATIC_MAIN

MODULE = "/sys/module/dwunwind/parameters"
X86_AX, X86_SP = 0, 7  # their places among perf's registers

SIGNAL = "spot handler sigreturn interrupted"
LINKERS = [f"{linker}-{kind}" for linker in ("bfd", "gold", "lld", "mold")
           for kind in ("pie", "no-pie")]

# Command: the stack at each spot(). Every frame has to come from CFI.
FROM_CFI = {
    "stacks plain": [f"spot inner plain {MAIN}"],
    "stacks call_is_last": [f"spot never_returns call_is_last {MAIN}"],
    "stacks large_frame": [f"spot inner large_frame {MAIN}"],
    "stacks deep 100": ["spot " + "recurse " * 100 + f"deep {MAIN}"],
    "stacks callback": [f"spot compare libc+ callback {MAIN}"],
    "stacks thread": ["spot inner thread_main libc libc"],
    "stacks signal_stack_below": [f"{SIGNAL} signal_stack_below {MAIN}"],
    "stacks signal_stack_above": [f"{SIGNAL} signal_stack_above {MAIN}"],
    "stacks signal_nested": [
        f"{SIGNAL} outer_handler sigreturn interrupted signal_nested {MAIN}"],
    "static library": [f"{LIBRARY} {STATIC_MAIN}"] * 2,
    "static-pie library": [f"{LIBRARY} {STATIC_MAIN}"] * 2,
    "segments library": [f"{LIBRARY} {MAIN}"] * 2,
    "no-sections library": [f"{LIBRARY} {MAIN}"] * 2,
    "odd-fdes plain": [f"spot inner plain {MAIN}"],
    **{f"{name} library": [f"{LIBRARY} {MAIN}"] * 2 for name in LINKERS},
    "stacks first_instruction": [
        f"spot spot_and_leave ends_in_call first_instruction {MAIN}",
        f"spot skip_trap sigreturn starts_with_trap first_instruction {MAIN}",
    ] * 2,
    "stacks stale_rbp": [f"spot inner stale_rbp {MAIN}"],
    "stacks odd_rules": [f"spot inner odd_rules {MAIN}"],
    "stacks outermost": ["spot inner outermost"],
}

# Command: the stacks, and how many of their frames have a callee with no CFI.
FALLBACK = {
    "stacks frame_pointer": (
        [f"spot inner frame_pointer_only frame_pointer {MAIN}"], 1),
    "stacks foreign_record": (
        [f"spot inner frame_pointer_only foreign_record {MAIN}"], 2),
    "stacks no_frame_pointer": ([f"spot inner no_frame_pointer {MAIN}"], 1),
    "stacks wrong_cfi_plain_code": (
        [f"spot inner wrong_cfi_plain_code {MAIN}"], 1),
    "stacks jit": ([f"spot inner anon jit {MAIN}"], 1),
    "stacks jit_over_library ./libtwo.so": (
        [f"spot lib_inner lib_outer jit_over_library {MAIN}",
         f"spot inner anon jit_over_library {MAIN}"], 1),
    "stacks wrong_cfi_frame_pointer": (
        [f"spot inner wrong_cfi_frame_pointer {MAIN}"], 1),
    "no-tables library": ([f"{LIBRARY} {MAIN}"] * 2, 6),
}

# Case: its last frame, and the reasons that may be given for the stop.
STOPS = {
    "no_cfi": ("no_cfi", "no_cfi"),
    "no_cfi_decoy": ("no_cfi_decoy", "no_cfi"),
    "wrong_cfi_garbage": ("wrong_cfi_garbage", "bad_pc"),
    "wrong_cfi_data": ("wrong_cfi_data", "bad_pc"),
    "wrong_cfi_stuck": ("wrong_cfi_stuck", "no_progress bad_rule"),
    "wrong_cfi_endless": ("wrong_cfi_endless", "bad_rule"),
    "wrong_cfi_kernel": ("wrong_cfi_kernel", "bad_stack"),
    "garbage_coroutine": ("garbage_base", "bad_pc"),
}

# Command: the paths of its call tree, up to main(). At every instruction the
# stack has to be the outer part of one of them, and each has to be seen whole.
BINDING = [LIBRARY, "plt library", "ld.so+ library"]
STEPPED = {
    "stacks prologues": ["spot saves_registers variable_frame prologues"],
    "stacks realigned": ["spot inner realigned"],
    "stacks remembered_state": ["spot inner remembered_state"],
    "stacks swapped_registers": ["spot swapper cfa_in_rbx swapped_registers"],
    "stacks distant_register": [
        "spot inner saves_r13_again saves_r13 keeps_r13 distant_register"],
    "stacks crypto": [f"{callee} crypto" for callee in (
        "cfa_in_rax", "cfa_in_rsi", "cfa_in_r10", "cfa_in_r11", "cfa_indexed",
        "spot cfa_on_stack")],
    "stacks register_after_expression": ["spot register_after_expression"],
    "stacks vdso_call": ["vdso+ libc vdso_call", "plt vdso_call"],
    "stacks vforks": ["libc vforks", "plt vforks"],
    "stacks long_jump": ["libc+ jumper long_jump", "libc+ long_jump",
                         "plt jumper long_jump", "plt long_jump"],
    "stacks set_context": ["libc switcher set_context", "libc set_context",
                           "plt switcher set_context", "plt set_context"],
    "stacks signal_same_stack": [
        f"{SIGNAL} signal_same_stack", "plt interrupted signal_same_stack",
        "libc interrupted signal_same_stack", "plt handle signal_same_stack",
        "libc+ handle signal_same_stack"],
    "ibt library": BINDING,
    **{f"{linker}-pie library": BINDING
       for linker in ("bfd", "gold", "lld", "mold")},
}
# These linkers write no CFI for the PLT.
BARE_PLT = ("lld", "mold")


@pytest.mark.cross_section
@pytest.mark.parametrize("command", FROM_CFI)
def test_frames_from_cfi(profiler, command):
    samples, counted = sample(profiler, f"./{command}")
    expected = FROM_CFI[command]
    assert [pattern if matches(pattern, stack) else stack for pattern, stack
            in zip(expected, profiler.stacks(samples), strict=True)
            ] == expected
    assert counted == {"dwarf": frames_found(samples),
                       "complete": len(samples)}


@pytest.mark.cross_section
@pytest.mark.parametrize("command", FALLBACK)
def test_code_then_cfi_again(profiler, command):
    samples, counted = sample(profiler, f"./{command}")
    expected, fallback = FALLBACK[command]
    assert profiler.stacks(samples) == expected
    assert counted == {"dwarf": frames_found(samples) - fallback,
                       "fallback": fallback, "complete": len(samples)}


@pytest.mark.cross_section
@pytest.mark.parametrize("case", STOPS)
def test_stop_with_a_reason(profiler, case):
    samples, counted = sample(profiler, f"./stacks {case}")
    last, reasons = STOPS[case]
    assert profiler.stacks(samples) == [f"spot inner {last}"]
    assert counted in [{"dwarf": 2, reason: 1} for reason in reasons.split()]


@pytest.mark.cross_section("stacks prologues", "stacks signal_same_stack")
@pytest.mark.parametrize("command", STEPPED)
def test_each_instruction(profiler, command):
    # Only the cases about binding step through the dynamic linker.
    bind_now = "" if STEPPED[command] is BINDING else "env LD_BIND_NOW=1"
    samples, counted = sample(profiler, f"{bind_now} ./{command}", "step")
    expect_paths(profiler, samples, STEPPED[command])
    assert counted["complete"] == len(samples)
    assert counted["dwarf"] + counted["fallback"] == frames_found(samples)
    assert bool(counted["fallback"]) == command.startswith(BARE_PLT)


def true_stacks(samples):
    """The calls in progress at each step, as the steps themselves show."""
    calls = []
    last_pc = last_sp = 0
    for step in samples:
        pc, sp = step.user[0], step.regs[X86_SP]
        top = int.from_bytes(step.stack[:8], "little")
        calls = [(slot, address) for slot, address in calls if slot >= sp]
        if sp == last_sp - 8 and 2 <= top - last_pc <= 8 and top != pc:
            calls.insert(0, (sp, top))
        last_pc, last_sp = pc, sp
        yield (pc, *(address for _, address in calls))


@pytest.mark.parametrize("program", [
    "static", pytest.param("stacks", marks=[
        pytest.mark.slow, pytest.mark.enough_on("6.12")])])
def test_from_exec_to_exit(profiler, program):
    """ld.so's entry, .init, .fini and the crt helpers have no CFI."""
    samples, counted = sample(profiler, f"./{program} library", "step-all",
                              "-s 8")
    # On its way out a task can sleep once more, after its memory has gone.
    while not samples[-1].user:
        samples.pop()
    wrong, short = set(), []
    for step, truth in zip(samples, true_stacks(samples)):
        if step.user != truth[:len(step.user)]:
            wrong.add(f"{step.user[0]:#x} {profiler.names(step)}")
        elif step.user != truth:
            short.append(step)
    print(f"{len(samples) - len(short)} of {len(samples)} are whole")
    assert not wrong
    leaves = {profiler.names(step).split()[0] for step in samples}
    assert leaves >= {".init", ".fini", "frame_dummy"}
    assert len(short) <= len(samples) - counted["complete"]
    assert len(short) <= len(samples) / 100, set(profiler.stacks(short))


@pytest.mark.cross_section
def test_vdso_clock(profiler):
    stacks, counted = stacks_in(profiler, "./stacks vdso_loop", "vdso")
    assert stacks
    assert all(matches(f"vdso+ libc vdso_loop {MAIN}", s) for s in stacks)
    assert counted["dwarf"] > 20 * counted["fallback"]


def test_depth_limit(profiler):
    samples, counted = sample(profiler, "./stacks deep 500")
    assert profiler.stacks(samples) == ["spot" + " recurse" * 126]
    assert counted["depth_limit"] == 1 and not counted["fallback"]


def test_makecontext(profiler):
    samples, counted = sample(profiler, "./stacks coroutine")
    assert profiler.stacks(samples) == ["spot inner coroutine_main libc"]
    assert counted["dwarf"] == 3 and not counted["fallback"]


def test_musl_signal_trampoline(profiler):
    samples, counted = sample(profiler, "./musl signal_stack_below")
    # The last frame is _start, whose symbol has no size.
    assert [stack.rpartition(" ")[0] for stack in profiler.stacks(samples)] == [
        f"{SIGNAL} signal_stack_below main libc_start_main_stage2"]
    assert counted["dwarf"] >= 5 and counted["complete"] == 1


def test_go(profiler):
    samples, counted = sample(profiler, "./words")
    stack, = profiler.stacks(samples)
    assert stack.endswith(" main.inner main.outer main.main runtime.main"
                          " runtime.goexit.abi0")
    assert counted["fallback"] == frames_found(samples)


def test_both_sides_of_gos_clone(profiler):
    """A new thread has no caller, though it has its parent's rbp."""
    samples, counted = sample(profiler, "./words", "tp:raw_syscalls/sys_exit",
                              "-s 8")
    clone = "runtime.clone.abi0"
    inside = [s for s in samples if profiler.names(s).startswith(clone)]
    # clone() returns 0 to the child, which goes on to call gettid().
    after_clone = min(s.user[0] for s in inside)
    parents = [s for s in inside if s.user[0] == after_clone and s.regs[X86_AX]]
    children = [s for s in inside if s not in parents]
    assert after_clone in {s.user[0] for s in children}
    assert set(profiler.stacks(children)) == {clone}
    assert parents
    assert all(" runtime.newosproc " in s for s in profiler.stacks(parents))
    assert counted["complete"] == len(samples) and counted["fallback"], [
        profiler.names(s) for s in samples if not profiler.is_complete(s)]


def test_preempted_goroutine(profiler):
    """Go's signal handler makes it seem that the loop has made a call."""
    samples, counted = sample(profiler, "./preempted",
                              "tp:raw_syscalls/sys_exit")
    preempt = "runtime.asyncPreempt.abi0"
    stacks = [stack for stack in profiler.stacks(samples)
              if stack.startswith(preempt)]
    assert f"{preempt} main.spin main.spinner runtime.goexit.abi0" in stacks
    assert all(stack.endswith(" runtime.goexit.abi0") for stack in stacks)
    assert counted["fallback"] >= sum(stack.count(" ") for stack in stacks)


def test_node(profiler):
    """V8's builtins and generated code lie between C++ frames."""
    # So large a table compiles in the background, and may miss the sample.
    profiler.record_script(
        f"({await_table('/node', 'ok')}) |"
        " node -e 'require(\"os\").getPriority(); process.stdin.resume()'")
    samples, counted = sample(profiler,
                              "node -e 'require(\"os\").getPriority()'")
    assert all(map(profiler.is_complete, samples))
    assert counted["complete"] == len(samples)
    assert counted["dwarf"] >= 10 and counted["fallback"] >= 5


@pytest.mark.cross_section
def test_32_bit_task(profiler):

    def stacks():
        return [stack for stack in profiler.stacks(
            profiler.record("./i386", "faults")) if "toucher" in stack]

    ours = stacks()
    assert ours[0].startswith("toucher inner _start")
    profiler.run(f"echo 0 > {MODULE}/perf_hook")
    try:
        assert ours == stacks()
    finally:
        profiler.run(f"echo 1 > {MODULE}/perf_hook")
