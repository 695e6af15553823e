# SPDX-License-Identifier: GPL-2.0
"""Whole stacks through real runtimes and codecs, which have no CFI."""
import re
from pathlib import Path

import pytest

from harness.cache import CACHE, run
from harness.conda import from_conda_forge
from runtimes import WORKLOADS, built, java_classes, need
from sampling import expect, profile, stacks_in

pytestmark = pytest.mark.enough_on("6.12")
slow = pytest.mark.slow

GO_CALLS_C = ("spin work _cgo_[0-9a-f]+_Cfunc_work runtime.asmcgocall.abi0"
              " runtime.cgocall main._Cfunc_work.abi0 main.inner main.outer"
              " main.main runtime.main runtime.goexit.abi0")
JAVA_FRAMES = ["spin", "inner", "middle", "outer", "main"]


@pytest.fixture(scope="module", autouse=True)
def deep_stacks(guest):
    """Python's imports, and javac, go deeper than the default."""
    with guest.setting("/proc/sys/kernel/perf_event_max_stack", "512"):
        yield


def expect_whole(profiler, samples, counted):
    complete, total, cuts = profiler.judge(samples)
    print(f"{complete} of {total} are whole: {dict(counted)}")
    assert complete >= 0.98 * total > 50, cuts
    assert counted["code"] > total / 10


@pytest.mark.parametrize("newer", [False, pytest.param(True, marks=slow)],
                         ids=["debian", "newer"])
def test_go_calls_c(profiler, newer):
    program = "./cgo"
    if newer:
        go = from_conda_forge("go-nocgo=1.26") / "bin/go"
        program = built("go-newer", "cgo.go", lambda out: [
            "env", "CC=gcc", "CGO_ENABLED=1", f"GOCACHE={CACHE}/programs/go",
            go, "build", "-o", out / "newer"]) / "newer"
    stacks, counted = stacks_in(profiler, f"{program} 50", "spin")
    expect(stacks, lambda stack: re.fullmatch(GO_CALLS_C, stack))
    assert counted["code"] >= 6 * len(stacks)
    assert counted["complete"] >= 0.98 * len(stacks)


@slow
def test_python_with_perf_trampolines(profiler):
    python = from_conda_forge("python=3.12") / "bin/python3"
    samples, counted = profile(
        profiler, f"{python} -X perf {WORKLOADS}/documents.py 20")
    expect_whole(profiler, samples, counted)
    assert sum("anon" in profiler.names(sample).split()
               for sample in samples) > len(samples) / 2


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
    expect_whole(profiler, samples, counted)


@slow
@pytest.mark.parametrize("name, library", [("patterns", "pcre2-8"),
                                           ("matrices", "dnnl")])
def test_library_that_generates_code(profiler, name, library):
    if not Path(f"/usr/lib/x86_64-linux-gnu/lib{library}.so").exists():
        pytest.skip(f"lib{library} is in scripts/packages/runtimes.txt")
    out = built(name, f"{name}.c", lambda out: ["cc", "-O2", "-o", out / name],
                f"-l{library}")
    expect_whole(profiler, *profile(
        profiler, f"env OMP_NUM_THREADS=1 {out / name}"))


@slow
@pytest.mark.parametrize("command", [
    *(f"php -d opcache.enable_cli=1 -d opcache.jit_buffer_size=16M"
      f" -d opcache.jit={kind} {WORKLOADS}/words.php 100"
      for kind in ("tracing", "function")),
    f"luajit {WORKLOADS}/words.lua 100",
], ids=["php-tracing", "php-function", "luajit"])
def test_jit_in_its_interpreters_frame(profiler, command):
    need(command.split()[0])
    before = profiler.guest.status()["methods"]["borrowed_frame"]
    expect_whole(profiler, *profile(profiler, command))
    assert profiler.guest.status()["methods"]["borrowed_frame"] > before


@slow
def test_mono(profiler):
    need("mcs", "mono")
    out = built("mono", "Words.cs", lambda out: ["mcs", f"-out:{out}/w.exe"])
    expect_whole(profiler, *profile(profiler, f"mono {out}/w.exe 100"))


@slow
def test_erlang_process(profiler):
    """Its stack begins at an address that the runtime has planted."""
    need("erl")
    _, counted = profile(
        profiler, "env HOME=/tmp erl +S 1 +sbwt none -noshell -eval"
        " '[hd(lists:sort(lists:seq(20000, 1, -1)))"
        " || _ <- lists:seq(1, 2000)], halt().'")
    cut = sum(counted[end] for end in ("no_cfi", "no_table", "bad_pc"))
    print(f"{counted['complete']} are whole and {cut} cut: {dict(counted)}")
    assert counted["code"] > counted["complete"] > 9 * cut


@slow
def test_first_run_of_a_large_program(profiler):
    """cc1 is copied, so that it has no table yet."""
    profiler.run("cp $(cc -print-prog-name=cc1) compiler; sleep 0.1")
    before = profiler.counters()
    profiler.record("./compiler -quiet -O2 -imultiarch x86_64-linux-gnu"
                    f" -o /dev/null {WORKLOADS}/../tools/record.c", "clock")
    counted = profiler.counters() - before
    cut = sum(counted[end] for end in ("no_cfi", "no_table", "bad_pc"))
    print(f"{counted['complete']} are whole and {cut} cut: {dict(counted)}")
    assert counted["complete"] >= 49 * cut
    assert counted["dwarf"] > counted["fallback"] > 0


@slow
def test_dav1d(profiler, tmp_path):
    need("dav1d", "aomenc")
    run("aomenc", "--rt", "--cpu-used=8", "--limit=30", "--width=176",
        "--height=144", "--end-usage=q", "--cq-level=60", "--ivf",
        "-o", tmp_path / "film.ivf", "/usr/bin/python3")
    film = profiler.guest.put(tmp_path / "film.ivf")
    expect_whole(profiler, *profile(
        profiler, f"dav1d --quiet --threads 1 --muxer null -i {film}"))


@slow
@pytest.mark.needs("UNIX")
def test_javac(profiler):
    """A real program's start: the interpreter, adapters and new methods."""
    need("javac")
    source = WORKLOADS / "Frames.java"
    expect_whole(profiler, *profile(
        profiler, f"javac -J-XX:+UseSerialGC -d . {source}"))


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
@pytest.mark.parametrize("jdk, flags", [
    ("", ""), ("", "-Xint"), ("", "-XX:TieredStopAtLevel=1"),
    ("", "-XX:+PreserveFramePointer"), ("openjdk=25", "")],
    ids=["default", "interpreted", "c1", "control", "newer"])
def test_java(profiler, jdk, flags):
    """Only inlining is off, so that each method has a frame to be checked."""
    need("javac")
    classes = profiler.guest.put(java_classes("Frames.java"))
    java = from_conda_forge(jdk) / "bin/java" if jdk else "java"
    rounds = 1 if flags == "-Xint" else 150000
    pid = int(profiler.run(
        f"setsid {java} {flags} -Xshare:auto -XX:+UseSerialGC -cp {classes}"
        " -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
        " -XX:CompileCommand=dontinline,Frames*::*"
        # perf gives up if a thread ends while it attaches.
        " -XX:-UseDynamicNumberOfCompilerThreads"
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
