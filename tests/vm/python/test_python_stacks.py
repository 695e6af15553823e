# SPDX-License-Identifier: GPL-2.0
"""Python's functions in `dwunwind profile`, perf and bpftrace."""

import json
import re

import pytest

import harness
from harness.cache import ROOT
from harness.pythons import (DEBIAN, ON_ONE_KERNEL, SCENES, VERSIONS, judge,
                             known_stacks, parse_frame, python)

SWITCH = "/sys/module/dwunwind/parameters/python_frames"
NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"
PYTHON = python(DEBIAN)
SCRIPT = "/tmp/scenes.py"
MARK = r"\bdf01[0-9a-f]{12}\b"
# With -B, perf does not spend seconds on collecting build IDs.
RECORD = "perf record -qgB --no-bpf-event"
GETPPID = f"{RECORD} -e syscalls:sys_enter_getppid"
SCRIPT_OF = "perf script --no-inline --max-stack 512 -i"
ALL = ["calls", "callback", "generators", "made", "unicode"]

each_version = pytest.mark.parametrize("version", [
    pytest.param(version, marks=[] if version == DEBIAN else ON_ONE_KERNEL)
    for version in VERSIONS])


@pytest.fixture(scope="module", autouse=True)
def quick_names(guest):
    """Debug files take many seconds to read under emulation."""
    guest.run("mount -t tmpfs none /usr/lib/debug")
    guest.write(SCRIPT, SCENES.read_bytes())
    with guest.setting("/proc/sys/kernel/perf_event_max_stack", "512"):
        yield
    guest.run("umount /usr/lib/debug")


@pytest.fixture
def switched_on(guest):
    with guest.setting(SWITCH, "Y"):
        yield


def counted(guest):
    status = guest.status()
    return status["python"]["frames"], status["frames"]["user"]["dwarf"]


def stacks_in(script):
    """From what symbolize prints, the user frames of each stack."""
    stacks = []
    for sample in script.strip().split("\n\n"):
        stacks.append([])
        for address, name, place, path in re.findall(
                r"^\t *(\w+) (.*?)(?:\+0x\w+)? \(([^()]*)\)$(?:\n  (.*):\d+$)?",
                sample, re.MULTILINE):
            if place == "[python]":
                stacks[-1].append((parse_frame(name)[0],
                                   path.replace(SCRIPT, str(SCENES))))
            elif place != "inlined" and not address.startswith("ffff"):
                stacks[-1].append(name.replace("[unknown]", "?"))
    return stacks


def folded(guest, arguments, before=""):
    """Each stack with its count, and what was printed."""
    said = guest.run(f"{before} dwunwind profile -o /tmp/{len(before)}.folded "
                     f"{arguments} 2>&1", timeout=300).stdout
    lines = guest.run(f"cat /tmp/{len(before)}.folded").stdout
    return {stack: int(count) for stack, count
            in re.findall(r"(?m)^(.*) (\d+)$", lines)}, said


def share(stacks, pattern, of):
    total = sum(n for stack, n in stacks.items() if re.search(of, stack))
    assert total > 20, stacks
    return sum(n for stack, n in stacks.items()
               if re.search(of, stack) and re.search(pattern, stack)) / total


def at_getppid(guest, source):
    """What symbolize makes of the stacks at a program's calls of getppid()."""
    guest.write("/tmp/program.py", f"import os, sys; {source}".encode())
    return guest.run(f"{GETPPID} -o data {PYTHON} -S /tmp/program.py;"
                     f"{SCRIPT_OF} data | dwunwind symbolize").stdout


def start(guest, program, scenes):
    """Returns once the scenes are running."""
    return int(guest.run(
        f"{program} -S {SCRIPT} play 0 {' '.join(scenes)} >/dev/null 2>&1 &"
        " until grep -q '^State:.T' /proc/$!/status; do sleep 0.1; done;"
        " kill -CONT $!; echo $!", timeout=300).stdout)


@each_version
@pytest.mark.parametrize("scenes", [
    pytest.param(["threads", *ALL], id="threads"),
    pytest.param(["tasks"], id="asyncio", marks=ON_ONE_KERNEL)])
def test_perf_samples(guest, switched_on, version, scenes):
    program = python(version)
    pid = start(guest, program, scenes)
    before = counted(guest)
    script = guest.run(
        f"{RECORD} -e cpu-clock -F 499 -o data -p {pid} sleep 3;"
        f"kill -9 {pid}; {SCRIPT_OF} data | dwunwind symbolize",
        timeout=300).stdout
    stacks = stacks_in(script)
    verdicts = judge(stacks, known_stacks(program, scenes))
    print(*verdicts.most_common(9), sep="\n")
    assert verdicts["right"] >= 0.99 * len(stacks) > 100, verdicts
    frames, dwarf = counted(guest)
    assert frames - before[0] >= script.count("([python])") > 3 * len(stacks)
    assert dwarf - before[1] > 5 * len(stacks)


@each_version
@pytest.mark.cross_section(DEBIAN)
def test_each_event_has_the_programs_own_stack(guest, switched_on, version):
    """Functions that exec() makes follow each other at the same addresses."""
    told = guest.run(
        f"{GETPPID} -o data "
        f"{python(version)} -S {SCRIPT} tell getppid {' '.join(ALL)} "
        + "made " * 30, timeout=300).stdout.replace(SCRIPT, str(SCENES))
    stacks = stacks_in(guest.run(
        f"{SCRIPT_OF} data | dwunwind symbolize").stdout)
    assert [[frame for frame in stack if isinstance(frame, tuple)]
            for stack in stacks] == [
        [(name, path) for name, path, _ in json.loads(line)]
        for line in told.splitlines()]
    assert len(stacks) > 40


@pytest.mark.cross_section
def test_profile_needs_no_option_and_perf_sees_nothing_new(guest):
    """Both watch one run, of a process that has exited before it is named."""
    stacks, said = folded(
        guest, f"{RECORD} -e cpu-clock -F 499 -o data "
        f"{PYTHON} -S {SCRIPT} play 30000 calls callback")
    here = r" \(scenes\.py\);"
    assert share(stacks, rf";<module>{here}main{here}play{here}repeat{here}"
                 rf"calls{here}(calls\.<locals>\.nested{here}){{4}}"
                 rf"Order\.total{here}spin ",
                 of=r"Order\.total [^;]*;([^ ]*;)?spin ") > 0.97
    assert share(stacks, rf"callback{here}python3[^ ]*;by_weight ",
                 of="by_weight") > 0.97
    assert share(stacks, "_PyEval_EvalFrameDefault", of="scenes") < 0.05
    assert "spin (scenes.py)" in said
    script = guest.run(f"{SCRIPT_OF} data").stdout
    assert "_PyEval_EvalFrameDefault" in script
    assert not re.search(MARK, script)


def test_forked_children_in_a_container(guest):
    """The interpreter has another name, in a file system that goes away."""
    guest.write("/tmp/forks.py", b"import os, time\n"
                b"def child():\n    while time.process_time() < 1:\n"
                b"        for _ in range(10000): pass\n"
                b"if os.fork(): os.wait()\nelse: child()\n")
    stacks, _ = folded(
        guest, "unshare -mpf --mount-proc sh -c 'mount -t tmpfs none /mnt;"
        f" cp {PYTHON} /mnt/app; /mnt/app -S /tmp/forks.py'")
    assert share(stacks, r"<module> \(forks.py\);child \(forks.py\)",
                 of="^app;.*;child ") == 1


def test_a_running_process_off_the_cpu(guest):
    pid = guest.run(
        f"mkfifo ready; {PYTHON} -Sc 'import time\ndef nap(): time.sleep(0.01)"
        "\nprint(flush=True)\nwhile 1: nap()' >ready 2>&1 & read x <ready;"
        "echo $!").stdout.strip()
    stacks, _ = folded(guest, f"--off-cpu -d 1 -p {pid}")
    guest.run(f"kill {pid}")
    assert share(stacks, r"nap \(<string>\);.*nanosleep", of="nanosleep") > 0.95


def test_deep_recursion_keeps_its_innermost_frames(guest, switched_on):
    before = guest.status()["walks"]["user"]["depth_limit"]
    stacks = stacks_in(at_getppid(guest, """
sys.setrecursionlimit(9999)
def down(n): return down(n - 1) if n else os.getppid()
down(900), down(3000)"""))
    for stack in stacks:
        assert stack.count(("down", "/tmp/program.py")) > 490
    assert guest.status()["walks"]["user"]["depth_limit"] - before == 2


def test_long_and_odd_names(guest, switched_on):
    text = at_getppid(guest, r"""
exec(compile(f"def {'n' * 200}(): os.getppid()\n{'n' * 200}()",
             "/" + "d" * 300 + "/a;b\n\udcff.py", "exec"))""")
    assert re.search(r" n{96}\.\.\. \(a;b\\x0a\\xff\.py\) \(\[python\]\)\n"
                     r"  \.\.\.d{60,}/a;b\\x0a\\xff\.py:1\n", text), text


def test_names_that_differ_only_in_length(guest, switched_on):
    stacks = stacks_in(at_getppid(guest, r"""
for n in range(1, 41):
    exec(f"def {'a' * n}(): os.getppid()\n{'a' * n}()")"""))
    assert [next(frame[0] for frame in stack if isinstance(frame, tuple))
            for stack in stacks] == ["a" * n for n in range(1, 41)]


@pytest.mark.cross_section
def test_an_unreadable_frame_leaves_the_native_stack(guest, switched_on):
    """The pointer to a function's name is bad for the length of one call."""
    stacks = stacks_in(at_getppid(guest, """import ctypes
def victim(slot, value):
    real, slot.value = slot.value, value
    os.getppid()
    slot.value = real
code = victim.__code__
words = (ctypes.c_ulong.from_address(id(code) + 8 * n) for n in range(24))
slot = [word for word in words if word.value == id(code.co_qualname)][-1]
for value in (slot.value, 0, 4096, 2**47 - 4104, 2**47, 2**64 - 2**31):
    victim(slot, value)"""))
    sound, *damaged = stacks
    assert ("victim", "/tmp/program.py") in sound
    assert damaged == 5 * [[frame for frame in sound if isinstance(frame, str)]]


def test_recipe_which_function_opens_this_file(guest, switched_on):
    page = (ROOT / "Documentation/python.rst").read_text()
    recipe = re.search(r"sudo (bpftrace .*?')\n +sudo (.*?)\n", page, re.DOTALL)
    guest.write("/tmp/app.py",
                b"def load_config(): open('/etc/hosts').close()\n"
                b"def other(): open('/etc/passwd').close()\n"
                b"def main(): load_config(), other(), load_config()\nmain()\n")
    traced = guest.run(f"{recipe[1]} -c '{PYTHON} -S /tmp/app.py'", check=False)
    if "install BTF information" in traced.stderr:
        pytest.skip("bpftrace finds neither this kernel's BTF nor its headers")
    assert traced.returncode == 0, traced.stderr
    text = guest.run(recipe[2]).stdout
    assert re.fullmatch(r".*<module> \(app.py\);main \(app.py\);"
                        r"load_config \(app.py\);[^ ]* 2", text.strip())


def test_only_root_reads_names(guest, switched_on):
    guest.run(f"{GETPPID} -o data "
              f"{PYTHON} -S {SCRIPT} tell getppid calls; "
              f"{SCRIPT_OF} data >script; chmod a+r script")
    done = guest.run(f"{NOBODY} dwunwind symbolize /tmp/script")
    assert re.search(MARK, done.stdout) and "scenes.py" not in done.stdout
    assert done.stderr.count("only root can read them") == 1


def test_no_name_after_the_module_is_loaded_again(guest):
    record = (GETPPID + " -o {0} "
              f"{PYTHON} -S {SCRIPT} tell getppid calls; "
              "perf script -i {0} --no-inline >{0}.txt")
    for name in "old", "new":
        guest.rmmod("dwunwind")
        guest.load("python_frames=1")
        guest.run(record.format(name))
    guest.run(f"echo N >{SWITCH}")
    old, new = (guest.run(f"dwunwind symbolize {name}.txt")
                for name in ("old", "new"))
    assert "spin (scenes.py)" in new.stdout and "scenes.py" not in old.stdout
    assert "has been loaded again" in old.stderr


@pytest.mark.slow
@pytest.mark.enough_on("6.12")
def test_unknown_version_says_so(guest, switched_on):
    command = f"{python('3.8')} -Sc 'sum(range(3000000))'"
    stacks, said = folded(guest, command)
    assert said.count("this version of Python is not supported") == 1
    assert share(stacks, "Py_BytesMain;.*_PyEval_EvalFrameDefault;",
                 of="builtin_sum") == 1
    assert re.search(r"(?m)^Python: +\d+ samples with only native frames",
                     guest.run("dwunwind status").stdout)


@pytest.mark.slow
@pytest.mark.needs("NUMA_BALANCING")
def test_objects_that_numa_balancing_has_unmapped(kernel):
    """A program that only spins touches none of its names."""
    with harness.boot(kernel, nodes=2) as guest:
        guest.run("cd /sys/kernel/debug/sched/numa_balancing; for name in delay"
                  " period_min period_max; do echo 100 >scan_${name}_ms; done")
        guest.write("/tmp/a.py", b"def inner():\n while 1: pass\n"
                    b"def outer(): inner()\nouter()\n")
        stacks, _ = folded(guest, f"-d 6 {PYTHON} -S /tmp/a.py")
        assert int(guest.run("grep numa_pte_updates /proc/vmstat")
                   .stdout.split()[1]) > 500
    assert share(stacks, r"outer \(a.py\);inner ",
                 of=r"_PyRun_SimpleFileObject.*PyEval_EvalCode") > 0.99
