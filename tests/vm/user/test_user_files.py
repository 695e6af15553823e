# SPDX-License-Identifier: GPL-2.0
"""Tables follow mappings and files, and cost the machine nothing lasting."""
import json

import pytest

from callchains import SPOT, UNTIL_UNTRACKED, WORK, await_table
from perfdata import parse_maps
from userprograms import MAIN, STATIC_MAIN

BUDGET = "/sys/module/dwunwind/parameters/user_budget_kb"
PLAIN = f"spot inner plain {MAIN}"
LIB = "spot lib_inner lib_outer"
STATIC = f"{LIB} library {STATIC_MAIN}"
SAVE_STATUS = "dwunwind status --json >"

# Shell scripts, run while recording, and the stack at each spot().
SCRIPTS = {
    "fork": ("./stacks forks", [f"spot inner forks {MAIN}"]),
    "threaded-fork": ("./server spawns 100 sampled",
                      [f"spot inner spawns {MAIN}"] * 10),
    "exec": ("./static execs ./stacks plain", [PLAIN]),
    "dlclose": ("cp libone.so libone.so+copy;"
                " ./stacks reloads ./libtwo.so $PWD/libone.so+copy ./libtwo.so",
                [f"{LIB} reloads {MAIN}"] * 3),
    "mprotect": ("./stacks protects ./libtwo.so {offset}",
                 [f"{LIB} protects {MAIN}"] * 2),
    "mremap": ("./stacks remaps ./libtwo.so {offset} ./libone.so",
               [f"{LIB} remaps {MAIN}"]),
    "deleted": ("cp ./stacks stacks+gone; exec 3< stacks+gone;"
                " rm stacks+gone; /proc/self/fd/3 plain", [PLAIN]),
    "rewritten": ("cp -p ./static static+a; $PWD/static+a library;"
                  " cat ./static-two > static+a; touch -r static static+a;"
                  " $PWD/static+a library", [STATIC] * 4),
    "inode-reused": ("for from in ./static ./static-two; do cp $from static+b;"
                     " $PWD/static+b library; rm static+b; done",
                     [STATIC] * 4),
    "umount": ("mkdir -p mnt; mount -t tmpfs none mnt; cp ./static mnt;"
               " mnt/static library; umount mnt", [STATIC] * 2),
    "overlayfs": (
        "modprobe overlay; mkdir -p layers root; mount -t tmpfs none layers;"
        " (cd layers; mkdir lower upper work); cp ./static layers/lower;"
        " mount -t overlay -o lowerdir=layers/lower,upperdir=layers/upper,"
        "workdir=layers/work none root; root/static library;"
        " cat ./static-two > root/static; root/static library;"
        " umount root layers", [STATIC] * 4),
    "mount-namespace": (
        "./static library; unshare -m sh -ec"
        " 'mount --bind ./static-two static; ./static library'", [STATIC] * 4),
    "other-user": (
        "install -m 711 ./static static+c; setpriv --reuid 1000 --regid 1000"
        " --clear-groups $PWD/static+c library", [STATIC] * 2),
    "fuse": ("modprobe fuse; mkdir -p fuse; ./fusefs fuse ./static-pie;"
             " fuse/static-pie library; umount fuse", [STATIC] * 2),
    "fuse-library": ("modprobe fuse; mkdir -p fuse; ./fusefs fuse ./libtwo.so;"
                     " ./stacks loads fuse/libtwo.so; umount fuse",
                     [f"{LIB} loads {MAIN}"]),
}


def saved_status(profiler, name):
    return json.loads(profiler.guest.get(f"{WORK}/{name}"))


def table(status, name):
    found, = (t for t in status["tables"] if t["name"].endswith(name))
    return found


def start_waiter(profiler, program):
    """Start a process that calls spot() once "gate" is opened."""
    pid = int(profiler.run(
        f"rm -f gate; mkfifo gate; echo $({program} waits gate 2>/dev/null"
        " & echo $!)"))
    return pid, parse_maps(profiler.run(f"cat /proc/{pid}/maps"))


def sample_waiter(profiler, pid, space, first=":"):
    profiler.run(f"./record -a -e {SPOT} -o perf.data sh -c '{first}; : > gate;"
                 f" while [ -e /proc/{pid}/exe ]; do sleep 0.1; done'")
    return profiler.stacks(profiler.fetch({pid: space}).samples)


@pytest.mark.cross_section("fork", "exec", "dlclose", "mremap",
                           "rewritten", "overlayfs")
@pytest.mark.parametrize("name", SCRIPTS)
def test_tables_follow(profiler, name):
    script, expected = SCRIPTS[name]
    offset = profiler.programs.symbols("libtwo.so").offset("lib_outer")
    before = profiler.counters()
    samples = profiler.record_script(script.format(offset=offset))
    assert profiler.stacks(samples) == expected
    assert set(profiler.counters() - before) == {"dwarf", "complete"}


@pytest.mark.cross_section("true")
@pytest.mark.parametrize("meanwhile", [
    "true",
    "rm stacks+old",
    "cp ./static new; mv new stacks+old",
    "rmmod dwunwind",
], ids=["untouched", "deleted", "replaced", "before-insmod"])
def test_process_older_than_profiler(profiler, meanwhile):
    profiler.run("rm -f stacks+old; cp ./stacks stacks+old")
    pid, space = start_waiter(profiler, f"{WORK}/stacks+old")
    profiler.run(meanwhile)
    if meanwhile.startswith("rmmod"):
        profiler.guest.load()
    before = profiler.counters()
    assert sample_waiter(profiler, pid, space) == [f"spot inner waits {MAIN}"]
    assert profiler.counters() - before == {"dwarf": 6, "complete": 1}


def test_many_mappings(profiler):
    """The C library is above the crowd, and so is the last to be listed."""
    profiler.run(UNTIL_UNTRACKED)
    profiler.run("cp ./stacks stacks+crowd")
    pid, space = start_waiter(profiler, f"{WORK}/stacks+crowd crowds 20000")
    # A slow kernel needs longer for so many than a profiler waits.
    listed = "until grep -q stacks+crowd /dev/dwunwind; do sleep 0.1; done"
    assert sample_waiter(profiler, pid, space, listed) == [
        f"spot inner waits crowds {MAIN}"]


def test_profiler_older_than_module(profiler):
    """Only its first sample tells the module that it is there."""
    profiler.run("rmmod dwunwind")
    samples = profiler.record_script(f"""
        insmod {profiler.guest.module}; ./stacks plain
        until dwunwind status --json | grep -q 'tracking": *true'; do :; done
        ./stacks plain""")
    assert profiler.stacks(samples)[1:] == [PLAIN]


@pytest.mark.cross_section
def test_older_profiler_ends_before_a_newer_one(profiler):
    """The newer one takes no sample, so only its event keeps tracking on."""
    profiler.run(f"""
        rmmod dwunwind; rm -f gate ready; mkfifo gate ready
        ./record -e {SPOT} -o /dev/null ./stacks waits gate > ready &
        : < ready; rm ready; insmod {profiler.guest.module}
        ./record -e {SPOT} -o /dev/null sh -c ': > gate
            while [ -e /proc/'$!'/exe ]; do sleep 0.1; done
            sleep 3; {SAVE_STATUS} status'
        {UNTIL_UNTRACKED}""")
    assert saved_status(profiler, "status")["tracking"]


@pytest.mark.slow
@pytest.mark.enough_on("6.12-rt")
def test_profiler_starts_while_tracking_ends(profiler):
    """On PREEMPT_RT, to remove all hooks takes longer than a profiler waits."""
    profiler.record("./stacks plain")
    profiler.run(f"""
        cp ./static static+late; {UNTIL_UNTRACKED}
        ./record -e {SPOT} -o perf.data sh -c '
            $PWD/static+late library; {SAVE_STATUS} status'""")
    assert profiler.stacks(profiler.fetch().samples) == [STATIC] * 2
    assert table(saved_status(profiler, "status"), "static+late")["bytes"]


@pytest.mark.parametrize("tracked", [True, False], ids=["during", "between"])
def test_tmpfs_file_rewritten_through_a_mapping(profiler, tracked):
    """That changes neither of its times."""
    library = f"{WORK}/libone.so+shared{tracked}"
    load = f"./stacks loads {library}"
    rewrite = f"./server rewrites {library} ./libtwo.so"
    profiler.run(f"cp ./libone.so {library}; sleep 0.1")
    before = profiler.counters()
    if tracked:
        samples = profiler.record_script(f"{load}; {rewrite}; {load}")
    else:
        samples = profiler.record(load)
        profiler.run(f"{UNTIL_UNTRACKED}; {rewrite}")
        samples += profiler.record(load)
    assert profiler.stacks(samples) == [f"{LIB} loads {MAIN}"] * 2
    assert set(profiler.counters() - before) == {"dwarf", "complete"}


def test_one_table_for_each_file(profiler):
    profiler.record_script("ln -f ./stacks stacks+link; ./stacks plain;"
                           f" $PWD/stacks+link plain; {SAVE_STATUS} status")
    status = saved_status(profiler, "status")
    assert status["tracking"]
    assert table(status, "libc.so.6")["rows"] > 10000
    assert not any(t["name"].endswith("stacks+link") for t in status["tables"])


def test_budget_evicts_unused_tables(profiler):
    """Together the copies need several times the budget."""
    copies = 20
    profiler.record_script(f"./static library; {SAVE_STATUS} status")
    size = table(saved_status(profiler, "status"), "static")["bytes"]
    default = profiler.run(f"cat {BUDGET}").strip()
    try:
        # Room for the shell and its libraries, and for a few copies.
        samples = profiler.record_script(f"""
            echo 2 > /proc/sys/vm/drop_caches
            used=$(dwunwind status --json | tr -d ' \\n' |
                   sed 's/.*"used":\\([0-9]*\\).*/\\1/')
            echo $(((used + 4 * {size}) / 1024)) > {BUDGET}
            for i in $(seq {copies}); do
                cp static static+$i; $PWD/static+$i library
            done
            {SAVE_STATUS} status""")
    finally:
        profiler.run(f"echo {default} > {BUDGET}; rm -f static+*")
    assert profiler.stacks(samples) == [STATIC] * 2 * copies
    status = saved_status(profiler, "status")
    assert 0 < status["memory"]["used"] <= status["memory"]["budget"]
    kept = [t["name"] for t in status["tables"] if "static+" in t["name"]]
    assert len(kept) < copies


def test_table_larger_than_budget(profiler):
    def fallback_frames(error):
        """In a sample that is taken once the compile has ended."""
        samples = profiler.record_script(
            f"({await_table('libhuge.so', error)}; {SAVE_STATUS} status; echo)"
            " | ./bystander lingers ./libhuge.so")
        assert profiler.stacks(samples) == [f"{LIB} lingers {MAIN}"] * 2
        return (profiler.counters()["fallback"] -
                saved_status(profiler, "status")["frames"]["user"]["fallback"])

    with profiler.guest.setting(BUDGET, "2048"):
        assert fallback_frames("over-budget") == 2
    status = saved_status(profiler, "status")
    assert status["memory"]["used"] <= status["memory"]["budget"]
    assert "budget" in table(status, "libhuge.so")["error"]
    # The refusal lasts no longer than its cause.
    assert fallback_frames("ok") == 0


@pytest.mark.cross_section
def test_shrinker_frees_only_unused_tables(profiler):
    samples = profiler.record_script(f"""
        cp ./static static+idle; $PWD/static+idle library
        rm -f gate; mkfifo gate; mkfifo ready
        ./stacks waits gate > ready &
        cat ready; rm ready
        {SAVE_STATUS} before
        echo 2 > /proc/sys/vm/drop_caches
        {SAVE_STATUS} after
        : > gate; wait""")
    before, after = (saved_status(profiler, n) for n in ("before", "after"))
    assert table(before, "static+idle")["bytes"]
    assert not any("static+idle" in t["name"] for t in after["tables"])
    assert after["memory"]["used"] < before["memory"]["used"]
    assert profiler.stacks(samples)[-1] == f"spot inner waits {MAIN}"


def test_status_says_where_stacks_are_cut(profiler):
    samples = profiler.record_script(
        "cp ./stacks stacks+cut; for case in no_cfi no_cfi no_cfi"
        " wrong_cfi_endless; do $PWD/stacks+cut $case; done;"
        f" {SAVE_STATUS} status; dwunwind status > text")
    cuts = [cut for cut in saved_status(profiler, "status")["cuts"]
            if cut["file"].endswith("stacks+cut")]
    program = profiler.programs.symbols("stacks")
    assert len(samples) == 4
    assert [(program.function(cut["offset"]), cut["reason"], cut["count"])
            for cut in cuts] == [("no_cfi", "no_cfi", 3),
                                 ("wrong_cfi_endless", "bad_rule", 1)]
    assert "stacks+cut" in profiler.run("cat text")


@pytest.mark.parametrize("library, lost", [
    ("libopcode.so", 1),
    ("libgarbage.so", 2),
])
def test_malformed_file_costs_only_its_frames(profiler, library, lost):
    """Those frames are found from their code instead."""
    before = profiler.counters()
    samples = profiler.record_script(
        f"./stacks loads ./{library} ./libtwo.so; {SAVE_STATUS} status")
    assert profiler.stacks(samples) == [f"{LIB} loads {MAIN}"] * 2
    assert (profiler.counters() - before)["fallback"] == lost
    entry = table(saved_status(profiler, "status"), library)
    assert entry["error"]


def test_odd_fdes_are_reported(profiler):
    profiler.record_script(f"./odd-fdes plain; {SAVE_STATUS} status")
    entry = table(saved_status(profiler, "status"), "odd-fdes")
    assert entry["rows"] and entry["dropped"] and "overlap" in entry["error"]


@pytest.mark.parametrize("profiler_first", [True, False],
                         ids=["mapped-while-profiling", "mapped-before"])
def test_stalled_fuse(profiler, profiler_first):
    """Had anything to wait for the server, the guest would time out."""
    server = profiler.run("modprobe fuse; mkdir -p fuse;"
                          " ./fusefs fuse ./libtwo.so stalls").strip()
    hold = "./stacks holds fuse/library >ready 2>&- & echo $! >holder"
    profiler.run("rm -f ready; mkfifo ready")
    try:
        if profiler_first:
            # The holder itself waits for its file.
            first = f"{hold}; : < ready; until [ -s stalls ]; do :; done"
        else:
            first = ""
            profiler.run(f"{hold}; cat ready")
        samples = profiler.record_script(f"""
            {first}
            cp ./static static+fresh; $PWD/static+fresh library
            rmmod dwunwind""")
        assert profiler.stacks(samples) == [STATIC] * 2
    finally:
        profiler.run(f"kill {server} $(cat holder); umount -l fuse;"
                     " rm ready static+fresh")
    profiler.guest.load()


@pytest.fixture
def disk(profiler):
    """A file system in "disk", on the device-mapper's device of that name."""
    profiler.run("""
        modprobe dm_mod; mkdir -p disk; export DM_DISABLE_UDEV=1
        dmsetup create disk --table '0 65536 linear /dev/vda 0'
        mkfs.ext4 -q /dev/mapper/disk
        mount -o noatime /dev/mapper/disk disk""")
    yield
    profiler.run("""
        export DM_DISABLE_UDEV=1; dmsetup resume disk; pkill -x stacks || true
        until umount disk; do sleep 0.2; done; dmsetup remove disk""")


@pytest.mark.needs("BLK_DEV_DM")
def test_stalled_disk(profiler, disk):
    """Ten idle processes map files from it.

    Of the others, one is older than the profile, and one maps such a file too.
    """
    profiler.run(f"""
        {UNTIL_UNTRACKED}; tee $(seq -f disk/%g 11) < ./libtwo.so > /dev/null
        sync; echo 1 > /proc/sys/vm/drop_caches
        for i in $(seq 10); do : $(./stacks holds disk/$i 2>&- &); done
        DM_DISABLE_UDEV=1 dmsetup suspend --nolockfs disk
        cp stacks stacks+later""")
    pid, space = start_waiter(profiler, f"{WORK}/stacks+later")
    before = profiler.counters()
    profiler.run(f"""
        timeout -s KILL 14 ./record -a -e {SPOT} -o perf.data sh -c '
            until grep -q stacks+later /dev/dwunwind; do sleep 0.1; done
            : > gate; while [ -e /proc/{pid}/exe ]; do sleep 0.1; done
            : $(./stacks holds disk/11 2>&- &); ./stacks plain'
        {UNTIL_UNTRACKED}""")
    assert profiler.stacks(profiler.fetch({pid: space}).samples) == [
        f"spot inner waits {MAIN}", PLAIN]
    assert set(profiler.counters() - before) == {"dwarf", "complete"}
    assert "unreadable" in table(profiler.guest.status(), "disk/1")["error"]
