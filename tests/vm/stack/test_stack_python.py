# SPDX-License-Identifier: GPL-2.0
"""`dwunwind stack` of a Python program."""

import json
from pathlib import Path

import pytest

from harness.conda import from_conda_forge
from harness.pythons import (DEBIAN, ON_ONE_KERNEL, SCENES, VERSIONS, judge,
                             known_stacks, misplaced, python)
from waiting import frames

DEADLOCK = Path(__file__).resolve().parent / "deadlock.py"
SOURCE = DEADLOCK.read_text().splitlines()
SCRIPT = "/tmp/stack/deadlock.py"


def start(waiters, program):
    if waiters.guest.run(f"{program} -V", check=False).returncode:
        pytest.skip(f"this guest cannot run {program}")
    waiters.guest.write(SCRIPT, DEADLOCK.read_bytes())
    pid = waiters.child_of(waiters.spawn(f"{program} -S {SCRIPT}"))
    waiters.pids.append(pid)
    waiters.settle(pid, "S")
    return pid


def python_frames(stack):
    return [(frame["function"].rpartition(".")[2], frame["file"], frame["line"])
            for frame in stack["frames"] if frame["language"] == "Python"]


def for_the_judge(stack):
    return [(frame["function"], frame["file"].replace(SCRIPT, str(SCENES)))
            if frame["language"] else frame["function"] or "?"
            for frame in frames(stack)]


@pytest.mark.cross_section
def test_threads_that_differ_only_in_python(waiters):
    pid = start(waiters, "/usr/bin/python3")
    stacks = waiters.stacks(pid)[pid]["stacks"]
    where = {}
    for stack in stacks:
        name, path, line = python_frames(stack)[0]
        # On arm64, Linux 6.1 has a second way in for threads that use SVE.
        others, _ = where.get(name, (0, None))
        where[name] = others + len(stack["threads"]), SOURCE[line - 1].strip()
        assert path == SCRIPT and stack["end"] == "complete"
        assert not misplaced(for_the_judge(stack))
    assert len({str(stack["frames"]) for stack in stacks}) == len(stacks)
    assert where == {
        "transfer": (1, "ledger.acquire()"),
        "prüfen": (1, "accounts.acquire()"),
        "idle": (2, "never.acquire()"),
        "<lambda>": (1, "sorted([0], key=lambda _: never.acquire())")}
    assert f"\n    [Python] Bank.prüfen at {SCRIPT}:20\n" in waiters.run(
        f"dwunwind stack {pid}")


@pytest.mark.parametrize("version", [
    pytest.param(version, marks=[] if version == DEBIAN else ON_ONE_KERNEL)
    for version in VERSIONS])
def test_a_running_thread_is_seen_at_one_moment(waiters, version):
    program, scenes = python(version), ["calls", "callback", "generators"]
    if waiters.guest.kernel.arch != "x86_64":
        pytest.skip("the oracle runs on the host")
    waiters.guest.write(SCRIPT, SCENES.read_bytes())
    pid = int(waiters.run(f"{program} -S {SCRIPT} play 0 {' '.join(scenes)}"
                          " >/dev/null 2>&1 & echo $!"))
    waiters.pids.append(pid)
    waiters.settle(pid, "T")
    waiters.run(f"kill -CONT {pid}")
    stacks = [waiters.stacks(pid)[pid]["stacks"][0] for _ in range(5)]
    verdicts = judge([for_the_judge(stack) for stack in stacks],
                     known_stacks(program, scenes))
    # One look in some hundreds finds a frame half linked.
    assert verdicts["right"] >= 4, verdicts
    assert {stack["state"] for stack in stacks} == {"R"}


@pytest.mark.slow
@pytest.mark.enough_on("6.12")
@pytest.mark.parametrize("version", VERSIONS)
def test_same_as_py_spy(waiters, version):
    if waiters.guest.kernel.arch != "x86_64":
        pytest.skip("py-spy is installed only for the host's architecture")
    py_spy = from_conda_forge("py-spy") / "bin/py-spy"
    pid = start(waiters, python(version))
    theirs = [[(frame["name"], frame["filename"], frame["line"])
               for frame in thread["frames"]] for thread in json.loads(
                   waiters.run(f"{py_spy} dump --json --pid {pid}"))]
    ours = [python_frames(stack) for stack in waiters.stacks(pid)[pid]["stacks"]
            for _ in stack["threads"]]
    assert sorted(ours) == sorted(theirs) and len(ours) == 5


@pytest.mark.slow
@pytest.mark.enough_on("6.12")
def test_unknown_version_says_so_once(waiters):
    pid = start(waiters, python("3.8"))
    text = waiters.run(f"dwunwind stack {pid}")
    assert text.count("this version of Python is not supported") == 1
    assert "_PyEval_EvalFrameDefault" in text and "[Python]" not in text
