# SPDX-License-Identifier: GPL-2.0
"""The kernel's stacks as perf gets them, on arm64 and RISC-V."""
import re

HOOK = "/sys/module/dwunwind/parameters/perf_hook"

# Patterns, by architecture.
SYSCALL = {"arm64": r"el0_svc el0t_64_sync_handler el0t_64_sync",
           "riscv64": r"do_trap_ecall_u \w+"}
# Without frame pointers, vfs_read() makes a tail call.
READ_ZERO = {"arm64": "__arch_clear_user read_zero vfs_read ksys_read",
             "riscv64": r"\w*clear_user\w* read_zero(?: vfs_read)? ksys_read"}
INTERRUPT = {
    "arm64": "call_on_irq_stack do_interrupt_handler el1_interrupt "
             "el1h_64_irq_handler el1h_64_irq",
    "riscv64": r"call_on_irq_stack do_irq \w+"}


def test_tracepoint(profiler):
    """Frame pointers give the same, but with the first frame twice."""
    ours, counted = profiler.at_kill()
    assert re.search(SYSCALL[profiler.arch] + "$",
                     *profiler.kernel_stacks([ours]))
    # All but arm64 walk through perf's own frames, in each of the two samples.
    passed = counted["dwarf"] - 2 * (len(ours.kernel) - 1)
    assert passed == 0 if profiler.arch == "arm64" else passed > 0
    assert set(counted) == {"dwarf", "complete"}
    with profiler.setting(HOOK, "0", "1"):
        theirs, counted = profiler.at_kill()
    assert not counted
    if "FRAME_POINTER" in profiler.guest.kernel.config:
        expected = ours.kernel[:1] + ours.kernel
        assert theirs.kernel[:len(expected)] == expected
    else:
        # The kernel's own walk is then a scan, which finds stale ones too.
        scanned = iter(theirs.kernel)
        assert all(address in scanned for address in ours.kernel)


def test_leaf_in_assembly_keeps_its_caller(profiler):
    samples, counted = profiler.kernel_samples("./port reads_zeros", "clock")
    stacks = [s for s in profiler.kernel_stacks(samples)
              if "clear_user" in s.split()[0] and "ksys_read" in s]
    assert len(stacks) >= 10
    whole = f"{READ_ZERO[profiler.arch]} (.* )?{SYSCALL[profiler.arch]}"
    assert [s for s in stacks if not re.fullmatch(whole, s)] == []
    assert counted["complete"] == len(samples)
    assert counted["dwarf"] > 2 * counted["fallback"]


def test_from_the_irq_stack_to_what_it_interrupted(profiler):
    samples, counted = profiler.kernel_samples(
        "./port reads_zeros", "tp:timer/hrtimer_expire_entry")
    stacks = [s for s in profiler.kernel_stacks(samples)
              if re.search(r"clear_user.* ksys_read", s)]
    whole = (f"{INTERRUPT[profiler.arch]} {READ_ZERO[profiler.arch]} "
             f"(.* )?{SYSCALL[profiler.arch]}$")
    assert any(re.search(whole, s) for s in stacks), stacks
    assert counted["complete"] == len(samples)
    assert counted["dwarf"] > 2 * counted["fallback"]
