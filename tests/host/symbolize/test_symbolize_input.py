# SPDX-License-Identifier: GPL-2.0
"""However a profile was printed or saved, it folds to the same stacks."""

import gzip
import re

import pytest

from symbolizing import HEADER, build, script, symbolize

FRAMES = (f"\t{0x1139:16x} inner+0x9 (/no/such)\n"
          f"\t{0xadd:16x} outer+0x1d (/no/such)\n")
THREE = 3 * f"{HEADER}{FRAMES}\n"
# Each field as perf pads it
TID, IDS, CPU, MISC = f"{812:5} ", f"{811:7}/{812:<7} ", "[001] ", "U     "
TOD, TIME = "2026-01-02 03:04:05.678901 ", "  607.192356: "
PERIOD, EVENT = f"{250000:10} ", "cpu-clock:ppp: "
TRACE = "sched:sched_switch: prev_comm=a 12345 [003] prev_pid=1 ==> x: y"


def fold(text):
    output, notes = symbolize("--folded", text=text)
    return output, [line for line in notes.splitlines() if "/no/" not in line]


@pytest.mark.parametrize("fields", [
    "", TID, IDS, TIME, CPU, MISC, TOD, PERIOD, EVENT, TRACE, TID + TRACE,
    TID + PERIOD + EVENT, TID + CPU + PERIOD + EVENT, TID + MISC + TIME,
    TID + TOD + TIME + PERIOD + EVENT, TIME + PERIOD + EVENT,
    TID + "  1 " + TIME,
    IDS + CPU + MISC + TOD + TIME + PERIOD + EVENT + f"{0x7ffe1234:16x}"])
def test_no_field_is_taken_for_the_name(fields):
    names = ["123", "cc1", "kworker/0:1", "tmux: server", "worker 12"]
    text = "".join(f"{name} {fields}\n{FRAMES}\n" for name in names)
    assert fold(text) == (
        "".join(f"{name};outer;inner 1\n" for name in names), [])


@pytest.mark.parametrize("header", ["", TID, IDS + CPU, TIME, TOD, EVENT])
def test_without_a_name(header):
    assert fold(2 * f"{header}\n{FRAMES}\n") == ("outer;inner 2\n", [])


@pytest.mark.parametrize("header, root", [
    ("", ""), (f"{'cc1':>16} ", "cc1;"), (f"{'123':>16} {TID}{TIME}", "123;")])
@pytest.mark.parametrize("after", ["", " ABI:2    AX:0x1 ", "\n  a.c:12"])
def test_without_callchains(header, root, after):
    text = 2 * f"{header} {0x1139:16x} inner (/no/such){after}\n"
    assert fold(text) == (f"{root}inner 2\n", [])


SAVED = {
    "double-spaced": THREE.replace("\n", "\n\n"),
    "double-spaced-crlf": THREE.replace("\n", "\r\n\r\n"),
    "two-returns": THREE.replace("\n", "\r\r\n"),
    "no-blank-lines": THREE.replace("\n\n", "\n"),
    "trimmed": re.sub(r"(?m)^[ \t]+| +$", "", THREE),
    "squeezed": re.sub(r"[ \t]+", " ", THREE),
    "indented": re.sub(r"(?m)^", "    ", THREE),
    "prompt": f"$ perf script\n{THREE}$ \n",
    "warnings": f"Warning:\n1 out of order events recorded.\n{THREE}"
                "Warning:\nProcessed 9 events and lost 1 chunks!\n",
    "comments": f"# reference time: {TOD}= 1.234567 (monotonic)\n#\n{THREE}",
    "registers": THREE.replace("\n\n", f"\n ABI:2    SP:0x1 {0:16x} N/A\n"),
    "source": THREE.replace("\n\n", "\n\n|12       add(1);\n"),
}


@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving(way):
    assert fold(SAVED[way]) == ("prog;outer;inner 3\n", [])


def test_double_spaced_without_headers():
    text = 3 * f"\n{FRAMES}\n"
    assert fold(text.replace("\n", "\n\n")) == ("outer;inner 3\n", [])


def test_input_that_is_cut_anywhere():
    """A cut at the end of a frame can only be suspected."""
    last = HEADER + FRAMES
    for length in range(1, len(last), 3):
        output, [note] = fold(THREE + last[:length])
        assert "cut short" in note
        if "left out" in note:
            assert output == "prog;outer;inner 3\n"
        else:
            assert last[:length].rstrip().endswith(")")


def test_input_that_begins_inside_a_sample():
    output, [note] = fold(f"{FRAMES}\n{THREE}")
    assert output == "prog;outer;inner 3\n" and "begins inside" in note


@pytest.mark.parametrize("text, cause", [
    (gzip.compress(THREE.encode()), "is compressed"),
    (THREE.replace("\n", "\r"), "carriage returns")], ids=["gzip", "cr"])
def test_refusals_name_the_cause(text, cause):
    assert cause in symbolize(text=text, status=2)[1]


def test_saved_text_beside_a_file(tmp_path):
    saved = tmp_path / "saved.txt"
    saved.write_text(script(build(), "inlined", ids=False))
    for operands in ([f"--file={build()}", saved], [build(), saved]):
        output, _ = symbolize("--folded", *operands)
        assert output.endswith(";main;ends_inlined;middle;inner;report 1\n")
    output, error = symbolize("--folded", f"--file={build()}", "typo.txt",
                              status=2)
    assert output == "" and "neither a file nor a symbol" in error


@pytest.mark.parametrize("order", [1, -1])
def test_bpftrace_key_with_two_stacks(order):
    kernel, user = ["    0xffffffff81000010\n", "    wait+1\n    main+2\n"]
    text = "# os release : 1.2.3\n@since[7]: 1\n@us[\n{}, \n{}, prog]: 42\n"
    assert fold(text.format(*[kernel, user][::order]))[0] == (
        "prog;main;wait;[kernel.kallsyms] 42\n")
