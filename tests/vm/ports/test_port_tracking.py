# SPDX-License-Identifier: GPL-2.0
"""Tracking is on only while something collects callchains."""
from callchains import WORK


def is_tracking(guest):
    return b"tracking 1\n" in guest.get("/dev/dwunwind")


def test_failed_open(profiler):
    guest = profiler.guest
    profiler.install("port")
    assert not is_tracking(guest)
    guest.execute([f"{WORK}/port", "overflows"])
    assert not is_tracking(guest)

    profiler.record("./port plain")
    assert profiler.counters()["dwarf"]
    for _ in range(100):
        guest.execute([f"{WORK}/port", "overflows"])
        if not is_tracking(guest):
            return
    raise AssertionError("tracking has outlived the profiler")
