# SPDX-License-Identifier: GPL-2.0
"""The stacks of crashes, in a kernel log as each reader prints it."""

import re
import shutil
import subprocess
import threading

import pytest

from harness import debuginfod
from harness.programs import tool
from symbolizing import build, build_id, marked, output_of, symbolize

PREFIXES = {
    "dmesg": "[   12.345678] ",
    "dmesg -r": "<6>[   12.345678] ",
    "dmesg -T": "[Sat Jan  2 06:12:24 2027] ",
    "dmesg -t": "",
    "journalctl": "Jan 02 06:12:24 web1 kernel: ",
}
OTHER_LINES = ["stacks[77]: segfault at 0 ip 000055d199c2226e sp 00007ffc1",
               " do_syscall_64+0x82/0x190", "# odd", "] 12 ffffffff81000000",
               "dwunwind: [77] #9 from [anonymous code]",
               "dwunwind: [77] #9 from /no/id+0x1234"]


def frame_line(program, path=None):
    """The second frame of the case "inlined", as the module logs it."""
    address, base = (int(word, 16) for word in
                     output_of(program, "inlined").split("\n")[1].split()[:2])
    return (f"dwunwind: [77] #0 from {path or program}+{address - base:#x}"
            f" (build ID {build_id(program)})")


def functions(output):
    return re.findall(r"(?:inlined|\)): (\w+)", output)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("reader", PREFIXES)
def test_names_are_added_in_place(reader, newline):
    def log(*lines):
        return "".join(PREFIXES[reader] + line + newline for line in lines)

    frame = frame_line(build())
    before = log("dwunwind: [77] stacks was killed by SIGSEGV")
    after = log(*OTHER_LINES)
    output, notes = symbolize(text=before + log(frame) + after)
    assert output.startswith(before) and output.endswith(after) and not notes
    *inlined, outer = output[len(before):-len(after)].split(newline)[:-1]
    assert inlined and all(
        line.startswith(f"{PREFIXES[reader]}dwunwind: [77] #0 inlined: ")
        for line in inlined)
    assert outer.startswith(f"{PREFIXES[reader]}{frame}: ")
    assert inlined[0].endswith(f"stacks.c:{marked('stacks.c', 'inner')}")
    assert symbolize(text=output)[0] == output


def test_a_log_with_no_stack_is_left_alone():
    text = b"[    0.000000] Linux\n\n[    1.000000] \xff\0\n[    2.000000] cut"
    done = subprocess.run([tool(), "symbolize"], input=text,
                          capture_output=True)
    assert (done.returncode, done.stdout) == (0, text)


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O2 -no-pie",
                                      "gcc -O2 -fuse-ld=lld -Wl,--build-id"])
def test_on_another_machine(compiler, tmp_path, monkeypatch):
    """The path has another program, and a server has only the debug file."""
    program = build(compiler)
    wanted = functions(symbolize(text=frame_line(program))[0])
    assert len(wanted) > 1
    shutil.copy(build("gcc -O1"), tmp_path / "my app")
    line = frame_line(program, rf"{tmp_path}/my\040app") + "\n"
    output, notes = symbolize(text=line)
    assert output == line and "my app: no file here has" in notes

    served = tmp_path / "buildid" / build_id(program)
    served.mkdir(parents=True)
    output_of("objcopy", "--only-keep-debug", program, served / "debuginfo")
    assert functions(symbolize("--file", served / "debuginfo",
                               text=line)[0]) == wanted
    server, url = debuginfod.server(str(tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("DEBUGINFOD_URLS", url)
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))
    try:
        assert functions(symbolize(text=line)[0]) == wanted
    finally:
        server.shutdown()
