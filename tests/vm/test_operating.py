# SPDX-License-Identifier: GPL-2.0
"""The recipes of usage.rst as they stand, and what status and doctor say."""

import json
import re
import textwrap
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import ROOT
from harness.cache import run

MAX_STACK = "/proc/sys/kernel/perf_event_max_stack"
BUDGET = "/sys/module/dwunwind/parameters/user_budget_kb"
HOOK = "/sys/module/dwunwind/parameters/perf_hook"
RECORD = "perf record -qBN --no-bpf-event -g -F 199 -o /dev/null"
FROM_START = "_start;(?:[^;]*;){1,3}main"


@pytest.fixture(scope="module")
def files(guest, tmp_path_factory):
    """A directory in the guest with myservice, and a stripped other build."""
    work = tmp_path_factory.mktemp("operating")
    source = Path(__file__).parent / "myservice.c"
    run("gcc", "-O1", "-g", "-fomit-frame-pointer", "-o", work / "myservice",
        source)
    run("gcc", "-O0", "-g", "-o", work / "decoy", source)
    return guest.put(work)


@contextmanager
def service(guest, command):
    pid = guest.run(f"{command} >/dev/null 2>&1 & "
                    "until pidof myservice; do sleep .1; done").stdout.strip()
    try:
        yield
    finally:
        guest.run(f"kill {pid}; while pidof myservice; do sleep .1; done")


def recipe(guest, title, before="true"):
    """Run the first commands under a heading, for a second instead of ten."""
    manual = (ROOT / "Documentation/usage.rst").read_text()
    block = re.search(rf"(?s)\n{re.escape(title)}\n=+\n.*?::\n\n(.*?)\n\n",
                      manual)[1]
    commands = re.sub(r"(sleep |s:)10\b", r"\g<1>1",
                      textwrap.dedent(block).replace("sudo ", ""))
    frames = guest.status()["frames"]["user"]["dwarf"]
    # perf record would write its data into the guest's output, which is a pipe.
    result = guest.run(f"{before}\n({commands}) >output && cat output",
                       timeout=600)
    assert guest.status()["frames"]["user"]["dwarf"] > frames
    return result


@pytest.mark.slow
def test_deep_stacks(guest, files):
    with guest.setting(MAX_STACK, "127"), service(
            guest, f"DOES=recurse {files}/myservice"):
        folded = recipe(guest, "Deep stacks").stdout
    assert re.search(rf"(?m)^myservice;{FROM_START}(;recurse){{301}};spin \d+$",
                     folded)


@pytest.mark.slow
def test_containers(guest, files):
    if guest.kernel.version < (5, 12):
        pytest.skip("this kernel cannot record build IDs with mappings")
    guest.run(f"mkdir app && cp {files}/decoy app/myservice")
    with service(guest, "DOES=spin unshare -m sh -c "
                 f"'mount --bind {files} app; exec app/myservice'"):
        result = recipe(guest, "Containers")
    assert re.search(rf"(?m)^myservice;{FROM_START};spin \d+$", result.stdout)
    assert "do not match" not in result.stderr


@pytest.mark.slow
def test_off_cpu_time(guest, files):
    with service(guest, f"DOES=nap {files}/myservice"):
        folded = recipe(guest, "Off-CPU time").stdout
    [microseconds] = re.findall(
        rf"(?m)^myservice;{FROM_START};nap;.*;do_nanosleep;.*schedule.* (\d+)$",
        folded)
    assert int(microseconds) >= 45000


def status_of(guest, files, does, options=""):
    with service(guest, f"DOES={does} {files}/myservice"):
        return guest.run(f"dwunwind status {options} -- "
                         f"{RECORD} -p $(pidof myservice) -- sleep 1").stdout


def test_status_adds_cuts_up_by_function(guest, files):
    text = status_of(guest, files, "lost")
    total = re.match(r"User stacks: +0.0% whole \(0 of (\d+)\)\n", text)[1]
    assert re.search(rf"\nWhere .*\n +{total} +\w+ +lost \(\S+/myservice\+0x",
                     text)
    assert len(text.splitlines()) < 20

    text = status_of(guest, files, "lost-anonymously")
    assert re.search(r"\d+ +\w+ +anonymous code in myservice\n", text)
    assert "lost" not in text
    assert " lost (" in guest.run("dwunwind status --verbose").stdout


def test_status_of_a_command(guest, files):
    status = json.loads(status_of(guest, files, "spin", "--json"))
    walks = status["walks"]["user"]
    assert sum(walks.values()) == walks["complete"] > 0
    assert status["cuts"] == [] and status["memory"]["budget"] > 0

    result = guest.run("dwunwind status -- sh -c 'exit 7'", check=False)
    assert result.returncode == 7 and "No profiler" in result.stdout
    # As on Ctrl-C, and with output that would spoil the JSON
    result = guest.run("dwunwind status --json -- sh -c "
                       "'echo noise; kill -INT $PPID'")
    assert json.loads(result.stdout)["frames"]["user"]["dwarf"] == 0


def test_status_counts_32_bit_samples(stock, guest, tmp_path):
    (tmp_path / "spin.s").write_text(".globl _start; _start: jmp _start\n")
    run("gcc", "-m32", "-nostdlib", "-static", "-o", tmp_path / "myservice",
        tmp_path / "spin.s")
    assert re.search(r"\n32-bit tasks: +[1-9]\d* samples",
                     status_of(guest, guest.put(tmp_path), "spin"))


def test_doctor_accepts_stacks_that_are_short_on_purpose(guest, files):
    with service(guest, f"DOES=spin {files}/myservice"):
        guest.run(f"{RECORD} -e cpu-clock/max-stack=3/ -p $(pidof myservice) "
                  "-- sleep .5")
    assert guest.status()["walks"]["user"]["depth_limit"] > 0
    assert re.search("(?m)^note +depth: ",
                     guest.run("dwunwind doctor", check=False).stdout)


def test_a_budget_that_cuts_every_stack(guest, files):
    with guest.setting(BUDGET, "0"):
        with service(guest, f"DOES=spin {files}/myservice"):
            text = guest.run(
                f"dwunwind status -v -- {RECORD} -p $(pidof myservice) -- "
                "sleep 1; dwunwind doctor", check=False).stdout
    assert re.search(r"myservice.*over-budget", text)
    assert re.search("(?m)^PROBLEM +budget: user_budget_kb is 0", text)


def test_cost(guest):
    frames = guest.status()["frames"]["user"]["dwarf"]
    cost = json.loads(guest.run("dwunwind cost --json").stdout)
    assert cost["hook_on"]["user_frames"] > 24
    assert all(each["kernel_frames"] > 3 for each in cost.values())
    assert guest.status()["frames"]["user"]["dwarf"] - frames > 24 * 4000
    assert guest.get(HOOK) == b"Y\n"
    with guest.setting(HOOK, "N"):
        assert "user frames" in guest.run("dwunwind cost").stdout
        assert guest.get(HOOK) == b"N\n"
    refused = guest.run(f"{RECORD} -- dwunwind cost", check=False)
    assert "a profiler is collecting" in refused.stderr
