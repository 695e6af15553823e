# SPDX-License-Identifier: GPL-2.0
"""The parameter crash_stacks, with no profiler, and its walk in the API."""
import re

import pytest

import harness
from cgroups import GROUP, cgroup
from checks import assert_no_leak
from crashing import HERE, SWITCH, Morgue, build, parse
from elfinfo import elf
from harness import ROOT
from harness.cache import run
from userprograms import Programs

TRACING = "/sys/kernel/tracing"
WORK_EVENT = f"{TRACING}/events/workqueue/workqueue_execute_start"
CALLERS = "middle outer main libc libc _start; end of stack"
THREAD = "thread_main libc libc; end of stack"
HOGS = f"fills hogs {CALLERS}"
# To evict an inode, virtiofs makes an allocation that may not fail.  The page
# allocator complains if it is kswapd that evicts, and memory has run out.
VIRTIOFS_IN_RECLAIM = re.compile(
    r"-+\[ cut here \]-+\nWARNING: .*mm/page_alloc\.c.*\n"
    r"(?=(.*\n){0,40}? virtio_fs_send_forget\+)")
# Program and case: the signal, and a pattern for the stack.
CRASHES = {
    "dies null": ("SEGV", f"null {CALLERS}"),
    "dies-fixed null": ("SEGV", f"null {CALLERS}"),
    "dies-bare null": ("SEGV", f"null {CALLERS}"),
    "dies aborts": ("ABRT", f"libc libc libc aborts {CALLERS}"),
    "dies wild": ("SEGV", rf"\[no code\] wild {CALLERS}"),
    "dies-c++ throws": ("ABRT", r"libc libc libc( libstdc\+\+){4} throws "
                        + CALLERS),
    "dies overflows": ("SEGV", "overflows( overflows){63}; there are more "
                       "frames"),
    "dies seccomp": ("SYS", f"forbidden seccomp {CALLERS}"),
    "dies seccomp_thread": ("SYS", f"forbidden {THREAD}"),
    "dies in_thread": ("SEGV", f"null {THREAD}"),
    "dies reraises": ("SEGV", r"raises_again (libc|\[vdso\]) null reraises "
                      + CALLERS),
    "dies forks": ("SEGV", f"null forks {CALLERS}"),
}


@pytest.fixture(scope="module")
def morgue(guest):
    if guest.kernel.arch not in ("x86_64", "arm64"):
        pytest.skip("this guest has no shell")
    return Morgue(guest)


@pytest.mark.cross_section("dies aborts")
@pytest.mark.parametrize("command", CRASHES)
def test_crash(morgue, command):
    program, case = command.split()
    if "seccomp" in case and "SECCOMP_FILTER" not in morgue.guest.kernel.config:
        pytest.skip("this kernel has no seccomp")
    signal, pattern = CRASHES[command]
    death, = morgue.deaths(f"{morgue.install(program)} {case}")
    assert death.heading.endswith(f" was killed by SIG{signal}")
    assert re.fullmatch(pattern, str(death)), morgue.log
    ours = "\n".join(re.findall("dwunwind: .*", morgue.log))
    assert all(int(offset, 16) < 0x400000
               for offset in re.findall(r"0x(\w+)", ours))
    assert b"tracking 0" in morgue.guest.get("/dev/dwunwind")


def test_other_ends_log_nothing(morgue):
    dies = morgue.install()
    assert morgue.guest.get(SWITCH) == b"N\n"
    assert "dwunwind" not in morgue.guest.run(f"{dies} null", check=False).log
    assert morgue.deaths(f"""
        {dies} survives; sh -c 'exit 139'; sh -c 'exit 11'
        sh -c 'kill $$'; sh -c 'kill -9 $$'""") == []


def test_process_that_is_older_than_the_module(morgue):
    guest = morgue.guest
    guest.rmmod("dwunwind")
    pid = guest.run(f"mkfifo ready; {morgue.install()} waits > ready &"
                    " read line < ready; rm ready; echo $!").stdout.strip()
    guest.load("crash_stacks=1 perf_hook=0")
    assert re.search("(?m)^ok +crashes: ",
                     guest.run("dwunwind doctor", check=False).stdout)
    death, = morgue.deaths(
        f"until grep -q '^State:.S' /proc/{pid}/status; do :; done;"
        f" kill -ABRT {pid}; while [ -e /proc/{pid}/exe ]; do sleep .1; done")
    assert str(death) == f"libc waits {CALLERS}"
    guest.rmmod("dwunwind")
    guest.load()
    assert re.search("(?m)^note +crashes: .*crash_stacks",
                     guest.run("dwunwind doctor", check=False).stdout)


def test_names_stay_text(morgue):
    name = r"$(printf 'a\nb\033\377 c')"
    morgue.watch(f'cp {morgue.install()} "{name}"; ./"{name}" null')
    assert r"] a\012b\033\377\040c was killed" in morgue.log
    assert r"#0 at /tmp/a\012b\033\377\040c+0x" in morgue.log


def test_stripped_program_in_a_container_that_has_gone(morgue, tmp_path):
    guest = morgue.guest
    program = build(guest.kernel.cc, "dies")
    objcopy = guest.kernel.machine.cross + "objcopy"
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program))[1]
    debug = tmp_path / f".build-id/{build_id[:2]}/{build_id[2:]}.debug"
    debug.parent.mkdir(parents=True)
    run(objcopy, "--only-keep-debug", program, debug)
    run(objcopy, "--strip-all", program, tmp_path / "dies")
    morgue.watch("mkdir app; unshare --mount --pid --fork sh -c '"
                 f"mount -t tmpfs none app; cp {guest.put(tmp_path / 'dies')}"
                 " app; app/dies null; :'")
    assert "#0 at /tmp/app/dies+0x" in morgue.log
    named = morgue.named(f"--debug-dir={tmp_path}")
    assert list(map(str, parse(named))) == [f"null {CALLERS}"]
    line = (HERE / "dies.c").read_text().split("@store")[0].count("\n") + 1
    assert re.search(rf"#0 inlined: store at \S*dies.c:{line}\n", named)


def victims(morgue, script):
    deaths = morgue.deaths(script)
    assert all(d.heading.endswith("by the OOM killer") for d in deaths)
    return list(map(str, deaths))


def uncached(morgue):
    """A command whose files are on a disk, where the kernel can evict them."""
    morgue.install()
    return f"/host{build(morgue.guest.kernel.cc, 'dies')}"


@pytest.mark.needs("MEMCG", "CFS_BANDWIDTH")
def test_oom_kill_in_a_cgroup(morgue):
    inside = f"sh -c 'echo $$ > {GROUP}/cgroup.procs; exec {uncached(morgue)}"
    with cgroup(morgue.guest, memory="16M"):
        with morgue.guest.setting(f"{WORK_EVENT}/enable", "1"):
            assert victims(morgue, "echo 3 > /proc/sys/vm/drop_caches;"
                           f" {inside} hogs'") == [HOGS]
        # Its files had been evicted, so the walk was finished from the disk.
        assert b"read_quietly" in morgue.guest.get(f"{TRACING}/trace")
        stacks = victims(morgue, f"{inside} crowd'")
    assert sorted(set(stacks)) == [
        f"fills hogs {THREAD}", f"libc waits crowd {CALLERS}",
        f"libc waits {THREAD}"]
    assert len(stacks) == 10 and "other threads are left out" in morgue.log


def test_oom_kill_of_the_machine(morgue, kernel):
    with harness.boot(kernel, mem=512 if "KASAN" in kernel.config
                      else 256) as small:
        small.excused.append(VIRTIOFS_IN_RECLAIM)
        morgue = Morgue(small)
        assert victims(morgue, "sh -c 'echo 1000 > /proc/self/oom_score_adj;"
                       f" exec {uncached(morgue)} hogs'") == [HOGS]
    assert "\nOut of memory: Killed" in morgue.log


def test_a_thousand_crashes(morgue):
    guest = morgue.guest
    guest.run("mkdir -p own; mount -t tmpfs none own")
    with guest.setting("/proc/sys/debug/exception-trace", "0"):
        before = guest.get("/proc/uptime")
        deaths = morgue.deaths(f"{morgue.install(place='/tmp/own')} forks 1000")
        minutes = 1 + (float(guest.get("/proc/uptime").split()[0]) -
                       float(before.split()[0])) // 60
    assert set(map(str, deaths)) == {f"null forks {CALLERS}"}
    assert 12 <= len(deaths) <= 20 * minutes
    assert 1 <= morgue.log.count("that minute's are left out") <= minutes
    guest.run("umount own")
    assert_no_leak(guest)


@pytest.mark.needs("FUSE_FS")
def test_crash_on_a_stalled_mount(morgue):
    """Its headers are not cached when it dies, and no read would ever end."""
    guest = morgue.guest
    programs = Programs(guest.kernel.arch, guest.kernel.cc)
    output = morgue.watch(f"""
        set -e; modprobe fuse || :; mkdir -p fuse; mkfifo ready
        server=$({guest.put(programs.path("fusefs"))} fuse {morgue.install()})
        LD_BIND_NOW=1 fuse/dies evicts > ready & read line < ready; rm ready
        until grep -q '^State:.S' /proc/$!/status; do :; done
        kill -STOP $server; kill -ABRT $!; wait $! || echo $? $server""", 60)
    status, server = output.split()
    guest.rmmod("dwunwind")
    guest.load()
    guest.run(f"kill -CONT {server}; umount fuse")
    death, = parse(morgue.log)
    assert status == "134" and death.frames[:2] == ["libc", "dies"]
    assert "build ID" not in re.search("#1 .*", morgue.log)[0]


@pytest.mark.cross_section
def test_the_same_walk_for_modules(morgue):
    guest = morgue.guest
    guest.insmod(guest.put(guest.kernel.build_module(HERE / "module")))
    log = guest.run(f"{morgue.install('dies-fixed')} asks").log
    guest.rmmod("user_stack")
    if "PREEMPT_RT" in guest.kernel.config:
        # A kprobe has preemption off, and dwunwind.h promises nothing then.
        assert "user frame" not in log and "with room for two: 0" in log
        return
    functions = elf(build(guest.kernel.cc, "dies-fixed")).functions
    names = [next((name for name, code in functions.items()
                   if int(pc, 16) - 1 in code), "libc")
             for pc in re.findall(r"user frame (\w+)", log)]
    assert f"{' '.join(names)}; end of stack" == f"asks {CALLERS}"
    assert "with room for two: 2, 1" in log
    assert b"tracking 0" in guest.get("/dev/dwunwind")


def test_the_recipe(morgue):
    manual = (ROOT / "Documentation/usage.rst").read_text()
    turn_on, read = re.search(
        r"(?s)\nA crash or.*?::\n(.*?)\n\n.*?::\n(.*?)\n\n",
        manual.replace("sudo ", "")).groups()
    if morgue.guest.kernel.arch != "x86_64":
        pytest.skip("the commands are the same, and slow to emulate")
    script = f"""
        mkdir -p /etc/modprobe.d; mount -t tmpfs none /etc/modprobe.d
        mount -t tmpfs none /usr/lib/debug; dmesg --clear
        {turn_on}; modprobe --showconfig | grep dwunwind
        {morgue.install()} null; echo N > {SWITCH}; {read.strip()}"""
    output = morgue.guest.execute(["unshare", "-m", "sh", "-c", script]).stdout
    assert output.count("options dwunwind crash_stacks=Y") == 2
    assert re.search(r"(?s)segfault at 0 .* #0 inlined: store at .*"
                     r"\): _start\+0x\w+\n.* end of stack", output)


@pytest.mark.parametrize("depth, last", [(2, "py:<module>"), (200, "py:dive")])
def test_pythons_frames(morgue, depth, last):
    morgue.guest.write("/tmp/fall.py", f"""import os
def füße():
    os.abort()
def dive(n):
    dive(n - 1) if n else füße()
dive({depth})
""".encode())
    assert "py:" not in str(*morgue.deaths("python3 /tmp/fall.py"))
    with morgue.guest.setting(SWITCH.replace("crash_stacks", "python_frames"),
                              "Y"):
        death, = morgue.deaths("python3 /tmp/fall.py")
    python = [name for name in death.frames if name.startswith("py:")]
    assert python == [r"py:f\u00fc\u00dfe", *["py:dive"] * min(depth + 1, 62),
                      last]
    assert death.end == "end of stack"
    assert re.search(r"dfe at /tmp/fall.py:3\n.*dive at /tmp/fall.py:5\n",
                     morgue.log)
    assert (", and more" in morgue.log) == (depth > 64)
