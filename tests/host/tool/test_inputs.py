# SPDX-License-Identifier: GPL-2.0
"""The files that the tool takes, those that it refuses, and its output."""

import json
import os
import pty
import random
import shutil
import subprocess
from struct import pack

import pytest

import harness
from harness.cache import run
from tinyelf import (ALLOC, CODE, ET_REL, FIRST, RELA, SECOND, SIZE, EhFrame,
                     Elf, Section, program, vmlinux)
from toolrun import (HERE, built, check, debug_module, debug_vmlinux, names,
                     tool)

DEBUG_FRAME = ["-g", "-fno-asynchronous-unwind-tables"]


def cut(source, path, size):
    with source.open("rb") as whole:
        path.write_bytes(whole.read(size))


def stripped_vmlinux(path):
    elf = vmlinux()
    del elf.sections[".debug_frame"]
    elf.write(path)


def for_machine(path, machine):
    elf = program()
    elf.machine = machine
    elf.write(path)


def cut_short(path, compressor):
    packed = subprocess.check_output([compressor, "-c",
                                      debug_module("6.12", "crc7")])
    path.write_bytes(packed[:len(packed) // 2])


def relocated(path, offset, kind):
    Elf({".text": Section(b"\x55", CODE),
         ".eh_frame": Section(EhFrame().data, ALLOC),
         ".rela.eh_frame": Section(pack("<QIIq", offset, kind, 0, 0),
                                   kind=RELA, link=4, info=2)},
        kind=ET_REL).write(path)


# How to make it, the cause, and what to do
UNREADABLE = {
    "missing": (lambda p: None, "No such file", "check the path"),
    "folder": (lambda p: p.mkdir(), "is a directory", "name the ELF files"),
    "fifo": (os.mkfifo, "not a regular file", "give an executable"),
    "empty": (lambda p: p.touch(), "not an ELF file", "give an executable"),
    "text": (lambda p: p.write_text("#!/bin/sh\n"), "not an ELF file",
             "give an executable"),
    "archive": (lambda p: p.write_text("!<arch>\n"), "archive", "ar x"),
    "header": (lambda p: cut(debug_vmlinux("6.12"), p, 40), "truncated",
               "again"),
    "truncated": (lambda p: cut(debug_vmlinux("6.12"), p, 1 << 20),
                  "truncated", "again"),
    "xz": (lambda p: cut_short(p, "xz"), "truncated", "again"),
    "zstd": (lambda p: cut_short(p, "zstd"), "truncated", "again"),
    "gzip": (lambda p: cut_short(p, "gzip"), "truncated", "again"),
    "bzImage": (lambda p: p.symlink_to(harness.find_kernel("6.12").files.image),
                "bzImage", "debug package"),
    "vmlinux": (stripped_vmlinux, "stripped vmlinux", "debug package"),
    "module": (lambda p: run("objcopy", "--strip-debug",
                             debug_module("6.12", "crc7"), p),
               "stripped module", "debug package"),
    "ppc64": (lambda p: for_machine(p, 21), "unsupported architecture (Power",
              "x86-64, arm64"),
    "unknown": (lambda p: for_machine(p, 60000), "unsupported architecture",
                "x86-64, arm64"),
    "relocation": (lambda p: relocated(p, 0, 9), "relocation type 9", "link"),
    "offset": (lambda p: relocated(p, 20, 1), "damaged relocation", "rebuild"),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_one_line_names_the_cause_and_the_cure(tmp_path, case):
    make, cause, cure = UNREADABLE[case]
    path = tmp_path / "input"
    make(path)
    for args in (["check", path], ["dump", path],
                 ["extract", path, tmp_path / "output"]):
        result = tool(*args)
        [line] = result.stderr.splitlines()
        assert (result.returncode, result.stdout) == (2, "")
        assert line.startswith(f"dwunwind: {path}: ")
        assert cause in line and cure in line
    assert not (tmp_path / "output").exists()


def test_exit_status_is_the_worst(tmp_path):
    sound = program().write(tmp_path / "sound")
    warned = program(EhFrame().fde(FIRST)).write(tmp_path / "warned")
    broken = program(EhFrame().fde(FIRST, b"\x3f")).write(tmp_path / "broken")
    for status, *args in [(0, sound, warned), (0, "--strict", sound),
                          (1, warned, "--strict"), (1, broken, sound),
                          (2, tmp_path, broken), (2,), (2, "--wrong", sound)]:
        assert tool("check", *args).returncode == status

    files = json.loads(tool("check", "--json", tmp_path, sound).stdout)["files"]
    assert [each["file"] for each in files] == [str(tmp_path), str(sound)]
    assert "directory" in files[0]["unreadable"]


def test_text_report(tmp_path):
    program(EhFrame().fde(FIRST).fde(SECOND, b"\x3f")).write(tmp_path / "a")
    assert tool("check", "a", cwd=tmp_path).stdout.splitlines() == [
        "a: second+0x0: warning: no-cfi: no CFI for 64 bytes of code",
        "a: third+0x0: warning: no-cfi: no CFI for 64 bytes of code",
        "a: second+0x0: error: unknown-opcode: unknown call frame instruction "
        "(record .eh_frame+0x32)",
        "a: 1 error, 2 warnings; 2 FDEs, 2 rows; CFI covers 33.33% of the code"]


def test_names_stay_text(tmp_path):
    elf = program(EhFrame().fde(FIRST, b"\x0e\x0c"))
    elf.symbols = {b'\x1b[2J\n"\xff\xc2\x9b\xc3\xa9%s': (FIRST, SIZE)}
    path = elf.write(tmp_path / "a\nb")
    shown = '\\x1b[2J\\x0a"\\xff\\xc2\\x9b\N{LATIN SMALL LETTER E WITH ACUTE}%s'
    assert check(path)["findings"][0]["function"] == shown
    assert f"a\\x0ab: {shown}+0x0: " in tool("check", path).stdout
    assert f" {shown}\n" in tool("dump", path).stdout


def test_progress_shows_only_on_a_terminal(tmp_path):
    path = program().write(tmp_path / "sound")
    ours, theirs = pty.openpty()
    subprocess.run([built("dwunwind"), "check", path, path], stderr=theirs,
                   stdout=subprocess.DEVNULL, check=True)
    os.close(theirs)
    shown = b""
    while b"checking 2/2 " not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)
    assert shown.startswith(b"checking 1/2 ")
    assert tool("check", path, path).stderr == ""


def test_a_full_disk_is_an_error(tmp_path):
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [built("dwunwind"), "check", program().write(tmp_path / "sound")],
            stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2 and "cannot write" in result.stderr


def same_report(a, b):
    return a["rows"] > 0 and all(a[key] == b[key] for key in a
                                 if key not in ("file", "debug_file"))


@pytest.mark.parametrize("compressor", ["xz", "zstd", "gzip"])
def test_compressed_module(tmp_path, compressor):
    plain = debug_module("6.12", "loop")
    packed = tmp_path / "packed"
    packed.write_bytes(subprocess.check_output([compressor, "-1c", plain]))
    assert same_report(check(packed), check(plain))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "sample.so"
    run("gcc", "-O2", "-shared", *DEBUG_FRAME, "-o", path, HERE / "sample.c")
    return path


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(tmp_path, library, method):
    for plain in library, debug_module("6.12", "loop"):
        run("objcopy", f"--compress-debug-sections={method}", plain,
            tmp_path / "packed")
        assert same_report(check(tmp_path / "packed"), check(plain))


def split(whole, stripped, debug, *options):
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", whole, debug)
    run("objcopy", "--strip-debug", *options, whole, stripped)


def by_build_id(top, path):
    digits = run("readelf", "-n", path).split("Build ID: ")[1].split()[0]
    return top / f".build-id/{digits[:2]}/{digits[2:]}.debug"


def test_debug_file_by_build_id(tmp_path, library):
    for whole in library, debug_module("6.12", "loop"):
        debug = by_build_id(tmp_path / "debug", whole)
        split(whole, tmp_path / "stripped", debug)
        report = check(tmp_path / "stripped", "--debug-dir", tmp_path / "debug")
        assert report["debug_file"] == str(debug)
        assert same_report(report, check(whole))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("where", [".", ".debug", "debug/{here}"])
def test_debug_file_by_debuglink(tmp_path, library, where, build_id):
    whole, stripped = tmp_path / "whole", tmp_path / "stripped"
    debug = tmp_path / where.format(here=tmp_path) / "linked.debug"
    run("gcc", "-O1", "-shared", *DEBUG_FRAME, f"-Wl,--build-id={build_id}",
        "-o", whole, HERE / "sample.c")
    split(whole, stripped, debug, f"--add-gnu-debuglink={debug}")
    assert same_report(check(stripped, "--debug-dir", tmp_path / "debug"),
                       check(whole))

    shutil.copy(library, debug)
    report = check(stripped, "--debug-dir", tmp_path / "debug")
    assert report["debug_file"] is None


@pytest.mark.parametrize("flags", [
    "-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold", "-static",
    "-no-pie", "-Wl,-z,noseparate-code"])
@pytest.mark.parametrize("tables", [[], DEBUG_FRAME], ids=["eh", "debug"])
def test_no_linker_makes_an_error(tmp_path, flags, tables):
    run("gcc", "-O2", "-ffunction-sections", "-Wl,--gc-sections", flags,
        *tables, "-o", tmp_path / "a", HERE / "sample.c")
    report = check(tmp_path / "a")
    assert names(report) <= {"no-cfi", "debug-frame-only"}
    assert ("debug-frame-only" in names(report)) == bool(tables)
    assert not {"main", "spills"} & {f["function"] for f in report["findings"]}


def damage(original, chance):
    data = bytearray(original)
    # Headers are at both ends, and decide most of what is read.
    for _ in range(chance.randint(1, 12)):
        at = chance.choice([chance.randrange(len(data)), chance.randrange(512),
                            -chance.randint(1, 2048)])
        data[at % len(data)] = chance.choice([0, 1, 0x7f, 0x80, 0xff,
                                              chance.randrange(256)])
    return data


def test_damaged_files_do_no_harm(tmp_path, library):
    run("gcc", "-O2", "-c", "-o", tmp_path / "object", HERE / "sample.c")
    module = tmp_path / "module"
    run("objcopy", "--strip-debug", "--keep-section=*.debug_frame",
        debug_module("6.12", "crc7"), module)
    assert tool("extract", module, tmp_path / "extracted").returncode == 0
    chance = random.Random(1)
    paths = []
    for seed in (library, tmp_path / "object", module, tmp_path / "extracted",
                 program().write(tmp_path / "program"),
                 vmlinux().write(tmp_path / "vmlinux")):
        for _ in range(int(os.environ.get("DWUNWIND_DAMAGED_FILES", 150))):
            paths.append(tmp_path / str(len(paths)))
            paths[-1].write_bytes(damage(seed.read_bytes(), chance))

    files = json.loads(tool("check", "--json", *paths).stdout)["files"]
    assert len(files) == len(paths)
    assert {bool(each["unreadable"]) for each in files} == {True, False}
    tool("check", "--code", *paths)
    (tmp_path / "out").mkdir()
    tool("extract", *paths, tmp_path / "out")
    for path in paths[::10]:
        tool("dump", path, asan="detect_leaks=0")
