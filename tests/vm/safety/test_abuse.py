# SPDX-License-Identifier: GPL-2.0
"""A user's files and processes cost nobody else anything."""
import pytest

from callchains import SPOT, WORK
from checks import PARAMETERS, as_user, assert_healthy, program
from userprograms import STATIC_MAIN

# Runs until it is killed, and meanwhile keeps tables up to date.
WATCH = f"./record -a -e {SPOT} -o /dev/null sleep 3600"


@pytest.fixture
def budget(guest):
    def set_budget(kib):
        guest.run(f"echo {kib} > {PARAMETERS}/user_budget_kb")

    yield set_budget
    guest.run("pkill -U 1000; pkill -x sleep", check=False)
    set_budget(65536)


def start_watch(profiler):
    profiler.run(f"{WATCH} >/dev/null 2>&1 & until grep -q 'tracking 1'"
                 " /dev/dwunwind; do sleep 0.2; done")


@pytest.mark.parametrize("count", [
    pytest.param(500, marks=pytest.mark.short),
    pytest.param(2000, marks=pytest.mark.slow)])
def test_damaged_binaries(profiler, budget, tmp_path, count):
    guest = profiler.guest
    damage = program(guest, "damage", tmp_path)
    library = profiler.programs.symbols("libone.so")
    first, last = (library.sections[name]
                   for name in (".eh_frame_hdr", ".eh_frame"))

    # The damaged files alone want more than this.
    budget(200)
    start_watch(profiler)
    before = profiler.counters()
    profiler.run(
        "mkdir -p -m 777 damaged; cd damaged; rm -f out;"
        f" {as_user(1000)} {damage} {WORK}/libone.so"
        f" {library.offset('lib_outer')} {first.offset}"
        f" {last.offset + last.size - first.offset} {count} > out 2>&1 &"
        " until [ -s out ]; do sleep 0.5; done; grep ready out", timeout=1200)

    status = guest.status()
    ends = profiler.counters() - before
    faults = {t["error"] for t in status["tables"] if "damaged" in t["name"]}
    assert sum(ends[end] for end in status["walks"]["user"]) >= count
    assert len(faults) > 5
    assert 0 < status["memory"]["used"] <= status["memory"]["budget"]

    # The first user keeps the files mapped, and so must give way.
    budget(400)
    assert_healthy(profiler, as_user(1001))
    assert guest.status()["memory"]["used"] <= 400 << 10


def test_refusal_is_not_held_against_others(profiler, budget):
    """A user who is over their share runs a program just before another."""
    profiler.install("static")
    budget(1024)
    profiler.run("mkfifo -m 666 never; cp static static+shared;"
                 " for i in $(seq 40); do cp static static+$i; done; sleep 1")
    before = profiler.counters()
    samples = profiler.record_script(f"""
        {as_user(1000)} sh -c 'for i in $(seq 40); do
            : $($PWD/static+$i waits never 2>&- &); done
            $PWD/static+shared plain; $PWD/static+shared plain'
        {as_user(1001)} $PWD/static+shared plain""")
    whole = f"spot inner plain {STATIC_MAIN}"
    cold, *others = profiler.stacks(samples)
    assert others == [whole] * 2
    # The first user's frames had to be found from the code, which is more
    # than one sample has the time for.
    assert whole.startswith(cold)
    counted = profiler.counters() - before
    assert (counted["fallback"], counted["dwarf"]) == (cold.count(" ") + 6, 6)


def test_file_changes_while_it_is_read(profiler, budget):
    profiler.install("libhuge.so", "stacks")
    start_watch(profiler)
    # A file that was whole when it was mapped ends before its CFI is read.
    raced = "^table .* unreadable .*/shifting$"
    profiler.run(
        "cp libhuge.so shifting; rm -f stop;"
        " while [ ! -e stop ]; do truncate -s 300000 shifting;"
        "  cat libhuge.so > shifting; done &"
        " for i in $(seq 200); do"
        "  LD_PRELOAD=$PWD/shifting ./stacks plain 2>/dev/null || true;"
        f"  [ $i -lt 6 ] || ! grep '{raced}' /dev/dwunwind > raced || break;"
        " done; touch stop; wait $!; test -s raced")
    assert_healthy(profiler)
