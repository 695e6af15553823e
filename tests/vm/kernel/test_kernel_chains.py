# SPDX-License-Identifier: GPL-2.0
"""perf and BPF get the kernel callchains that the stock kernel gives them."""

import re
from bisect import bisect
from collections import Counter
from contextlib import contextmanager

import pytest

from callchains import kallsyms_hidden
from harness.cache import run
from perfdata import Recording

HOOK = "/sys/module/dwunwind/parameters/perf_hook"
KPROBES = "/sys/kernel/tracing/kprobe_events"
LISTED = "/sys/kernel/debug/kprobes/list"
OPTIMISE = "/proc/sys/debug/kprobes-optimization"
RECORD = "perf record -o perf.data -q -g -B -N --no-bpf-event --synth=no"
# Each event, the option that it needs, and what the chains that every run has
# in common look like.
EVENTS = [
    ("raw_syscalls:sys_enter", "X86", r"^\w*(syscall|sys_enter)"),
    ("page-faults:k", "X86", "pipe_read"),
    ("calls:vfs_rename", "X86", "^vfs_rename"),
    ("xfs:xfs_file_buffered_write", "XFS_FS", r"^xfs_file_buffered\w*_write"),
    ("calls:xfs_file_fsync", "XFS_FS", "^xfs_file_fsync"),
    ("net:netif_receive_skb", "INET",
     "^__netif_receive_skb.* __local_bh_enable_ip"),
    ("calls:udp_rcv", "INET", "^udp_rcv.* __local_bh_enable_ip"),
]
# Linux 5.10 also enters softirqs through asm_call_sysvec_on_stack.
INTERRUPTED = "sysvec_(?!on_stack)|common_interrupt"


def landmarks(kernel):
    return {event: landmark for event, option, landmark in EVENTS
            if option in kernel.config}


@pytest.fixture(scope="module")
def name(guest, load):
    symbols = sorted(
        (int(address, 16), symbol) for address, symbol in re.findall(
            r"^(\w+) [tTwW] (?!__pfx_)(\S+)",
            guest.run("cat /proc/kallsyms > symbols; cat symbols").stdout,
            re.M))

    def describe(pc):
        start, symbol = symbols[bisect(symbols, (pc + 1,)) - 1]
        return f"{symbol}+{pc - start:#x}"

    return describe


@pytest.fixture(scope="module")
def record(guest, load, name):
    events = ",".join(landmarks(guest.kernel))
    probed = " ".join(re.findall(r"calls:(\w+)", events))
    guest.run(f"for f in {probed}; do echo p:calls/$f $f; done > {KPROBES}")

    def chains(options=f"-c 1 -P --sample-cpu -e {events}",
               command=f"{load} 1"):
        with kallsyms_hidden(guest):
            guest.run(f"{RECORD} {options} {command}")
        recording = Recording(guest.get("/tmp/perf.data"))
        assert not recording.lost
        return Counter(tuple(map(name, sample.kernel))
                       for sample in recording.samples)

    yield chains
    guest.run(f"echo > {KPROBES}")


@contextmanager
def counting(guest):
    """Gives the kernel frames that were found meanwhile, by source."""
    frames = Counter()
    frames.subtract(guest.status()["frames"]["kernel"])
    yield frames
    frames.update(guest.status()["frames"]["kernel"])


@contextmanager
def unhooked(guest):
    guest.run(f"echo 0 > {HOOK}")
    try:
        with counting(guest) as frames:
            yield
    finally:
        guest.run(f"echo 1 > {HOOK}")
    assert "dwarf" in frames and not any(frames.values())


def steady(kernel, chains):
    texts = {" ".join(chain) for chain in chains}
    found = set()
    for landmark in landmarks(kernel).values():
        matches = {text for text in texts if re.search(landmark, text) and
                   not re.search(INTERRUPTED, text)}
        assert matches, f"no {landmark} in {texts}"
        found |= matches
    return found


def undoubled(chains):
    """Linux 5.10 gives a tracepoint's first frame twice."""
    return {re.sub(r"^(\S+) \1 ", r"\1 ", chain) for chain in chains}


@pytest.fixture(scope="module")
def expected(guest, record):
    with unhooked(guest):
        return undoubled(steady(guest.kernel, record()))


@pytest.mark.cross_section
def test_with_no_tables(guest, record, expected):
    guest.rmmod("dwunwind")
    guest.load()
    with counting(guest) as frames:
        assert steady(guest.kernel, record()) == expected
    assert frames["fallback"] and not frames["dwarf"]
    if "UNWINDER_ORC" in guest.kernel.config:
        assert frames["orc"] > 0.8 * frames["fallback"]


@pytest.mark.cross_section
def test_tracepoints_kprobes_and_faults(guest, record, expected):
    guest.run("dwunwind load")
    with counting(guest) as frames:
        ours = steady(guest.kernel, record())
    if "UNWINDER_FRAME_POINTER" in guest.kernel.config:
        # That unwinder loses the caller of a function that has no frame yet.
        kept = r"vfs_rename\S+ \w*renameat2"
        assert any(re.match(kept, chain) for chain in ours)
        assert not any(re.match(kept, chain) for chain in expected)
        ours = {chain if chain in expected else re.sub(r" \S+", "", chain, 1)
                for chain in ours}
    assert ours == expected
    assert frames["dwarf"] > 4 * frames["fallback"]


@pytest.fixture(scope="module")
def push(kernel):
    """The offset in vfs_mkdir() of its first push that is one byte long."""
    start, size = (int(word, 16) for word in re.search(
        r"^(\w+) (\w+) T vfs_mkdir$", run("nm", "-pS", kernel.debug_vmlinux),
        re.M).groups())
    code = run("objdump", "-d", f"--start-address={start}",
               f"--stop-address={start + size}", kernel.debug_vmlinux)
    return int(re.search(r"^(\w+):\s+5\w\s+push", code, re.M)[1], 16) - start


@pytest.mark.parametrize("optimised", [0, 1])
@pytest.mark.parametrize("source", ["fallback", "dwarf"])
def test_kprobe_on_a_push(guest, record, push, source, optimised):
    """A probe's PC is a byte too far, and so past all of such a push."""
    if "OPTPROBES" not in guest.kernel.config:
        pytest.skip("this kernel optimises no probes")
    if guest.kernel.patched and source == "fallback":
        pytest.skip("this kernel is never without tables")
    if "UNWINDER_ORC" not in guest.kernel.config and source == "fallback":
        pytest.skip("frame pointers lose the caller in a prologue")
    guest.rmmod("dwunwind")
    guest.load()
    if source == "dwarf":
        guest.run("dwunwind load")

    def callers(offset):
        # The jump goes in some time after the list shows it.
        wait = (f"grep -q vfs_mkdir.*OPTIMIZED {LISTED} || exit; sleep 1;"
                if offset and optimised else "")
        guest.run(f"echo {optimised} > {OPTIMISE};"
                  f"echo p:calls/push vfs_mkdir+{offset} >> {KPROBES}")
        try:
            chains = record("-c 1 -e calls:push",
                            f"sh -c '{wait} mkdir d; rmdir d'")
        finally:
            guest.run(f"echo -:calls/push >> {KPROBES}; echo 1 > {OPTIMISE}")
        return {chain[1:] for chain in chains}

    at_entry = callers(0)
    assert at_entry
    with counting(guest) as frames:
        assert callers(push) == at_entry
    assert frames[source] >= 3


@pytest.mark.cross_section
def test_timer_samples(guest, record):
    """The samples differ from run to run, but their callers do not."""
    def callers():
        found = Counter()
        for chain, count in record(
                "-e cpu-clock:k -F 499",
                "dd if=/dev/urandom of=/dev/null bs=64k count=300").items():
            found[chain[1:]] += count
        return found

    guest.run("dwunwind load")
    with unhooked(guest):
        stock = callers()
    with counting(guest) as frames:
        ours = callers()
    (commonest, _), = ours.most_common(1)
    assert commonest in stock
    assert any(frame.startswith("vfs_read+") for frame in commonest)
    assert frames["dwarf"] > 4 * frames["fallback"]


def test_bpftrace(guest, load, name):
    def stacks():
        script = ("kprobe:xfs_file_fsync, kprobe:udp_rcv, "
                  "tracepoint:xfs:xfs_file_buffered_write "
                  "/pid == cpid/ { @[kstack(perf)] = count(); }")
        output = guest.execute(
            ["bpftrace", "-e", script, "-c", f"{load} 1"]).stdout
        # Of a function's aliases, bpftrace picks any.
        chains = (" ".join(name(int(pc, 16)) for pc
                           in re.findall(r"^\t(\w+) ", stack, re.M))
                  for stack in re.findall(r"@\[(.*?)\]: ", output, re.S))
        return {chain for chain in chains if not re.search(INTERRUPTED, chain)}

    guest.run("dwunwind load")
    with unhooked(guest):
        stock = undoubled(stacks())
    with counting(guest) as frames:
        ours = stacks()
    if "UNWINDER_FRAME_POINTER" in guest.kernel.config:
        ours = {stack if stack in stock else re.sub(r" \S+", "", stack, 1)
                for stack in ours}
    assert ours == stock
    assert len(stock) >= 3 and all(len(s.split()) > 3 for s in stock)
    assert frames["dwarf"] > 4 * frames["fallback"]


def test_rmmod_restores_the_stock_kernel(guest, record, expected):
    hooked = "cat /sys/kernel/tracing/enabled_functions"
    assert "perf_callchain_kernel" in guest.run(hooked).stdout
    guest.rmmod("dwunwind")
    try:
        assert not guest.run(hooked).stdout
        assert undoubled(steady(guest.kernel, record())) == expected
    finally:
        guest.load()
