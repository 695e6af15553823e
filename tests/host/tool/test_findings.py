# SPDX-License-Identifier: GPL-2.0
"""Plants the fault behind each finding of `dwunwind check`."""

import json
import re
from struct import pack

import pytest

from harness import ROOT
from harness.cache import run
from tinyelf import (ALLOC, AT_ENTRY, CODE, EH_FRAME, ET_REL, FIRST, HDR,
                     NOBITS, ORC_FORMATS, PT_LOAD, PUSH, SECOND, SIZE, TEXT,
                     THIRD, EhFrame, Elf, Section, cie, debug_frame,
                     eh_frame_hdr, program, sound_frames, uleb, vmlinux)
from toolrun import HERE, check, found, names, tool


def second_is(*args, **kwargs):
    return EhFrame().fde(FIRST).fde(SECOND, *args, **kwargs).fde(THIRD)


def cfa_expression(code):
    return b"\x0f" + uleb(len(code)) + code


BAD_RECORDS = {
    "truncated-record": second_is(b"\x0e\x80"),
    "bad-cie-pointer": second_is(cie_offset=3),
    "bad-cie-version": second_is(own_cie=cie(version=2)),
    "cie-too-large": second_is(own_cie=cie(AT_ENTRY + bytes(600))),
    "bad-augmentation": second_is(own_cie=cie(letters=b"zQ")),
    "bad-address-size": second_is(own_cie=cie(version=4, sizes=b"\3\0")),
    "bad-encoding": second_is(own_cie=cie(encoding=0x07)),
    "unknown-opcode": second_is(PUSH + b"\x3f"),
    "bad-location": second_is(PUSH + b"\x01" + pack("<Q", SECOND)),
    "bad-offset": second_is(b"\x0e" + uleb(1 << 32)),
    "bad-register": second_is(b"\x0d\x11"),
    "no-cfa": second_is(b"", own_cie=cie(b"\x90\x01")),
    "state-underflow": second_is(b"\x0b"),
    "state-too-deep": second_is(b"\x0a" * 33),
    "expression-too-large": second_is(cfa_expression(b"\x96" * 1025)),
    "fde-outside-code": second_is(size=0x1000),
}
# These come before the FDE's address, so only the record can be named.
NO_ADDRESS = {"bad-cie-pointer", "bad-cie-version", "cie-too-large",
              "bad-augmentation", "bad-address-size", "bad-encoding"}

DOUBTFUL_RULES = [
    ("cfa-after-expression", 2,
     second_is(b"\x41" + cfa_expression(b"\x77\x08") + b"\x41\x0d\x07")),
    ("advance-past-end", 1, second_is(PUSH + b"\x02\x80\x0e\x08")),
    ("bad-expression", 1, second_is(b"\x41" + cfa_expression(b"\x22"))),
    ("bad-expression", 1, second_is(b"\x41\x10\x03\x01\xe0")),
    ("cfa-below-sp", 1, second_is(b"\x41\x13\x01")),
    ("cfa-below-sp", 1, second_is(b"\x41\x0e\x00")),
    ("misaligned-cfa", 1, second_is(b"\x41\x0e\x0c")),
    ("no-return-address", 0, second_is(own_cie=cie(b"\x0c\x07\x08"))),
]

INDEX = sound_frames().index
BAD_INDEXES = [
    ("bad-eh-frame-hdr", "version", eh_frame_hdr(INDEX, version=2)),
    ("bad-eh-frame-hdr", "claims 5 more", eh_frame_hdr(INDEX, extra=5)),
    ("bad-eh-frame-hdr", "outside", eh_frame_hdr(INDEX, eh_frame=1 << 24)),
    ("eh-frame-hdr-mismatch", "but it is at 0x3000",
     eh_frame_hdr(INDEX, eh_frame=EH_FRAME + 4)),
    ("eh-frame-hdr-mismatch", "out of order", eh_frame_hdr(INDEX[::-1])),
    ("eh-frame-hdr-mismatch", "no entry", eh_frame_hdr(INDEX[:2])),
    ("eh-frame-hdr-mismatch", "not point at an FDE",
     eh_frame_hdr([(FIRST, 0), *INDEX[1:]])),
    ("eh-frame-hdr-mismatch", "the FDE for 0x1040",
     eh_frame_hdr([(FIRST, INDEX[1][1]), *INDEX[1:]])),
]


def one_function(size, instructions=b"", cfi_size=0):
    frames = EhFrame().fde(0x10000, instructions, size)
    return Elf({".text": Section(b"", CODE, kind=NOBITS, size=size),
                ".eh_frame": Section(frames.data, ALLOC, size=cfi_size)},
               kind=ET_REL)


def with_segments(change):
    elf = program()
    elf.segments = change(elf.segments)
    return elf


def without(elf, section):
    del elf.sections[section]
    return elf


BAD_FILES = {
    "section-too-large": lambda: one_function(8, cfi_size=129 << 20),
    "code-too-large": lambda: one_function(3 << 30),
    "too-many-rows": lambda: one_function(
        1 << 25, b"\x41\x0e\x10\x41\x0e\x08" * (1 << 23) + PUSH),
    "too-many-rules": lambda: one_function(1 << 20, b"".join(
        b"\x41\x0e" + uleb(8 * i) for i in range(1, 270000))),
    "too-complex": lambda: one_function(
        1 << 20, cfa_expression(b"\x96" * 1000 + b"\x77\x08") + b"\x41" * 9000),
    "bad-segments": lambda: with_segments(lambda s: [s[0], *s]),
    "unreadable": lambda: with_segments(
        lambda s: [*s, (PT_LOAD, 5, 1 << 20, 16)]),
    "eh-frame-unreachable": lambda: with_segments(lambda s: s[:1]),
    "not-loadable": lambda: without(vmlinux(), ".notes"),
}


@pytest.fixture
def report_on(tmp_path):
    return lambda elf: check(elf.write(tmp_path / "planted"))


def places(findings):
    return [(each["function"], each["offset"], each["size"])
            for each in findings]


@pytest.mark.parametrize("section_headers", [True, False])
def test_a_sound_file_has_no_findings(report_on, section_headers):
    elf = program()
    elf.section_headers = section_headers
    report = report_on(elf)
    assert report["findings"] == []
    assert (report["fdes"], report["rows"]) == (3, 6)
    assert report["covered_bytes"] == report["code_bytes"] == 3 * SIZE


@pytest.mark.parametrize("name", BAD_RECORDS)
def test_a_bad_record_costs_only_itself(report_on, name):
    frames = BAD_RECORDS[name]
    report = report_on(program(frames))
    [error] = found(report, name)
    assert (report["errors"], report["rows"]) == (1, 4)
    assert (error["section"], error["record"]) == (".eh_frame",
                                                   frames.index[1][1])
    assert error["function"] == (None if name in NO_ADDRESS else "second")
    assert places(found(report, "no-cfi")) == [("second", 0, SIZE)]


def test_bad_length(report_on):
    frames = sound_frames()
    at = frames.index[1][1]
    frames.data = frames.data[:at] + pack("<I", 999) + frames.data[at + 4:]
    report = report_on(program(frames))
    assert [each["record"] for each in found(report, "bad-length")] == [at]
    assert (report["errors"], report["covered_bytes"]) == (1, SIZE)


def test_overlap_and_duplicate(report_on):
    for frames in second_is(size=SIZE + 1), sound_frames().fde(SECOND):
        report = report_on(program(frames))
        assert places(report["findings"]) == [("second", 0, None)]
        assert names(report) == {"fde-overlap"}


def test_an_empty_fde_is_no_fault(report_on):
    frames = sound_frames().fde(SECOND, b"", size=0)
    assert report_on(program(frames))["findings"] == []


def test_fde_for_data_in_the_code_segment(report_on):
    elf = program(sound_frames().fde(TEXT + 0x800))
    elf.segments[0] = (PT_LOAD, 5, TEXT, HDR - TEXT)
    [error] = report_on(elf)["findings"]
    assert (error["name"], error["address"]) == ("fde-outside-code", "0x1800")


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_fault_that_costs_the_file(report_on, name):
    assert names(report_on(BAD_FILES[name]()), "error") == {name}


def test_no_memory(tmp_path):
    elf = one_function(1 << 20, b"\x41\x0e\x10\x41\x0e\x08" * (1 << 18))
    result = tool("check", "--json", elf.write(tmp_path / "large"),
                  asan="allocator_may_return_null=1:max_allocation_size_mb=2")
    assert names(json.loads(result.stdout)["files"][0], "error") == {
        "no-memory"}


@pytest.mark.parametrize("name, cause, hdr", BAD_INDEXES,
                         ids=[case[1] for case in BAD_INDEXES])
def test_a_bad_index(report_on, name, cause, hdr):
    [error] = report_on(program(hdr=hdr))["findings"]
    assert (error["severity"], error["name"]) == ("error", name)
    assert cause in error["cause"]


def test_an_index_that_a_debug_file_leaves_out(report_on):
    elf = program()
    for section in elf.sections.values():
        section.kind = NOBITS
    elf.sections[".debug_frame"] = Section(debug_frame((FIRST, SIZE, PUSH)))
    assert report_on(elf)["errors"] == 0


def test_an_empty_index_of_an_empty_section(report_on):
    elf = program(hdr=eh_frame_hdr([]))
    elf.sections[".eh_frame"].data = b""
    elf.segments[1] = (PT_LOAD, 4, HDR, EH_FRAME - HDR)
    assert names(report_on(elf)) == {"no-cfi"}


@pytest.mark.parametrize("name, offset, frames", DOUBTFUL_RULES,
                         ids=[case[0] for case in DOUBTFUL_RULES])
def test_a_doubtful_rule(report_on, name, offset, frames):
    [warning] = report_on(program(frames))["findings"]
    assert (warning["severity"], warning["name"]) == ("warning", name)
    assert (warning["function"], warning["offset"]) == ("second", offset)


def test_missing_cfi_is_told_by_function(report_on):
    report = report_on(program(EhFrame().fde(FIRST, size=SIZE - 8)))
    assert places(found(report, "no-cfi")) == [
        ("first", SIZE - 8, 8), ("second", 0, SIZE), ("third", 0, SIZE)]
    assert (report["covered_bytes"], report["code_bytes"]) == (SIZE - 8,
                                                               3 * SIZE)


def test_padding_is_not_code(report_on):
    elf = program(second_is(size=SIZE - 8))
    elf.sections[".text"].data = (b"\x55" * (2 * SIZE - 8) +
                                  b"\x66\x0f\x1f\x44\0\0\xcc\x90" +
                                  b"\x55" * SIZE)
    assert report_on(elf)["findings"] == []


def test_debug_frame_fills_gaps(report_on):
    elf = program(EhFrame().fde(FIRST).fde(THIRD))
    discarded = [(0, 8, b""), (2**64 - 1, 8, b"")]
    elf.sections[".debug_frame"] = Section(debug_frame(
        (FIRST, SIZE, PUSH), (SECOND, SIZE, PUSH), *discarded))
    report = report_on(elf)
    [warning] = report["findings"]
    assert (warning["name"], warning["size"]) == ("debug-frame-only", SIZE)
    assert report["covered_bytes"] == 3 * SIZE


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("address", ["0", "0x10000"])
def test_records_of_discarded_functions(tmp_path, linker, address):
    (tmp_path / "gone.c").write_text("extern volatile int v;" + "".join(
        f"void gone{n}(void) {{ {'v++;' * n} }}" for n in (3, 40, 2)))
    (tmp_path / "kept.c").write_text(
        "volatile int v; void kept(void) { v++; }"
        "void _start(void) { kept(); kept(); kept(); }")
    run("gcc", "-g", "-fno-asynchronous-unwind-tables", "-static", "-nostdlib",
        f"-fuse-ld={linker}", f"-Wl,--gc-sections,-Ttext={address}", "-o",
        tmp_path / "program", tmp_path / "gone.c", tmp_path / "kept.c")
    assert names(check(tmp_path / "program", "--code")) == {"debug-frame-only"}


@pytest.mark.parametrize("series", ORC_FORMATS)
@pytest.mark.parametrize("base, offset, name", [
    ("sp", 24, "orc-mismatch"), ("regs", 0, "orc-mismatch"),
    ("end", 0, "orc-mismatch"), ("switched", 16, "stack-switch"),
    ("sp", 16, None), ("bp", 32, None), ("undefined", 0, None)])
def test_cfi_against_orc(report_on, series, base, offset, name):
    report = report_on(vmlinux((8, base, offset), (12, "sp", 16),
                               series=series))
    assert names(report, "warning") == names(report) == {name} - {None}
    assert places(report["findings"]) == [("second", 8, 4)] * bool(name)


def test_orc_of_unknown_format(report_on):
    elf = vmlinux()
    elf.sections[".orc_unwind"].data += bytes(12)
    assert names(report_on(elf)) == {"orc-unreadable"}


@pytest.mark.cross_section
def test_debians_kernel_switches_stacks(kernel):
    report = check(kernel.debug_vmlinux)
    switching = {each["function"] for each in found(report, "stack-switch")}
    assert report["errors"] == 0
    assert {"common_interrupt", "sysvec_apic_timer_interrupt"} <= switching
    assert all(re.search("sysvec|interrupt|softirq|upcall|oops", function)
               for function in switching)
    assert 30 <= len(switching) <= 50
    assert 200 <= len(found(report, "orc-mismatch")) <= 1000
    assert report["covered_bytes"] > 0.98 * report["code_bytes"]


def test_every_name_is_planted_and_documented():
    sources = ((ROOT / "kernel/core/error.c").read_text() +
               (ROOT / "tools/dwunwind/commands/check/findings.c").read_text())
    known = set(re.findall(r'\] =[ {\s]+"([a-z-]+)"', sources)) - {"ok"}
    only_in_status = {"over-budget", "cancelled", "not-elf", "wrong-machine"}
    tests = open(__file__).read() + (HERE / "test_check_code.py").read_text()
    planted = set(re.findall(r'"([a-z-]+)"', tests))
    page = (ROOT / "Documentation/findings.rst").read_text()
    headings = "\n".join(re.findall(r"^``.*``$", page, re.MULTILINE))
    assert len(known) > 40
    assert known - only_in_status <= planted
    assert known - only_in_status == set(re.findall(r"``(.+?)``", headings))
