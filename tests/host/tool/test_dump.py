# SPDX-License-Identifier: GPL-2.0
"""`dwunwind dump` against readelf, for every architecture."""

from struct import pack

import pytest

from frametext import ours, parse, readelfs
from harness.cache import run
from tinyelf import (ALLOC, CODE, ET_REL, FIRST, PUSH, RELA, SECOND, SIZE,
                     THIRD, EhFrame, Elf, Section, debug_frame, program,
                     vmlinux)
from toolrun import HERE, LIBRARIES, check, names, tool

TARGETS = {
    "x86_64": [],
    "aarch64": ["-mbranch-protection=pac-ret+b-key"],
}


def assemble(tmp_path, target, sections):
    flags = ["--big"] if target == "sh4eb" else []
    target = target.removesuffix("eb")
    source = HERE / f"sample-{target}.S"
    if target in TARGETS:
        source = tmp_path / "sample.s"
        run("clang", f"--target={target}-linux-gnu", *TARGETS[target], "-O2",
            "-S", "-fno-addrsig", "-fasynchronous-unwind-tables",
            "-ffunction-sections", "-o", source, HERE / "sample.c")
    (tmp_path / "head.s").write_text(f".cfi_sections {sections}\n")
    run(f"{target}-linux-gnu-as", *flags, "-o", tmp_path / "sample.o",
        tmp_path / "head.s", source)
    run(f"{target}-linux-gnu-ld", *(["-EB"] if flags else []), "--eh-frame-hdr",
        "--no-relax", "-e", "main", "-o", tmp_path / "sample",
        tmp_path / "sample.o")
    return tmp_path / "sample.o", tmp_path / "sample"


def shapes(frames):
    return [[(at - rows[0][0], rules) for at, rules in rows]
            for _, rows in sorted(frames.items())]


@pytest.mark.parametrize("sections", [".eh_frame", ".debug_frame"])
@pytest.mark.parametrize("target", [*TARGETS, "riscv64", "sh4", "sh4eb"])
def test_agrees_with_readelf(tmp_path, target, sections):
    unlinked, linked = assemble(tmp_path, target, sections)
    if target == "riscv64":
        for kind in "SUB6", "SET8", "SET16", "SET32":
            assert f"R_RISCV_{kind} " in run("readelf", "-rW", unlinked)
    assert ours(linked, "--debug-frame") == readelfs(linked)
    assert ours(linked) == (readelfs(linked) if sections == ".eh_frame" else {})
    # readelf cannot apply all these relocations, but the linker has.
    assert shapes(ours(unlinked)) == shapes(readelfs(linked))
    for path in unlinked, linked:
        assert sum(map(len, ours(path, "--debug-frame").values())) > 8
        assert names(check(path)) <= {"debug-frame-only"}


@pytest.mark.parametrize("name", ["libc.so.6", "libgcrypt.so.20", "crt1.o"])
def test_agrees_with_readelf_on_debian(name):
    assert ours(LIBRARIES / name) == readelfs(LIBRARIES / name) != {}


def test_riscv_uleb128_pair(tmp_path):
    frames = EhFrame()
    frames.data = frames.data.replace(b"\x10\x01\x04\x0c\x07\x08\x90\x01",
                                      b"\x01\x01\x04\x0c\x02\x00\x00\x00")
    frames.fde(0, b"\x42\x0e\x80\x00")
    relocations = [(frames.index[0][1] + 8, 2, 0),
                   (len(frames.data) - 2, 60, 0x200),
                   (len(frames.data) - 2, 61, 0x20)]
    path = Elf({".text": Section(b"\x55" * SIZE, CODE),
                ".eh_frame": Section(frames.data, ALLOC),
                ".rela.eh_frame": Section(b"".join(
                    pack("<QIIq", offset, kind, 1, addend)
                    for offset, kind, addend in relocations),
                    kind=RELA, link=4, info=2)},
               symbols={b"f": (0, SIZE)}, kind=ET_REL,
               machine=243).write(tmp_path / "a.o")
    assert list(ours(path).values()) == [
        [(0, {"CFA": "sp+0"}), (2, {"CFA": "sp+480"})]]


def test_every_kind_of_rule(tmp_path):
    rules = (b"\x41\x08\x03\x09\x06\x05\x14\x0c\x02\x10\x0d\x02\x77\x00"
             b"\x16\x0e\x02\x77\x00\x8f\xe8\x07\x41\x0f\x02\x77\x08")
    path = program(EhFrame().fde(FIRST, rules)).write(tmp_path / "a")
    theirs = run("readelf", "--debug-dump=frames-interp", path).splitlines()
    assert tool("dump", path, "first").stdout.splitlines()[1:] == theirs[-5:-1]


def cfas(frames):
    return [(at, rules["CFA"]) for rows in frames.values()
            for at, rules in rows]


@pytest.mark.parametrize("place, expected", [
    ("second", [(SECOND, "rsp+8"), (SECOND + 1, "rsp+16")]),
    ("second+0", [(SECOND, "rsp+8")]),
    ("second+0x3f", [(THIRD - 1, "rsp+16")]),
    (".text+40", [(SECOND, "rsp+8")]),
    ("0x1041", [(SECOND + 1, "rsp+16")]),
    ("1080", [(THIRD, "rsp+8")]),
    ("+0x1002", [(FIRST + 2, "rsp+16")])])
def test_places(tmp_path, place, expected):
    assert cfas(ours(program().write(tmp_path / "a"), place)) == expected


@pytest.mark.parametrize("place, status, message", [
    ("second", 1, "no CFI at second+0x0"), ("0x1044", 1, "at second+0x4"),
    ("0x9000", 1, "no code at 0x9000"), ("nowhere", 2, "no function 'nowhere'"),
    ("", 2, "no function"), ("+0x20", 2, "no code at offset 0x20")])
def test_places_with_no_rule(tmp_path, place, status, message):
    elf = program(EhFrame().fde(FIRST))
    elf.sections[".text"].data = b"\xf4" * 3 * SIZE
    result = tool("dump", elf.write(tmp_path / "a"), place)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_debug_frame_fills_gaps_on_request(tmp_path):
    elf = program(EhFrame().fde(FIRST).fde(SECOND + 8, b"", 8))
    elf.sections[".debug_frame"] = Section(debug_frame(
        (FIRST, SIZE, b"\x0e\x20"), (SECOND, SIZE, b"\x0e\x30")))
    blocks = tool("dump", "--debug-frame",
                  elf.write(tmp_path / "a")).stdout.split("\n\n")
    assert [row for block in blocks for row in cfas(parse(block))] == [
        (FIRST, "rsp+8"), (FIRST + 1, "rsp+16"), (SECOND, "rsp+48"),
        (SECOND + 8, "rsp+8"), (SECOND + 16, "rsp+48")]


NO_EH_FRAME = """
    .cfi_sections .debug_frame
    .type framed, @function
framed:
    .cfi_startproc
    push %rbx
    .cfi_def_cfa_offset 800
    sub $32, %rsp
    xor %ebx, %ebx
    add $32, %rsp
    pop %rbx
    ret
    .cfi_endproc
    .size framed, . - framed
    .balign 32
    .type lost, @function
lost:
    jmp *%rax
    .size lost, . - lost
"""


def test_rules_from_code_and_not_from_debug_frame(tmp_path):
    (tmp_path / "a.s").write_text(NO_EH_FRAME)
    run("gcc", "-nostdlib", "-static", "-Wl,-e,framed,-Ttext=0x10000", "-o",
        tmp_path / "a", tmp_path / "a.s")
    text = tool("dump", tmp_path / "a", "framed").stdout
    assert [line.lstrip("0").split() for line in text.splitlines()] == [
        line.split() for line in """\
            no FDE pc=0000000000010000..000000000001000d machine-code framed
            LOC   CFA    rbx  ra
            10000 rsp+8  s    c-8 by return
            10001 rsp+16 c-16 c-8 by return
            10005 rsp+48 c-16 c-8 by return
            1000b rsp+16 c-16 c-8 by return
            1000c rsp+8  s    c-8 by return""".splitlines()]
    assert tool("dump", tmp_path / "a").stdout == text
    assert "rsp+48" in tool("dump", tmp_path / "a", "framed+7").stdout
    assert "rsp+800" in tool("dump", "--debug-frame", tmp_path / "a").stdout
    nothing = tool("dump", tmp_path / "a", "lost")
    assert (nothing.returncode, nothing.stdout) == (1, "")


def test_a_bad_record_is_left_out(tmp_path):
    path = program(EhFrame().fde(FIRST, PUSH + b"\x3f").fde(SECOND, b"")).write(
        tmp_path / "a")
    result = tool("dump", path)
    assert cfas(parse(result.stdout)) == [(SECOND, "rsp+8")]
    assert "bad records" in result.stderr


def test_what_contradicts_orc_has_no_rule(tmp_path):
    path = vmlinux((8, "sp", 24), (9, "sp", 16)).write(tmp_path / "vmlinux")
    assert cfas(ours(path, "second"))[1:] == [
        (SECOND + 1, "rsp+16"), (SECOND + 8, "none:"), (SECOND + 9, "rsp+16")]
