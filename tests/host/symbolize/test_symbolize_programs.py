# SPDX-License-Identifier: GPL-2.0
"""dwunwind symbolize on the stacks of user programs."""

import re
import shutil
import subprocess

import pytest

from symbolizing import (HEADER, HERE, Frame, build, build_id, frames, marked,
                         output_of, script, symbolize, symbols)

BUILDS = ["gcc -O2", "gcc -O0", "gcc -Os -no-pie", "gcc -O2 -gdwarf-4 -gz",
          "gcc -O2 -flto", "gcc -O2 -gsplit-dwarf", "clang -O2",
          "clang -O2 -fuse-ld=lld -ffunction-sections -Wl,--gc-sections"]


def at(function, inlined=False):
    return Frame(function, marked("stacks.c", function), inlined)


EXPECTED = {
    "inlined": [at("report"), at("inner", True), at("middle", True),
                at("ends_inlined"), at("main")],
    "noreturn": [at("report"), at("give_up"), at("never_returns"), at("main")],
}


@pytest.mark.parametrize("case", EXPECTED)
@pytest.mark.parametrize("command", BUILDS)
def test_return_addresses_are_in_their_calls(command, case):
    output, _ = symbolize(text=script(build(command), case, names=True))
    assert frames(output)[:len(EXPECTED[case])] == EXPECTED[case]


@pytest.mark.parametrize("command", BUILDS)
def test_interrupted_frame_is_not_adjusted(command):
    found = frames(symbolize(text=script(build(command), "signal"))[0])
    assert found[:3] == [at("report"), at("give_up"), at("handler")]
    assert found[4:7] == [at("trap", True), at("leaf"), at("main")]


def test_leaf_is_not_adjusted():
    address = hex(symbols(build())["leaf"])
    for operand in address, "leaf", "leaf+0x0":
        output, notes = symbolize(build(), operand)
        assert (frames(output), notes) == ([at("trap", True), at("leaf")], "")
    output, _ = symbolize("--file", build(), "--returns", address)
    assert at("leaf") not in frames(output)


def test_user_frame_below_the_kernel_is_not_adjusted():
    output, _ = symbolize(text=(
        f"{HEADER}\tffffffff81000c41 asm_exc_invalid_op+0x16 ([unknown])\n"
        f"\t{symbols(build())['leaf']:16x} leaf+0x0 ({build()})\n"))
    assert frames(output)[-2:] == [at("trap", True), at("leaf")]


@pytest.mark.parametrize("command", ["gcc -O2", "gcc -Os -no-pie"])
@pytest.mark.parametrize("style, names", [
    ("offset", False), ("address", True), ("dsoff", False), ("mmap", False)])
def test_each_kind_of_address(command, style, names):
    output, _ = symbolize(text=script(build(command), "inlined", style, names))
    assert frames(output)[:5] == EXPECTED["inlined"]


def test_unnamed_frame_is_placed_by_a_named_one():
    text = script(build(), "noreturn", "address", names=True)
    text = f"{build_id(build())} {build()}\n{text}"
    output, _ = symbolize(text=re.sub(r"report\+\w+", "[unknown]", text))
    assert frames(output)[:4] == EXPECTED["noreturn"]


def test_unknown_load_address_is_not_guessed():
    output, notes = symbolize(text=script(build(), "inlined", "address"))
    assert set(frames(output)) == {Frame("[unknown]", None)}
    assert "--show-mmap-events" in notes


@pytest.mark.parametrize("change", [
    lambda text: text,
    lambda text: text.replace("\n", "\r\n"),
    lambda text: "\ufeff" + text.expandtabs().rstrip(),
    lambda text: re.sub(r"\+0x\w+ \(", " (", text),
    lambda text: text.replace(HEADER, "cc1 \n"),
    lambda text: symbolize(text=text)[0],
], ids=["plain", "crlf", "pasted", "no-offsets", "comm-only", "our-own"])
def test_shapes_of_input(change):
    text = change(script(build(), "inlined", names=True))
    found = frames(symbolize(text=text)[0])
    assert found[:5] == EXPECTED["inlined"] and found[-1].function == "_start"


def test_folded():
    text = script(build(), "inlined").replace("prog", "a;b 1 2.5: x")
    [line] = symbolize("--folded", text=text * 3)[0].splitlines()
    assert line.startswith("a:b 1 2.5: x;_start;")
    assert line.endswith(";main;ends_inlined;middle;inner;report 3")
    output, _ = symbolize("--lines", text=text)
    assert f";inner stacks.c:{at('inner').line};" in output


def test_events_are_not_added_to_each_other():
    text = script(build(), "inlined")
    output, _ = symbolize("--folded", text=text * 2 + text.replace(
        "cpu-clock: ", "sched:sched_switch: prev_comm=a: b"))
    assert re.findall(r"^([^;]*);prog;.* (\d+)$", output, re.MULTILINE) == [
        ("cpu-clock", "2"), ("sched:sched_switch", "1")]


def test_bpftrace_map():
    text = "Attaching 1 probe...\n\n@[\n    leaf+0\n    spin+1\n]: 42\n"
    output, _ = symbolize("--folded", "--file", build(), text=text)
    assert re.fullmatch("spin;(count;)?leaf;trap 42\n", output)


def test_running_process():
    with subprocess.Popen([shutil.copy("/bin/cat", build().parent)], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cat:
        print(file=cat.stdin, flush=True)
        cat.stdout.readline()
        with open(f"/proc/{cat.pid}/maps") as maps:
            base, libc = re.search(r"^(\w+)-.* (/\S+/libc.so.6)$", maps.read(),
                                   re.MULTILINE).groups()
        offset = re.search(r"^(\w+) T qsort@", output_of("nm", "-D", libc),
                           re.MULTILINE)[1]
        output, _ = symbolize(f"--pid={cat.pid}",
                              hex(int(base, 16) + int(offset, 16)))
    assert frames(output)[-1].function == "qsort"


def test_stripped_file_and_its_debug_file(tmp_path):
    program = tmp_path / "odd (name) [1]"
    text = script(build(), "inlined", names=True).replace(str(build()),
                                                          str(program))
    output_of("objcopy", "--strip-debug", build(), program)
    output, notes = symbolize("--folded", text=text)
    assert output.endswith(";main;ends_inlined;report 1\n")
    assert notes.count(f"{program}: no debug information") == 1

    output_of("objcopy", "--only-keep-debug", build(), tmp_path / "lines")
    output_of("objcopy", "--strip-all",
              f"--add-gnu-debuglink={tmp_path}/lines", program)
    output, notes = symbolize("--folded", text=text)
    assert output.endswith(";ends_inlined;middle;inner;report 1\n")
    assert str(program) not in notes


def test_deleted_file():
    text = script(build(), "inlined", names=True).replace(
        str(build()), "/gone/stacks (deleted)")
    output, notes = symbolize("--folded", text=text)
    assert output.endswith(";main;ends_inlined;report 1\n")
    assert notes.count("the file is gone") == 1
    output, _ = symbolize("--folded", "--file", build(), text=text)
    assert output.endswith(";ends_inlined;middle;inner;report 1\n")


def test_rebuilt_file_gives_no_wrong_lines():
    text = script(build(), "inlined", names=True).replace(
        str(build()), str(build("gcc -O0")))
    output, notes = symbolize(text=text)
    assert frames(output)[:2] == [Frame("report", None),
                                  Frame("ends_inlined", None)]
    assert notes.count("do not match this file") == 1


@pytest.mark.parametrize("printed", [
    "_ZN4shop4TillIFviEEclEi", "shop::Till<void (int)>::operator()",
    "shop::Till<void (int)>::operator()(int)"])
def test_cxx_names(tmp_path, printed):
    program = tmp_path / "names"
    output_of("g++", "-O2", "-g", "-fno-ipa-sra", "-o", program,
              HERE / "names.cc")
    address = 0x55d199c00000 + symbols(program)["_ZN4shop4TillIFviEEclEi"]
    output, _ = symbolize(
        text=f"{HEADER}\t{address:16x} {printed}+0x0 ({program})\n")
    till = "shop::Till<void (int)>::"
    assert frames(output) == [
        Frame(till + "ring", marked("names.cc", "ring"), True),
        Frame(till + "operator()", marked("names.cc", "call"))]


def test_rust_names(tmp_path):
    file = tmp_path / "names.o"
    output_of("rustc", "-O", "-g", "--crate-type=lib", "--emit=obj", "-o",
              file, HERE / "names.rs")
    [mangled] = symbols(file)
    [frame] = frames(symbolize("--file", file, mangled)[0])
    assert re.fullmatch(r"<?names::Till<\[u8; 4\w*\]>>?::ring", frame.function)
    assert frame.line == marked("names.rs", "ring")
    assert ";" not in symbolize("--folded", "--file", file, mangled)[0]


def test_odd_bytes_stay_text():
    output, notes = symbolize(text=(
        b"\xff\x1b[2J 1 1.000001: e: \n\t 12 f\xc3\x07+0x1 (/no/\x1b]0;x)\n"))
    assert output == ("\\xff\\x1b[2J 1 1.000001: e: \n"
                      f"\t{0x12:16x} f\\xc3\\x07+0x1 (/no/\\x1b]0;x)\n\n")
    assert "\x1b" not in notes


@pytest.mark.parametrize("args, text, cause", [
    ([], b"", "has no addresses"),
    ([], b"some\nother text\n", "has no addresses"),
    ([], b"PERFILE2h\0\0\n", "perf script -i"),
    ([], HEADER.encode("utf-16"), "UTF-8"),
    (["--input=/bin/sh"], b"", "--file"),
    (["/"], b"", "directory"),
    (["--file", __file__, "0x10"], b"", "not an ELF file"),
    (["/no/such", "0x10"], b"", "not an address or a file"),
    (["--pid=x", "0x10"], b"", "process ID"),
])
def test_wrong_input_gets_one_line(args, text, cause):
    _, error = symbolize(*args, text=text, status=2)
    assert cause in error and error.count("\n") == 1


@pytest.mark.parametrize("record, show", [
    ("-g", ""), ("-g", "--header --show-mmap-events --show-task-events"),
    ("-g", "-F comm,ip,dso --show-mmap-events"),
    ("-g", "-G"), ("--call-graph=dwarf", ""),
    ("--sample-cpu", "--ns -F +pid"), ("-g", "-F +srcline"),
    ("-g", "-F +tod,+misc"), ("-g", "-F -time")])
def test_real_perf(tmp_path, record, show):
    data = tmp_path / "perf.data"
    if subprocess.run(["perf", "record", "-qN", "-e", "cpu-clock:u", "-F300",
                       record, "--buildid-mmap", "-kmono", "-o", data, build(),
                       "spin"]).returncode:
        pytest.skip("perf cannot sample on this machine")
    perf = ["perf", "script", "-i", data]
    text = subprocess.run(perf + show.split(), check=True,
                          capture_output=True).stdout
    stacks = re.findall(r"^(.*) (\d+)$", symbolize("--folded", text=text)[0],
                        re.MULTILINE)
    names = output_of(*perf, "-G", "-F", "ip,sym").split()[1::2]

    assert all(s.startswith("a:b 12 [3] \\xff;") for s, _ in stacks
               if "spin" in s)
    assert sum(int(count) for _, count in stacks) == len(names)
    assert sum(int(count) for stack, count in stacks
               if re.search(";spin(;count)?$", stack)) == names.count("spin")
    assert any(stack.endswith(";spin;count") for stack, _ in stacks)
