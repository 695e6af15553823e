# SPDX-License-Identifier: GPL-2.0
"""dwunwind stack of a JVM, whose code has no CFI and no frame pointers."""
import pytest

from harness.cache import run
from harness.foreign import debian_root
from waiting import HERE, frames, stack_of

HOME = "usr/lib/jvm/java-17-openjdk-{}/bin/java"


def java(kernel):
    if kernel.arch == "x86_64":
        return "/" + HOME.format("amd64")
    root = debian_root("bookworm", "arm64", "openjdk-17-jre-headless")
    return f"/host{root}/" + HOME.format("arm64")


def generated(stack):
    return [frame for frame in frames(stack)
            if frame["object"] == "[anonymous]"]


@pytest.mark.slow
def test_every_thread_is_whole(waiters, tmp_path):
    run("javac", "-d", tmp_path / "classes", HERE / "Waits.java")
    classes = waiters.guest.put(tmp_path / "classes")
    # Without -Xbatch the thread may come to wait before its code is compiled.
    pid = waiters.spawn(
        f"{java(waiters.guest.kernel)} -Xbatch -cp {classes} Waits")
    process = waiters.stacks(pid)[pid]
    for stack in process["stacks"]:
        # Its periodic tasks may happen to be on a CPU.
        assert stack["end"] in ("complete", "running"), stack
        assert not stack["frames"] or (
            frames(stack)[-1]["object"].endswith(("/libc.so.6", "/java")))

    # The launcher's thread has the same name, and no Java frames.
    main, = (generated(stack) for stack in process["stacks"]
             if stack["threads"][0]["name"] == "java" and generated(stack))
    # Thread.sleep(), wander() 21 times, main() and the stub that called it
    assert len(main) == 24
    compiled = generated(stack_of(process, "compiled"))
    # C2 may inline a recursive call once. The interpreter has other addresses.
    recursion = compiled[len(compiled) // 2]["address"]
    assert sum(frame["address"] == recursion for frame in compiled) >= 19
    assert recursion not in {frame["address"] for frame in main}
    assert all(frame["fallback"] for frame in main[1:] + compiled[1:])
