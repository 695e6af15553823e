# SPDX-License-Identifier: GPL-2.0
"""`dwunwind stack` of a Python program."""

import json
from pathlib import Path

import pytest

from harness.conda import from_conda_forge
from harness.pythons import VERSIONS, misplaced, python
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


@pytest.mark.cross_section
def test_threads_that_differ_only_in_python(waiters):
    pid = start(waiters, "/usr/bin/python3")
    stacks = waiters.stacks(pid)[pid]["stacks"]
    where = {}
    for stack in stacks:
        name, path, line = python_frames(stack)[0]
        where[name] = len(stack["threads"]), SOURCE[line - 1].strip()
        assert path == SCRIPT and stack["end"] == "complete"
        assert not misplaced([
            (frame["function"], frame["file"]) if frame["language"]
            else frame["function"] or "?" for frame in frames(stack)])
    assert where == {
        "transfer": (1, "ledger.acquire()"),
        "prüfen": (1, "accounts.acquire()"),
        "idle": (2, "never.acquire()"),
        "<lambda>": (1, "sorted([0], key=lambda _: never.acquire())")}
    assert f"\n    [Python] Bank.prüfen at {SCRIPT}:20\n" in waiters.run(
        f"dwunwind stack {pid}")


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_same_as_py_spy(waiters, version):
    py_spy = from_conda_forge("py-spy") / "bin/py-spy"
    pid = start(waiters, python(version))
    theirs = [[(frame["name"], frame["filename"], frame["line"])
               for frame in thread["frames"]] for thread in json.loads(
                   waiters.run(f"{py_spy} dump --json --pid {pid}"))]
    ours = [python_frames(stack) for stack in waiters.stacks(pid)[pid]["stacks"]
            for _ in stack["threads"]]
    assert sorted(ours) == sorted(theirs) and len(ours) == 5


@pytest.mark.slow
def test_unknown_version_says_so_once(waiters):
    pid = start(waiters, python("3.8"))
    text = waiters.run(f"dwunwind stack {pid}")
    assert text.count("this version of Python is not supported") == 1
    assert "_PyEval_EvalFrameDefault" in text and "[Python]" not in text
