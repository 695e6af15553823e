# SPDX-License-Identifier: GPL-2.0
"""Names from less usual places, and text that is no profile."""

import re
import subprocess
from pathlib import Path

import pytest

from harness.programs import tool
from symbolizing import (HEADER, HERE, Frame, build, frames, marked, output_of,
                         script, symbolize, symbols)

WHOLE = ";main;ends_inlined;middle;inner;report 1\n"


def test_a_label_within_a_function_is_no_function(tmp_path):
    program = tmp_path / "label"
    subprocess.run(["gcc", "-nostdlib", "-xassembler", "-", "-o", program],
                   text=True, check=True, input="""
        .globl _start; _start: .cfi_startproc; nop; again: nop; nop; jmp again
        .cfi_endproc; .type _start, @function; .size _start, . - _start\n""")
    address = hex(symbols(program)["again"] + 1)
    for place in address, "again+1":
        assert " _start+0x2 " in symbolize(program, place)[0]
    assert "_start+0x2" in output_of(tool(), "dump", program, address)


def test_functions_with_no_symbols_stay_apart(tmp_path):
    program = tmp_path / "postgres"
    output_of("strip", "-o", program, build())
    text = script(build(), "inlined").replace(str(build()), str(program))
    start = symbols(build())
    assert symbolize("--folded", text=text)[0].endswith("".join(
        f";postgres+{start[name]:#x}"
        for name in ("main", "ends_inlined", "report")) + " 1\n")


@pytest.mark.parametrize("command", [
    "gcc -O2", "gcc -O2 -fcf-protection -Wl,-z,ibtplt",
    "clang -O2 -fuse-ld=lld"])
def test_stubs_are_named_as_objdump_does(command):
    stubs = re.findall(r"(?m)^(\w+) <(\w+@plt)>:$",
                       output_of("objdump", "-d", build(command)))
    output, _ = symbolize(build(command), *(
        hex(int(start, 16) + 4) for start, _ in stubs))
    assert len(stubs) > 3
    assert [frame.function for frame in frames(output)] == [
        name for _, name in stubs]


@pytest.mark.parametrize("flags", [
    "", "-buildmode=pie", "-buildmode=pie -ldflags=-linkmode=external"])
def test_stripped_go(tmp_path, flags):
    whole, program = tmp_path / "whole", tmp_path / "stripped"
    output_of("go", "build", *flags.split(), "-o", whole, HERE / "names.go")
    output_of("strip", "-o", program, whole)
    address = symbols(whole)["main.report"] + int(output_of(program))
    output, notes = symbolize("--returns", program, hex(address))
    assert (frames(output), notes) == ([
        Frame(f"main.{name}", marked("names.go", name), name != "outer")
        for name in ("inner", "middle", "outer")], "")
    assert f"{HERE}/names.go:" in output


@pytest.mark.parametrize("apart", [False, True])
def test_zstd(tmp_path, apart):
    program, packed = tmp_path / "stacks", tmp_path / "stacks.debug"
    output_of("objcopy", "--compress-debug-sections=zstd", build(),
              packed if apart else program)
    if apart:
        output_of("objcopy", "-S", f"--add-gnu-debuglink={packed}", build(),
                  program)
    text = script(build(), "inlined").replace(str(build()), str(program))
    output, notes = symbolize("--folded", text=text)
    assert output.endswith(WHOLE) and str(program) not in notes


def test_dwp_is_read_or_named():
    program = build("gcc -O2 -gdwarf-4 -gsplit-dwarf")
    output_of("dwp", "-e", program, "-o", f"{program}.dwp")
    for unit in program.parent.glob("*.dwo"):
        unit.unlink()
    output, notes = symbolize(text=script(program, "inlined"))
    if ".dwp needs elfutils" in notes:
        assert frames(output)[:2] == [Frame("report", None),
                                      Frame("ends_inlined", None)]
    else:
        assert frames(output)[1] == Frame("inner", marked("stacks.c", "inner"),
                                          True)


@pytest.mark.parametrize("shown", [0x7f0000002010, 0x5010],
                         ids=["address", "offset"])
def test_code_in_a_memfd(shown):
    gone = subprocess.Popen(["true"])
    gone.wait()
    pid, memfd = gone.pid, "/memfd:doublemapper (deleted)"
    perf_map = Path(f"/tmp/perf-{pid}.map")
    perf_map.write_text("7f0000002000 40 Old::Run()\n"
                        "0x7f0000002008 10 App::Run()\n7f0000001000 8 No()\n")
    try:
        output, _ = symbolize("--folded", text=(
            f"dotnet {pid} 1.000000: PERF_RECORD_MMAP2 {pid}/{pid}: "
            f"[0x7f0000002000(0x1000) @ 0x5000 00:01 9 0]: r-xs {memfd}\n"
            f"dotnet {pid} 1.000001: cpu-clock:\n"
            f"\t{shown:16x} [unknown] ({memfd})\n"
            f"\t{shown + 0x20:16x} [unknown] ({memfd})\n\n"))
    finally:
        perf_map.unlink()
    assert output == "dotnet;Old::Run();App::Run() 1\n"


def test_memleak():
    text = """\
Attaching to pid 5193, Ctrl+C to quit.
[11:16:33] Top 10 stacks with outstanding allocations:
\t80 bytes in 5 allocations from stack
\t\tgrow+0x6d [server]
\t\t[unknown] [server]
\t\tmain+0x20 [server]
\t4096 bytes in 1 allocations from stack
\t\t0x00005583f3a01189\tload+0x19 [server]
\t\t0x00005583f3a011c0\tmain+0x30 [server]
"""
    output, notes = symbolize("--folded", text=text)
    assert output == "main;[unknown];grow 80\nmain;load 4096\n"
    assert "linux-image" not in notes


FOREIGN = {
    "dmesg": """\
[  812.101010] app[71]: segfault at 0 ip 000055d199c2226e sp 00007ffd4c2a1b50 \
error 4 in app[55d199c22000+1000]
[  812.101011] RSP: ffffffff81000010
[  812.101012]  vfs_read+0x1b/0x300
""",
    "bare": "app[71]: segfault at 0 ip 000055d199c2226e sp 00007ffd4c2a1b50\n",
    "journal": "Dec 02 03:04:05 host kernel:  ksys_read+0x6d/0xf0\n",
    "prose": "Warning:\n  indented\n\n\t12 things\r\n",
    "bcc": "  no_such+0x1\n  nor_this+0x2\n    42\n",
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_other_text_passes_unchanged(kind):
    stack = script(build(), "inlined", names=True)
    output, _ = symbolize(text=stack + FOREIGN[kind])
    assert output == symbolize(text=stack)[0] + FOREIGN[kind]


@pytest.mark.parametrize("kind", FOREIGN)
def test_other_text_is_not_counted(kind):
    output, error = symbolize("--folded", text=FOREIGN[kind], status=2)
    assert output == "" and re.search("has no addresses|line 3 is neither",
                                      error)


def test_many_missing_files_get_few_lines():
    _, notes = symbolize("--folded", text="".join(
        f"{HEADER}\t{0x10:16x} f+0x1 (/no/{n})\n\n" for n in range(5000)))
    assert notes.count("\n") == 11 and "4990 more" in notes
