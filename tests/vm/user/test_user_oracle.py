# SPDX-License-Identifier: GPL-2.0
"""Where a program keeps frame pointers, we have each frame that the kernel has.

A sample comes with its registers and a copy of its stack, over which the
kernel's walk is repeated here.
"""
import re

import pytest

from harness.conda import from_conda_forge
from runtimes import WORKLOADS, java_classes, need
from sampling import profile

pytestmark = pytest.mark.enough_on("6.12")

X86_BP, X86_SP = 6, 7  # their places among perf's registers
MAX_STACK = 127
JAVA = "-XX:+PreserveFramePointer -XX:+UseSerialGC -Xshare:auto"


def by_frame_pointers(sample, keeps_them):
    """The return addresses, for as long as they are in code that keeps FP."""
    at = sample.regs[X86_BP] - sample.regs[X86_SP]
    address = sample.user[0]
    while keeps_them(address) and 0 <= at <= len(sample.stack) - 16:
        fp, address = (int.from_bytes(sample.stack[i:i + 8], "little")
                       for i in (at, at + 8))
        if sample.mapping(address):
            yield address
        if fp - sample.regs[X86_SP] <= at:
            return
        at = fp - sample.regs[X86_SP]


def compare(profiler, command, program, least_frames):
    """`program` matches the files that keep FP. Generated code does too."""
    before = profiler.counters(parts=True)
    compared, short = [], []
    while sum(compared) < least_frames:
        # Each sample is its own oracle, so none depends on one that is lost.
        profiler.run(f"./record -s 16384 -e clock -o perf.data {command}")
        for sample in profiler.fetch().samples:
            if sample.kernel or not 0 < len(sample.user) < MAX_STACK:
                continue
            theirs = list(by_frame_pointers(sample, lambda address: (
                (mapping := sample.mapping(address))
                and re.search(f"^//anon|{program}", mapping.path))))
            ours = iter(sample.user[1:])
            compared.append(len(theirs))
            if not all(address in ours for address in theirs):
                short.append(profiler.names(sample))
                for stack in sample.user, [sample.user[0], *theirs]:
                    print(*map(hex, stack))
        assert any(compared)
    print(f"{sum(compared)} frames of {len(compared)} samples")
    assert not short
    counted = profiler.counters(parts=True) - before
    assert counted["code"] > counted["frame_pointer"]
    assert counted["code"] > sum(compared) / 4


def test_go(profiler):
    compare(profiler, "./words 10", "/words$", 500)


def test_c_with_a_return_barrier(profiler):
    compare(profiler, "./barrier", "/barrier$", 2000)


def test_java(profiler):
    need("javac")
    classes = profiler.guest.put(java_classes("Deep.java"))
    compare(profiler, f"java {JAVA} -cp {classes} Deep 3000", "^$", 10000)


def test_virtual_threads(profiler):
    jdk = from_conda_forge("openjdk=25")
    classes = profiler.guest.put(java_classes("Virtual.java", jdk))
    compare(profiler, f"{jdk}/bin/java {JAVA} -cp {classes} Virtual 1000",
            "^$", 2000)


def test_node(profiler):
    compare(profiler, f"node --no-opt {WORKLOADS}/calls.js 3", "^$", 5000)


def test_node_skips_no_caller(profiler):
    """A baseline function has a stub build its frame, once it has begun."""
    order = ["fourth", "third", "second", "first", "descend"]
    samples, counted = profile(
        profiler, "node --no-opt --perf-basic-prof"
        f" --interpreted-frames-native-stack {WORKLOADS}/calls.js 5")
    seen = set()
    for pid in {sample.pid for sample in samples}:
        functions = [
            (range(int(start, 16), int(start, 16) + int(size, 16)), name)
            for start, size, name in re.findall(
                rf"(\w+) (\w+) \w+:\W?({'|'.join(order)}) ",
                profiler.guest.get(f"/tmp/perf-{pid}.map").decode())]
        seen |= {tuple(name for address in sample.user
                       for code, name in functions if address in code)[:5]
                 for sample in samples
                 if sample.pid == pid and profiler.is_complete(sample)}
    assert tuple(order) in seen
    for names in filter(None, seen):
        wanted = order[order.index(names[0]):] + 5 * order[-1:]
        assert list(names) == wanted[:len(names)]
    assert counted["code"] > 10 * len(samples)
