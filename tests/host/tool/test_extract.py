# SPDX-License-Identifier: GPL-2.0
"""An extracted file gives the module all that its debug file would."""

import os
import re
import resource

import pytest

from harness.cache import run
from tinyelf import (ALLOC, FIRST, EhFrame, Section, program, sound_frames,
                     vmlinux)
from toolrun import check, debug_module, debug_vmlinux, found, tool


def rules(path, section):
    """Without the titles' names, which only the debug file has."""
    return re.sub(r"_frame .*", "", tool("dump", path, section).stdout)


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("eu-readelf", "-n", path))[1]


@pytest.mark.cross_section("xfs")
@pytest.mark.parametrize("module", [None, "xfs"])
def test_same_rules_from_a_small_standard_file(tmp_path, kernel, module):
    series = kernel.name
    whole = debug_module(series, module) if module else debug_vmlinux(series)
    assert tool("extract", whole, tmp_path).returncode == 0
    [small] = tmp_path.iterdir()
    assert small.name == (f"{module}.ko" if module else "vmlinux")
    assert small.stat().st_size < whole.stat().st_size / 100
    assert run("eu-elflint", "--debuginfo", small) == "No errors\n"
    assert build_id(small) == build_id(whole)

    text = rules(small, ".text")
    assert "contradicts ORC" in text or series == "6.1"
    assert text == rules(whole, ".text")
    assert rules(small, ".init.text") == "" != rules(whole, ".init.text")
    assert check(small)["errors"] == 0

    assert tool("extract", small, "-o", tmp_path / "again").returncode == 0
    assert (tmp_path / "again").read_bytes() == small.read_bytes()


def test_anchors_are_unique_names_in_their_own_sections(tmp_path):
    whole = debug_module("6.12", "xfs")
    tool("extract", whole, tmp_path / "small")

    def symbols(path):
        return [(line.split()[-1], line.split("\t")[0].split()[-1])
                for line in run("objdump", "-t", path).splitlines()
                if "\t" in line]

    anchors, everything = symbols(tmp_path / "small"), symbols(whole)
    assert {".text", ".exit.text"} <= {section for _, section in anchors}
    for anchor in anchors:
        assert [each for each in everything if each[0] == anchor[0]] == [anchor]


@pytest.mark.parametrize("frames, section", [
    (sound_frames(), ".eh_frame"), (EhFrame().fde(FIRST), ".debug_frame")])
def test_of_two_sections_the_fuller_is_kept(tmp_path, frames, section):
    elf = vmlinux((8, "sp", 24), (9, "sp", 16))
    elf.sections[".eh_frame"] = Section(frames.data, ALLOC)
    tool("extract", elf.write(tmp_path / "whole"), tmp_path / "small")
    assert re.findall(r"\.\w+_frame",
                      run("readelf", "-SW", tmp_path / "small")) == [section]
    report = check(tmp_path / "small")
    assert report["rows"] == 6
    assert [each["size"] for each in found(report, "orc-mismatch")] == [1]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    output = tmp_path / "output"
    output.write_text("old")
    result = tool("extract", debug_module("6.12", "xfs"), output,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE,
                                                        (4096, 4096)))
    assert result.returncode == 2 and "cannot write" in result.stderr
    assert list(tmp_path.iterdir()) == [output]
    assert output.read_text() == "old"


def test_a_reader_of_the_old_file_keeps_it(tmp_path):
    output = tmp_path / "output"
    output.write_text("old")
    with output.open() as reader:
        tool("extract", vmlinux().write(tmp_path / "whole"), output,
             umask=0o027)
        assert reader.read() == "old"
    assert check(output)["rows"] == 6
    assert output.stat().st_mode & 0o777 == 0o640


def test_refusals(tmp_path):
    whole = vmlinux().write(tmp_path / "vmlinux")
    before = whole.read_bytes()
    os.mkfifo(tmp_path / "fifo")
    for cause, *args in [
            ("it is the input", whole, whole),
            ("it is the input", whole, tmp_path),
            ("not a regular file", whole, tmp_path / "fifo"),
            ("No such file", whole, tmp_path / "missing/output"),
            ("must be a directory", whole, whole, tmp_path / "output"),
            ("where to write", whole),
            ("neither a vmlinux nor a kernel module",
             program().write(tmp_path / "program"), tmp_path / "output")]:
        result = tool("extract", *args)
        assert result.returncode == 2 and cause in result.stderr
    assert whole.read_bytes() == before
    assert len(list(tmp_path.iterdir())) == 3
