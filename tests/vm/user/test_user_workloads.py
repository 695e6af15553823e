# SPDX-License-Identifier: GPL-2.0
"""Stock programs under stock perf and bpftrace: whole stacks, and right."""
import re
from collections import Counter
from itertools import pairwise

import pytest

from callchains import kallsyms_hidden
from libdw import libdw_stacks
from perfdata import Sample
from stockprograms import WORKLOADS, command
from userprograms import HERE

pytestmark = pytest.mark.enough_on("6.12")
short, slow = pytest.mark.short, pytest.mark.slow

# The share that has to be complete, where it is not 99%.
FLOORS = {"shell": 0.95}
# Most of their frames have no CFI.
FRAME_POINTERS = ("go", "node")
MAX_STACK = 127  # perf's limit on frames


@pytest.fixture(scope="module", autouse=True)
def scripts(profiler):
    files = " ".join(profiler.guest.put(path)
                     for path in (HERE / "workloads").iterdir()
                     if path.is_file())
    profiler.run(f"cp {files} .")


@pytest.fixture
def check_complete(profiler):
    before = profiler.counters()

    def check(name, samples):
        complete, total, cuts = profiler.judge(samples)
        counted = profiler.counters() - before
        print(f"{name}: {complete} of {total} complete, {dict(counted)}")
        assert total >= 200
        assert complete / total >= FLOORS.get(name, 0.99), cuts
        if name not in FRAME_POINTERS:
            assert counted["dwarf"] > 20 * counted["fallback"]

    return check


def perf_record(profiler, arguments):
    with kallsyms_hidden(profiler.guest):
        profiler.run("perf record -g -F 999 -B -N --no-bpf-event -o perf.data"
                     f" {arguments} > /dev/null")
    recording = profiler.fetch()
    # perf misses the mappings of a process that starts while it attaches.
    return [s for s in recording.samples if s.pid in recording.announced]


def gather(count, record, profiler, name, seconds):
    """A fast host gets through the work in fewer samples, so it does more."""
    samples = []
    while len(samples) < count:
        samples += record(profiler, command(name, seconds))
        seconds *= 2
    return samples


@pytest.mark.cross_section("python")
@pytest.mark.parametrize("seconds", [pytest.param(1, marks=short),
                                     pytest.param(10, marks=slow)])
@pytest.mark.parametrize("name", WORKLOADS)
def test_perf_record(profiler, check_complete, name, seconds):
    """node's first start cuts up to 15 samples, however long it then runs."""
    check_complete(name, gather(3000, perf_record, profiler, name, seconds))


@slow
def test_node_with_only_its_interpreter(profiler, check_complete):
    before = profiler.counters(parts=True)
    samples = perf_record(profiler, "node --jitless words.js 60")
    check_complete("node", samples)
    # V8's handlers have no CFI, and most of them make no frame.
    assert (profiler.counters(parts=True) - before)["code"] > len(samples) / 4
    stacks = (stack.split() for stack in profiler.stacks(samples))
    callers = {caller for leaf, *rest in filter(None, stacks)
               for caller in rest[:1]
               if leaf == "Builtins_CallUndefinedReceiver1Handler"}
    assert callers == {"Builtins_InterpreterEntryTrampoline"}


@pytest.mark.parametrize("target, name", [
    ("-p $!", "python"), ("-a", "perl"),
    *(pytest.param(target, name, marks=slow) for target in ("-p $!", "-a")
      for name in ("sqlite", "xz", "c++", "rust", "go", "node", "shell"))])
def test_perf_record_running_program(profiler, check_complete, target, name):
    pid = profiler.run(f"setsid {command(name, 100)} > /dev/null 2>&1 &"
                       " echo $!; sleep 1").strip()
    try:
        if name == "c++":
            target = target.replace("$!", "$(pidof cc1plus)")
        samples = perf_record(profiler, f"{target.replace('$!', pid)} sleep 2")
    finally:
        profiler.run(f"kill -- -{pid}")
    check_complete(name, samples)


def bpftrace(profiler, workload):
    """Its stacks come with no mappings, so the recorder collects those."""
    profiler.run(f"cat > workload <<'EOF'\n"
                 f"exec {workload} > /dev/null\nEOF\n")
    output = profiler.run(
        "BPFTRACE_MAP_KEYS_MAX=65536 ./record -e none -o perf.data bpftrace"
        " -e 'profile:hz:499 /comm != \"sh\" && comm != \"bpftrace\"/"
        " { @[pid, kstack(perf), 0, ustack(perf)] = count(); }'"
        " -c '/bin/sh workload'")
    spaces = profiler.spaces()
    samples = []
    for pid, *stacks, count in re.findall(
            r"^@\[(\d+), (.*?), 0, (.*?)\]: (\d+)$", output, re.M | re.S):
        kernel, user = (
            tuple(int(x, 16) for x in re.findall(r"^\t(\w+) ", text, re.M))
            for text in stacks)
        # BPF's stack map drops a stack whose hash is taken.
        if int(pid) in spaces and user:
            sample = Sample(int(pid), kernel, user, spaces[int(pid)])
            samples += [sample] * int(count)
    return samples


@pytest.mark.parametrize("name", [
    name if name == "python" else pytest.param(name, marks=slow)
    for name in WORKLOADS if name != "shell"])
def test_bpftrace(profiler, check_complete, name):
    check_complete(name, gather(200, bpftrace, profiler, name, 2))


def follows_call(profiler, sample, address):
    mapping = sample.mapping(address)
    file = mapping and profiler.file(mapping.path)
    if not file:
        return bool(mapping)
    offset = address - mapping.start + mapping.offset
    return re.search(rb"(\xe8....|\xff[\x10-\x17\x50-\x57\x90-\x97\xd0-\xd7]"
                     rb".{0,5})\Z", file.data[offset - 7:offset], re.S)


def explain(profiler, ours, theirs):
    """Why libdw's stack is not ours.  Fails if ours may be at fault."""
    if ours.user == theirs:
        return "same"
    if not ours.user:
        return "registers in transit"
    other = Sample(ours.pid, (), theirs, ours.space)
    both = profiler.names(ours), profiler.names(other)
    # A signal's trampoline and the place that it interrupted follow no call.
    assert all("sigreturn" in names or follows_call(profiler, ours, address)
               for names, address in zip(pairwise(both[0].split()),
                                         ours.user[1:], strict=True)), both
    if ours.user[:len(theirs)] == theirs:
        lost = ours.user[-1].to_bytes(8, "little")
        if lost not in ours.stack:
            return "not copied"
    if len(ours.user) == MAX_STACK and theirs[:MAX_STACK] == ours.user:
        return "same"
    if theirs[:len(ours.user)] == ours.user and not profiler.fde(
            ours, ours.user[-1] - (len(ours.user) > 1)):
        return "libdw guesses on"
    if theirs[:len(ours.user)] == ours.user:
        return "cut"
    assert profiler.is_complete(ours), both
    assert not (profiler.is_complete(other)
                and len(theirs) >= len(ours.user)), both
    # The copy starts at SP, and OpenSSL keeps its caller's SP below that.
    _, cfi = profiler.fde(ours, ours.user[0]) or (0, "")
    if len(theirs) == 1 and "DW_OP_breg7 (rsp): -8; DW_OP_deref" in cfi:
        return "not copied"
    return "libdw is wrong"


@pytest.mark.parametrize("names, wanted", [
    pytest.param(("python", "rust"), 1000, marks=short),
    pytest.param(("python", "perl", "sqlite", "xz", "openssl", "c++", "rust",
                  "shell"), 20000, marks=slow),
], ids=["short", "long"])
def test_same_frames_as_libdw(profiler, names, wanted):
    """libdw stops where the copy of the stack ends, or guesses with no CFI.

    Every sample in which the two differ has to be explained by one of these.
    """
    tally = Counter()
    frames = 0
    before = profiler.counters()
    for turn, name in enumerate(names * 30):
        if turn >= len(names) and tally.total() >= wanted:
            break
        profiler.run("./record -s 16384 -e clock -o perf.data"
                     f" {command(name, 1)} > /dev/null")
        recording = profiler.fetch()
        # Such samples fill the ring in 0.1 s, and a mapping may be lost too.
        if recording.lost:
            continue
        samples = [s for s in profiler.with_user_stack(recording.samples)
                   if s.stack]
        for ours, theirs in zip(samples, libdw_stacks(profiler, samples),
                                strict=True):
            frames += min(len(ours.user), len(theirs))
            tally[explain(profiler, ours, theirs)] += 1
    print(f"{frames} frames compared: {dict(tally)}")
    total = tally.total()
    assert total >= wanted and tally["not copied"] < total / 2
    assert tally["same"] >= 0.99 * (total - tally["not copied"])
    counted = profiler.counters() - before
    # Only a large table that is still being compiled excuses a cut.
    assert tally["cut"] <= counted["no_table"]
    assert tally["registers in transit"] <= counted["bad_stack"]
    assert counted["dwarf"] > frames - 2 * total
