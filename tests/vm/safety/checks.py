# SPDX-License-Identifier: GPL-2.0
"""What the safety tests have in common."""
from pathlib import Path
from typing import Any

from callchains import Profiler
from harness.cache import run
from userprograms import MAIN

HERE = Path(__file__).resolve().parent
PARAMETERS = "/sys/module/dwunwind/parameters"
KMEMLEAK = "/sys/kernel/debug/kmemleak"


def as_user(uid: int) -> str:
    return f"setpriv --reuid {uid} --regid {uid} --clear-groups"


def module(guest: Any, name: str) -> str:
    """The guest's path of one of the modules in modules/."""
    return str(guest.put(guest.kernel.build_module(HERE / "modules", name)))


def program(guest: Any, name: str, directory: Path) -> str:
    """The guest's path of one of the programs here, built in `directory`."""
    run(guest.kernel.cc, "-O2", "-Wall", "-Werror", "-static", "-o",
        directory / name, HERE / f"{name}.c")
    return str(guest.put(directory / name))


def assert_healthy(profiler: Profiler, prefix: str = "") -> None:
    """An ordinary program gets its whole stack, and gets it from DWARF."""
    before = profiler.counters()
    samples = profiler.record(f"{prefix} ./stacks plain")
    assert profiler.stacks(samples) == [f"spot inner plain {MAIN}"]
    assert set(profiler.counters() - before) == {"dwarf", "complete"}


def assert_no_leak(guest: Any) -> None:
    """Remove the module, look for what it left behind, and insert it again."""
    guest.rmmod("dwunwind")
    if "DEBUG_KMEMLEAK" in guest.kernel.config:
        # An object must be 5 seconds old, and unchanged between two scans.
        leaks = guest.run(f"sleep 5; echo scan > {KMEMLEAK};"
                          f" echo scan > {KMEMLEAK}; cat {KMEMLEAK}").stdout
        assert not leaks
    guest.load()
