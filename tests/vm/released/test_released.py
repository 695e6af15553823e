# SPDX-License-Identifier: GPL-2.0
"""Whatever worked with a release still does.  Only ever add to this."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from harness.cache import run
from harness.programs import tool

pytestmark = pytest.mark.kernels("6.12")

HERE = Path(__file__).parent
FLAGS = {
    "check": "--code --json --strict --debug-dir=d",
    "cost": "--json",
    "doctor": "--debug-dir=d",
    "dump": "--debug-frame --debug-dir=d",
    "extract": "-of --output=f --debug-dir=d",
    "load": "--module=m --debug-dir=d",
    "profile": "-p1 --pid=1 -a --all -d1 --duration=1 -F99 --frequency=99 "
               "-of.svg --output=f.folded -of.pb.gz --off-cpu --no-attach "
               "--frame-pointers --debug-dir=d",
    "stack": "--blocked --json --debug-dir=d",
    "status": "-v --verbose --json",
    "symbolize": "-if --input=f -e/bin/sh --file=/bin/sh --returns --folded "
                 "-of.svg --output=f.folded "
                 f"--lines --debug-dir=d -p{os.getpid()} --pid={os.getpid()}",
    "verify": "--hide-cfi --strict --debug-dir=d",
}
# Each with its default, and another value as it is written and as it is read.
PARAMETERS = {"perf_hook": ("Y", "0", "N"), "backtrace": ("N", "1", "Y"),
              "user_budget_kb": ("65536", "1000", "1000"),
              "crash_stacks": ("N", "1", "Y"), "python_frames": ("N", "1", "Y")}

# The shapes of the JSON output.  A list gives the shape of each element.
TEXT, NUMBER = str | None, int | None
CHECK = {"files": [{
    "file": str, "unreadable": TEXT, "debug_file": TEXT, "errors": int,
    "warnings": int, "fdes": int, "rows": int, "code_bytes": int,
    "covered_bytes": int,
    "findings": [{"severity": str, "name": str, "function": TEXT,
                  "offset": NUMBER, "address": TEXT, "size": NUMBER,
                  "section": TEXT, "record": NUMBER, "cause": str}]}]}
FRAMES = dict.fromkeys(
    "dwarf fallback code frame_pointer kernel_unwinder".split(), int)
WALKS = dict.fromkeys("complete depth_limit no_table no_cfi bad_stack bad_rule "
                      "bad_pc no_progress".split(), int)
STATUS = {
    "version": str, "tracking": bool,
    "frames": {"kernel": FRAMES | {"orc": int}, "user": FRAMES},
    "orc": {"kernel_bytes": int, "module_bytes": int},
    "samples": {"compat": int},
    "methods": dict.fromkeys(
        "none return prologue guessed_return used_record nearest_record entry "
        "stub call frameless borrowed_frame stack_switch wild_call "
        "signal_frame stack_base runtime frame_pointer correction".split(),
        int),
    "python": {"frames": int, "unsupported": int},
    "walks": {"kernel": WALKS, "user": WALKS},
    "cache": {"hits": int, "misses": int},
    "memory": {"used": int, "budget": int},
    "tables": [{"kind": str, "name": str, "rows": int, "bytes": int,
                "dropped": int, "error": TEXT}],
    "cuts": [{"file": str, "inode": int, "offset": int, "reason": str,
              "count": int}],
}
STACK = {"processes": [{"pid": int, "name": str, "stacks": [{
    "threads": [{"tid": int, "name": str}], "state": str, "end": str,
    "kernel_complete": bool, "reason": TEXT, "note": TEXT,
    "frames": [{"address": TEXT, "object": TEXT, "function": TEXT,
                "file": TEXT, "line": NUMBER, "language": TEXT,
                "kernel": bool, "object_offset": NUMBER, "offset": NUMBER,
                "inlined": bool, "fallback": bool}]}]}]}


def assert_shape(value, shape, path=""):
    if isinstance(shape, dict):
        assert set(shape) <= set(value), path
        for key in shape:
            assert_shape(value[key], shape[key], f"{path}.{key}")
    elif isinstance(shape, list):
        assert value, path
        for element in value:
            assert_shape(element, *shape, f"{path}[]")
    else:
        assert isinstance(value, shape), path


def build_id(path):
    return bytes.fromhex(
        re.search(r"Build ID: (\w+)", run("readelf", "-n", path))[1])


@pytest.fixture
def extracted(tmp_path):
    path = tmp_path / "old.ko"
    path.write_bytes(bytes.fromhex(
        re.sub("#.*", "", (HERE / "extracted.hex").read_text())))
    return path


def test_functions_and_the_load_request(kernel):
    needs = run("nm", "--undefined-only", kernel.build_module(HERE / "caller"))
    assert needs.count(" dwunwind_") == 10


@pytest.mark.parametrize("command", FLAGS)
def test_command_and_its_flags(command):
    """Options are parsed in order, so an unknown one never gets to --help."""
    for flag in FLAGS[command].split():
        assert f"dwunwind {command}" in run(tool(), command, flag, "--help")
    assert subprocess.run([tool(), command, "--unknown", "--help"],
                          capture_output=True).returncode == 2


def test_extracted_file_is_read(extracted):
    report = json.loads(run(tool(), "check", "--json", extracted))
    assert_shape(report, CHECK)
    [file] = report["files"]
    assert (file["errors"], file["fdes"], file["rows"]) == (0, 1, 35)
    assert [(finding["name"], finding["offset"], finding["size"])
            for finding in file["findings"]] == [("orc-mismatch", 2, 1)]
    assert re.search(r"^0+4 +rsp\+24 +c-16 +c-8",
                     run(tool(), "dump", extracted), re.MULTILINE)


def test_extracted_file_is_loaded(guest, extracted):
    module = guest.kernel.build_module(HERE / "old")
    guest.insmod(guest.put(module))
    guest.write("/tmp/old.ko", extracted.read_bytes().replace(
        build_id(extracted), build_id(module)))
    rows = int(re.match(r"old: (\d+) rows",
                        guest.run("dwunwind load old.ko").stdout)[1])
    assert rows >= 35
    assert [(table["kind"], table["rows"], table["dropped"])
            for table in guest.status()["tables"]
            if table["name"] == "old"] == [("module", rows, 0)]
    guest.rmmod("old")


def test_status(profiler):
    profiler.record_script("./stacks no_cfi; dwunwind status --json > status")
    assert_shape(json.loads(profiler.run("cat status")), STATUS)


def test_stack(guest):
    output = guest.run("sleep 60 > /dev/null 2>&1 & sleep 0.5;"
                       " dwunwind stack --json $!; kill $!").stdout
    assert_shape(json.loads(output), STACK)


def test_parameters(guest):
    paths = [f"/sys/module/dwunwind/parameters/{name}" for name in PARAMETERS]
    defaults, written, read = zip(*PARAMETERS.values())

    def values():
        return tuple(guest.get(path).decode().strip() for path in paths)

    assert values() == defaults
    guest.rmmod("dwunwind")
    guest.load(" ".join(map("=".join, zip(PARAMETERS, written))))
    assert values() == read
    for path, value in zip(paths, defaults):
        guest.write(path, value.encode())
    assert values() == defaults
