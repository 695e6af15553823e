# SPDX-License-Identifier: GPL-2.0
"""Whole stacks, frame for frame, through code that has no CFI."""
import re
import shutil
from collections import Counter

import pytest

from harness.cache import CACHE, digest, product, run
from stackpatterns import matches
from userprograms import HERE, MAIN

slow = pytest.mark.slow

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
GO_CALLS_C = ("spin work _cgo_[0-9a-f]+_Cfunc_work runtime.asmcgocall.abi0"
              " runtime.cgocall main._Cfunc_work.abi0 main.inner main.outer"
              " main.main runtime.main runtime.goexit.abi0")
JAVA_FRAMES = ["spin", "inner", "middle", "outer", "main"]


def profile(profiler, command, wanted=lambda sample: True):
    """The wanted samples of as many runs as it takes, and the counters."""
    before = profiler.counters(parts=True)
    samples = []
    for _ in range(50):
        samples += filter(wanted, profiler.record(command, "clock"))
        if len(samples) >= 100:
            break
    return samples, profiler.counters(parts=True) - before


def stacks_in(profiler, command, leaf):
    samples, counted = profile(
        profiler, command,
        lambda sample: profiler.names(sample).partition(" ")[0] == leaf)
    return profiler.stacks(samples), counted


def expect(stacks, is_right):
    """Nearly all are right, and the rest are only cut short."""
    right = [stack for stack in stacks if is_right(stack)]
    assert len(stacks) >= 100
    assert len(right) >= 0.98 * len(stacks), Counter(stacks).most_common(5)
    assert all(right[0].startswith(stack) for stack in set(stacks) - {*right})


@pytest.mark.cross_section("big_frame", "null_call")
@pytest.mark.parametrize("case", CASES)
def test_case(profiler, case):
    stacks, counted = stacks_in(profiler, f"./bare {case}",
                                CASES[case].split()[0])
    expect(stacks, lambda stack: matches(f"{CASES[case]} {MAIN}", stack))
    assert counted["code"] >= 2 * len(stacks)
    assert counted["fallback"] == counted["code"] + counted["frame_pointer"]
    assert counted["complete"] >= 0.98 * len(stacks)


def test_go_calls_c(profiler):
    stacks, counted = stacks_in(profiler, "./cgo 50", "spin")
    expect(stacks, lambda stack: re.fullmatch(GO_CALLS_C, stack))
    assert counted["code"] >= 6 * len(stacks)
    assert counted["complete"] >= 0.98 * len(stacks)


def built(name, source, command):
    """The directory in which `command` has compiled a workload."""
    path = HERE / "workloads" / source
    return product(CACHE / "programs" / name, digest(path.read_text()),
                   lambda out: run(*command(out), path))


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is in scripts/packages/runtimes.txt")


@slow
def test_free_pascal(profiler):
    need("fpc")
    out = built("pascal", "spin.pas", lambda out: ["fpc", "-O2", f"-FE{out}"])
    samples, counted = profile(profiler, profiler.guest.put(out / "spin"),
                               lambda sample: not sample.kernel)
    # spin, inner, the main program, and two frames of the runtime's start
    assert sum(len(s.user) == 5 for s in samples) >= 0.9 * len(samples)
    assert counted["complete"] >= 0.98 * len(samples)
    assert counted["code"] >= 3 * len(samples)


@slow
def test_x264(profiler):
    need("x264")
    samples, counted = profile(
        profiler, "x264 --quiet --threads 1 --frames 30 --input-res 176x144"
        " -o /dev/null --demuxer raw /usr/bin/python3")
    complete, total, cuts = profiler.judge(samples)
    assert complete >= 0.98 * total > 50, cuts
    assert counted["code"] > total / 10


def java_names(perf_map, sample):
    """Each generated frame's method, from the leaf to the call from C++."""
    names = []
    for address in sample.user:
        name = next((name for span, name in perf_map
                     if address - bool(names) in span), "")
        if not name or "StubRoutines" in name:
            break
        method = re.search(r"Frames[$\w]*\.(\w+)\(", name)
        names.append(method[1] if method else name)
    return names


@slow
@pytest.mark.parametrize("flags", [
    "", "-Xint", "-XX:TieredStopAtLevel=1", "-XX:+PreserveFramePointer"],
    ids=["default", "interpreted", "c1", "control"])
def test_java(profiler, flags):
    """Only inlining is off, so that each method has a frame to be checked."""
    need("javac")
    classes = profiler.guest.put(
        built("java", "Frames.java", lambda out: ["javac", "-d", out]))
    rounds = 1 if flags == "-Xint" else 150000
    pid = int(profiler.run(
        f"setsid java {flags} -Xshare:auto -XX:+UseSerialGC -cp {classes}"
        " -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
        " -XX:CompileCommand=dontinline,Frames*::*"
        f" Frames {rounds} > java.out 2>&1 < /dev/null & echo $!;"
        " until grep -q ready java.out; do sleep 1; kill -0 $!; done",
        timeout=900))
    try:
        before = profiler.counters(parts=True)
        profiler.run("perf record -g -F 499 -B -N --no-bpf-event -o perf.data"
                     f" -p {pid} sleep 3 > /dev/null")
        counted = profiler.counters(parts=True) - before
    finally:
        profiler.run(f"kill {pid}; while kill -0 {pid}; do sleep 1; done")
    perf_map = [(range(int(start, 16), int(start, 16) + int(size, 16)), name)
                for start, size, name in re.findall(
                    r"(\w+) (\w+) (.*)",
                    profiler.guest.get(f"/tmp/perf-{pid}.map").decode())]

    in_java = [(sample, names) for sample in profiler.fetch().samples
               if (names := java_names(perf_map, sample))]
    whole = [names for sample, names in in_java if profiler.is_complete(sample)]
    print(f"{len(whole)} of {len(in_java)} are whole: {dict(counted)}")
    assert len(whole) >= 0.98 * len(in_java) > 50
    assert counted["code"] >= 4 * len(whole)
    assert len(JAVA_FRAMES) in map(len, whole)
    for names in whole:
        # The leaf may be a stub between two methods.
        assert len(names) <= len(JAVA_FRAMES) and all(
            name in (wanted, "Interpreter") for name, wanted
            in zip(reversed(names[1:]), reversed(JAVA_FRAMES))), names
