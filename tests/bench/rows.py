# SPDX-License-Identifier: GPL-2.0
"""What the programs NAME-rows share: their output, and their clocks."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "vm/user")]
import harness  # noqa: E402

READELF = ("readelf", "--debug-dump=frames-interp",
           "--debug-dump=no-follow-links")

Job = TypeVar("Job", bound=Callable[..., None])


def row(work: str, peer: str, unit: str, ours: float, theirs: float | None,
        goal: str = "", met: bool | None = None, note: str = "") -> None:
    print(json.dumps({
        "work": work, "peer": peer, "unit": unit, "ours": ours,
        "theirs": theirs, "ratio": theirs and ours and theirs / ours,
        "goal": goal, "met": met, "note": note}), flush=True)


def race(work: str, peer: str, unit: str, ours: float, theirs: float,
         times: int, note: str = "") -> None:
    """The goal is to take `times` times less than the peer."""
    row(work, peer, unit, ours, theirs,
        f"{times} times less" if times > 1 else "no more",
        theirs >= times * ours, note)


def capped(work: str, peer: str, ours: float, theirs: float, times: float,
           note: str = "", unit: str = "instructions") -> None:
    row(work, peer, unit, ours, theirs, f"at most {times:.3g} times",
        ours <= times * theirs,
        f"{ours / theirs:.3f} times" + (note and f"; {note}"))


def require(condition: object, complaint: str) -> None:
    if not condition:
        sys.exit(f"{sys.argv[0]}: {complaint}")


def chosen(*jobs: Job) -> list[Job]:
    """The jobs that the command line names, or else all."""
    by_name = {job.__name__: job for job in jobs}
    parser = argparse.ArgumentParser(
        description=sys.modules["__main__"].__doc__)
    parser.add_argument("--only", action="append", choices=list(by_name))
    return [by_name[name] for name in parser.parse_args().only or by_name]


def on_host(*argv: str | Path, stdin: Path = Path(os.devnull),
            stdout: Path = Path(os.devnull)) -> tuple[float, float]:
    """A program's CPU time in ms, and its peak memory in MB."""
    with stdin.open("rb") as source, stdout.open("wb") as sink:
        child = subprocess.Popen(argv, stdin=source, stdout=sink,
                                 stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    require(not child.returncode, f"{' '.join(map(str, argv))} failed")
    return ((usage.ru_utime + usage.ru_stime) * 1e3,
            usage.ru_maxrss * 1024 / 1e6)


def in_guest(guest: harness.Guest, script: str) -> float:
    """The millions of instructions that it runs. Its output goes to "out"."""
    guest.write("/tmp/timed", "set -e; TIMEFORMAT='%3U %3S'; "
                f"time {{ {script}; }} >out 2>errors".encode())
    return 1e3 * sum(map(float, guest.run("bash timed", timeout=3600)
                         .stderr.split()))
