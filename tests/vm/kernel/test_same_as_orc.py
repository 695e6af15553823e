# SPDX-License-Identifier: GPL-2.0
"""Sampled kernel stacks equal the kernel's own for the same registers."""

import re
from bisect import bisect
from collections import Counter
from pathlib import Path

import pytest

import harness
from calls import Calls
from harness import cache
from harness.guest import WARNING

TRACING = "/sys/kernel/tracing"
FRAME = re.compile(r"\S+(?: \[\w+\])?")
ENTRY_HOOK = re.compile(
    "0x|ftrace_regs_call|ftrace_graph_caller|kprobe_ftrace_handler")
RETURN_HOOK = re.compile("(arch_rethook_|kretprobe_)?trampoline")
# The kernel says this at tracers' trampolines, with or without dwunwind.
COMPLAINT = re.compile(r"WARNING: (.* at return_to_handler"
                       r"|kernel stack regs at .* has bad 'bp' value).*")


@pytest.fixture(scope="module")
def guest(stock, kernel):
    """Only when it counts them does QEMU interrupt at any instruction."""
    if kernel.arch != "x86_64":
        pytest.skip("only x86 exports its unwinder")
    with harness.boot(kernel, icount=True) as booted:
        yield booted


class Report:
    def __init__(self, text):
        self.counts = {name: int(count) for name, count
                       in re.findall(r"^count (\w+) (\d+)", text, re.M)}
        self.fallbacks = [
            (int(count), int(pc, 16), name) for count, pc, name
            in re.findall(r"^fallback (\d+) (\w+) (.*)", text, re.M)]
        self.differences = re.findall(r"^ours (.*)\ntheirs (.*)", text, re.M)
        self.kept = [
            (int(count), *(int(word, 16) for word in rest.split()))
            for count, rest in re.findall(r"^kept (\d+) (.*)", text, re.M)]

    def fell_back_in(self, pattern):
        return sum(count for count, _, name in self.fallbacks
                   if re.match(pattern, name))


def orc_is_at_fault(ours, orc, tracing):
    # Linux 5.10 has no ORC data for this module.
    if orc.endswith(" [crc32c_intel]"):
        return ours.startswith(orc)
    # ORC drops a kretprobe's return address while it is being planted.
    return tracing and re.fullmatch(
        re.escape(orc) + r" arch_rethook_trampoline\+0x0/\w+", ours)


def frame_pointers_are_at_fault(ours, theirs, tracing):
    ours, theirs = FRAME.findall(ours), FRAME.findall(theirs)
    # From the prologue of a handler, they skip the code that saved registers,
    # the function that was interrupted, and perhaps its caller.
    saver = "asm_|ftrace_regs_call|0x" if tracing else "asm_"
    if any(ours[:1] + ours[1 + skipped:] == theirs and len(ours) > 1 and
           re.match(saver, ours[1]) for skipped in (2, 3)):
        return True
    if not tracing:
        return False
    # In a return trampoline, the saved registers may be half written. We stop
    # if one is interrupted, whether the walk starts there or in the handler.
    *handler, interrupted = ours
    while handler and RETURN_HOOK.match(handler[-1]):
        interrupted = handler.pop()
    if (all(map(RETURN_HOOK.match, ours[len(handler):])) and
            (not handler or handler[-1].startswith("asm_")) and
            theirs[:len(handler) + 1] == [*handler, interrupted]):
        return True
    # They end at that trampoline, and from within a tracer's code they skip the
    # traced function and its caller.
    if RETURN_HOOK.match(theirs[-1]) or any(
            tracer.match(ours[0]) for tracer in (RETURN_HOOK, ENTRY_HOOK)):
        rest = iter(ours)
        return all(frame in rest for frame in theirs)
    return False


def test_only_a_tracer_excuses_frames_below_nameless_code():
    ours = "0xffffffffc0001000 a b c vfs_write"
    theirs = "0xffffffffc0001000 vfs_write"
    assert frame_pointers_are_at_fault(ours, theirs, tracing=True)
    assert not frame_pointers_are_at_fault(ours, theirs, tracing=False)


@pytest.fixture(scope="module")
def sample(guest, load):
    module = guest.put(
        guest.kernel.build_module(Path(__file__).with_name("compare")))
    at_fault = (orc_is_at_fault if "UNWINDER_ORC" in guest.kernel.config
                else frame_pointers_are_at_fault)

    def take(count, tracing=False):
        try:
            result = guest.run(
                f"insmod {module} || exit; "
                "while read n < /sys/module/compare/parameters/samples && "
                f"[ $n -le {count} ]; do {load} 30 || exit; done; "
                "cat /sys/kernel/debug/compare", timeout=1200,
                allow_warnings=True)
        finally:
            guest.rmmod("compare")
        assert not WARNING.search(COMPLAINT.sub("", result.log)), result.log
        report = Report(result.stdout)
        print(report.counts)
        assert report.counts["samples"] > count
        assert report.counts["nmis"] > count / 40
        unexplained = [f"\nours {ours}\nthem {theirs}" for ours, theirs
                       in report.differences
                       if not at_fault(ours, theirs, tracing)]
        assert not unexplained, "".join(unexplained[:8])
        assert report.counts["differing"] == len(report.differences)
        assert not report.counts["sites_lost"]
        return report

    return take


@pytest.fixture
def tables(guest, load):
    guest.run("dwunwind load")


def kaslr_shift(guest):
    linked = re.search(r" \.text +PROGBITS +(\w+)", cache.run(
        "readelf", "-SW", guest.kernel.debug_vmlinux))[1]
    running = guest.run("grep -m1 ' _stext$' /proc/kallsyms").stdout.split()[0]
    return int(running, 16) - int(linked, 16)


def compiled_c(guest):
    """Tell compiled C by its having an FDE. Module code counts as C."""
    vmlinux = guest.kernel.debug_vmlinux
    fdes = sorted(
        (int(start, 16), int(end, 16)) for start, end in re.findall(
            r" FDE cie=\w+ pc=(\w+)\.\.(\w+)",
            cache.run("readelf", "--debug-dump=frames", vmlinux)))
    shift = kaslr_shift(guest)

    def is_c(pc, name):
        pc -= shift
        start, end = fdes[bisect(fdes, (pc + 1,)) - 1]
        return name.endswith("]") or start <= pc < end

    return is_c


def assert_kept_callers_are_real(guest, report):
    """Each frame that only we have must follow a call to the frame below."""
    calls = Calls(guest.kernel.debug_vmlinux, kaslr_shift(guest))
    last = calls.starts[-1] + calls.shift
    # Modules and generated code are not in that file.
    kept = [each for each in report.kept if max(each[1:3]) < last]
    total = sum(each[0] for each in kept)
    print(f"kept {total} callers that frame pointers skip")
    assert total > report.counts["samples"] / 50
    assert not [f"{pc - calls.shift:x} from {caller - calls.shift:x}"
                for _, pc, caller, target in kept
                if not calls.leads_to(caller, target, pc)]


@pytest.mark.parametrize("count", [
    pytest.param(3000, marks=pytest.mark.short),
    pytest.param(50_000, marks=pytest.mark.slow)])
def test_with_no_cfi(guest, sample, count):
    guest.rmmod("dwunwind")
    guest.load()
    report = sample(count)
    assert report.counts["dwarf"] == 0
    # Only from an entry handler's prologue do we find a frame more.
    for _, pc, _, _ in report.kept:
        start, end = guest.run("grep -E ' __noinstr_text_(start|end)$' "
                               "/proc/kallsyms").stdout.split()[::3]
        assert int(start, 16) <= pc < int(end, 16)

    status = guest.status()
    frames = status["frames"]["kernel"]
    if "UNWINDER_ORC" in guest.kernel.config:
        print(frames)
        assert frames["orc"] > 0.95 * frames["fallback"]
        assert status["orc"]["kernel_bytes"] and status["orc"]["module_bytes"]
    else:
        assert not frames["orc"]


@pytest.mark.parametrize("count", [
    pytest.param(10_000, marks=pytest.mark.short),
    pytest.param(50_000, marks=pytest.mark.slow)])
def test_mixed_load(guest, tables, sample, count):
    report = sample(count)
    is_c = compiled_c(guest)
    missed = Counter()
    for times, pc, name in report.fallbacks:
        if is_c(pc, name):
            missed[name] += times
    share = report.counts["dwarf"] / (report.counts["dwarf"] + missed.total())
    print(f"{share:.2%} of the frames in C from DWARF; {missed.most_common(9)}")
    assert share >= 0.99

    if "UNWINDER_FRAME_POINTER" in guest.kernel.config:
        assert_kept_callers_are_real(guest, report)
    if "INET" in guest.kernel.config:
        assert report.fell_back_in("bpf_prog_.*_load_filter")
    assert report.fell_back_in("asm_exc_page_fault")
    if {"INET", "SOFTIRQ_ON_OWN_STACK"} <= guest.kernel.config.keys():
        assert report.fell_back_in("do_softirq")


def traced(guest):
    """Busy functions, some of them nested."""
    config = guest.kernel.config
    return " ".join([
        "vfs_write kmem_cache_free", "udp_rcv" * ("INET" in config),
        "xfs_file_write_iter xfs_file_fsync xfs_trans_commit"
        if "XFS_FS" in config else "generic_perform_write"])


def test_function_graph_tracing(guest, tables, sample):
    guest.run(f"cd {TRACING}; echo {traced(guest)} > set_ftrace_filter && "
              "echo function_graph > current_tracer")
    try:
        report = sample(3000, tracing=True)
    finally:
        guest.run(f"cd {TRACING}; echo nop > current_tracer; "
                  "echo > set_ftrace_filter")
    # Only the kernel can see behind the tracer's return address.
    assert report.fell_back_in("vfs_write")
    assert report.counts["dwarf"] > 4 * report.fell_back_in("")


def test_kretprobes(guest, tables, sample):
    guest.run(f"cd {TRACING}; for f in {traced(guest)}; do "
              "echo r:returns/$f $f; done > kprobe_events && "
              "echo 1 > events/returns/enable")
    try:
        report = sample(3000, tracing=True)
    finally:
        guest.run(f"cd {TRACING}; echo 0 > events/returns/enable; "
                  "echo > kprobe_events")
    if "KRETPROBE_ON_RETHOOK" in guest.kernel.config:
        assert report.fell_back_in("vfs_write")
        assert report.fell_back_in("arch_rethook_trampoline")
    else:  # Linux 5.10 keeps the real return address from all unwinders.
        assert report.counts["incomplete"] or report.fell_back_in(
            "_*kretprobe_trampoline")
    assert report.counts["dwarf"] > 4 * report.fell_back_in("")
