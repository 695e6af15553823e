# SPDX-License-Identifier: GPL-2.0
"""Real files: every row is libdw's, and `check` finds no false error."""

import json
import os
import re
from pathlib import Path

import pytest

import harness
from frametext import ours, readelfs
from harness.cache import run
from toolrun import LIBRARIES, built, debug_module, debug_vmlinux, tool

BATCH = 100


def compare(*paths):
    """Return the rows, and the files in which libdw refused some."""
    lines = run(built("libdw-rows"), *paths).splitlines()
    assert [line for line in lines if line.startswith("differs")][:20] == []
    assert len(lines) == len(paths)
    counts = [[int(word) for word in line.split()[:3]] for line in lines]
    return (sum(rows for rows, _, _ in counts),
            [path for path, count in zip(paths, counts) if count[2]])


@pytest.mark.parametrize("name", ["libc.so.6", "libstdc++.so.6",
                                  "libcrypto.so.3"])
def test_library(name):
    rows, refused = compare(LIBRARIES / name)
    assert rows > 20000 and not refused


@pytest.mark.cross_section
def test_kernel(kernel):
    rows, refused = compare(kernel.debug_vmlinux,
                            debug_module(kernel.name, "xfs"))
    assert rows > 300000 and not refused


def elf_type(path):
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        header = file.read(18)
    return header[16] if header[:4] == b"\x7fELF" and header[17:] else None


def is_real(path, error):
    """Does readelf, too, show FDEs that overlap or lie outside the code?"""
    text = run("readelf", "-SW", "--debug-dump=frames,no-follow-links", path)
    code = [(int(addr, 16), int(size, 16)) for addr, size in re.findall(
        r"PROGBITS +(\w+) \w+ (\w+) \w+ +W?AX", text)]
    own = text.split(f"Contents of the {error['section']} section")[-1]
    fdes = {int(record, 16): (int(start, 16), int(end, 16))
            for record, start, end in re.findall(
                r"^(\w+) .* FDE cie=\w+ pc=(\w+)\.\.(\w+)",
                own.split("Contents of")[0], re.MULTILINE)}
    start, end = fdes.pop(error["record"])
    if error["name"] == "fde-overlap":
        return any(max(a, start) < min(b, end) for a, b in fdes.values())
    return error["name"] == "fde-outside-code" and not any(
        addr <= start and end <= addr + size for addr, size in code)


def sweep(top):
    paths = [path for path in sorted(top.rglob("*")) if elf_type(path)]
    sound, rows, unreadable, faulty = [], 0, 0, 0
    for at in range(0, len(paths), BATCH):
        for report in json.loads(tool("check", "--json",
                                      *paths[at:at + BATCH]).stdout)["files"]:
            path = Path(report["file"])
            if cause := report["unreadable"]:
                assert re.match("unsupported arch|a separate debug file|"
                                "a stripped", cause), report
                unreadable += 1
            elif report["errors"]:
                error = report["findings"][-1]
                assert is_real(path, error), (path, error)
                print(path, error["name"])
                faulty += 1
            else:
                sound.append(path)
    for at in range(0, len(sound), BATCH):
        count, refused = compare(*sound[at:at + BATCH])
        rows += count
        objects = [path for path in sound[at:at + BATCH]
                   if elf_type(path) == 1 and path.suffix != ".ko"]
        for path in refused + objects:
            assert ours(path) == readelfs(path), path
    print(f"{top}: {len(paths)} files, {unreadable} refused, {faulty} with "
          f"errors, {rows} rows agree")
    assert rows > 100000


@pytest.mark.slow
@pytest.mark.parametrize("top", ["/usr/bin", "/usr/lib"])
def test_every_file_of_the_system(top):
    sweep(Path(top))


@pytest.mark.slow
@pytest.mark.parametrize("series", ["6.1", "6.12", "7.3"])
def test_every_debug_module(series):
    sweep(harness.find_kernel(series).files.debug_modules)
    assert compare(debug_vmlinux(series))[0] > 300000
