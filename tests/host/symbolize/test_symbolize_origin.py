# SPDX-License-Identifier: GPL-2.0
"""Names come from the file that ran, and from no other at its path."""

import os
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager
from resource import RLIMIT_AS, setrlimit

import pytest

from harness.debuginfod import server
from harness.programs import tool
from symbolizing import (HEADER, build, build_id, output_of, script, symbolize,
                         symbols)

WHOLE = ";main;ends_inlined;middle;inner;report 1\n"


def other():
    return build("gcc -O0")


@pytest.fixture
def path(tmp_path, monkeypatch):
    """Where the program ran. It holds another program now."""
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copy(other(), tmp_path / "server")
    return tmp_path / "server"


def recorded(path, *style, **options):
    return script(build(), "inlined", *style, **options).replace(
        str(build()), str(path))


def mapped(pid, program, path):
    return (f"x 1 1.000000: PERF_RECORD_MMAP2 {pid}/{pid}: [0x7000001000"
            f"(0x1000) @ 0x1000 <{build_id(program)}>]: r-xp {path}\n")


def unnamed(output):
    return output.endswith(3 * ";[server]" + " 1\n")


def test_a_path_alone_gives_no_names(path):
    output, notes = symbolize("--folded", text=recorded(path, ids=False))
    assert unnamed(output)
    assert re.search(f"{path}: .*--buildid-mmap.*--show-mmap-events", notes)


@pytest.mark.parametrize("style", ["offset", "mmap"])
def test_by_build_id(path, style):
    text = recorded(path, style)
    for options in [], ["--file", path]:
        output, notes = symbolize("--folded", *options, text=text)
        assert unnamed(output) and build_id(build()) in notes
    output, _ = symbolize("--folded", "--file", build(), text=text)
    assert output.endswith(WHOLE)

    name = build_id(build())
    cached = path.parent / ".debug/.build-id" / name[:2] / name[2:]
    cached.mkdir(parents=True)
    shutil.copy(build(), cached / "elf")
    assert symbolize("--folded", text=text)[0].endswith(WHOLE)


def test_two_builds_at_one_path(path):
    def sample(comm, tid, program):
        return (f"{comm} {tid:7} 1.000001: e: \n"
                f"\t{symbols(program)['spin']:16x} [unknown] ({path})\n\n")

    text = mapped(101, build(), path) + mapped(102, other(), path)
    text += "x 101 1.000000: PERF_RECORD_FORK(101:103):(101:101)\n"
    text += (sample("a", 101, build()) + sample("b", 102, other()) +
             sample("thread", 103, build()) + sample("stray", 104, build()))
    output, _ = symbolize("--folded", "--file", build(), text=text)
    assert re.sub(";count", "", output) == (
        "a;spin 1\nb;spin 1\nstray;[server] 1\nthread;spin 1\n")


def test_a_file_without_an_id_beside_one_with(path):
    text = mapped(101, other(), path) + re.sub(
        "<.*>", "fe:00 12 0", mapped(77, build(), path))
    assert unnamed(symbolize("--folded",
                             text=text + recorded(path, ids=False))[0])


def test_one_contradiction_discredits_the_file(path):
    text = (f"{HEADER}\t{symbols(other())['leaf']:16x} leaf+0x0 ({path})\n"
            f"\t{symbols(other())['spin'] + 5:16x} gone+0x5 ({path})\n")
    assert symbolize("--lines", text=text)[0] == "prog;gone;leaf 1\n"


@contextmanager
def waiting(*command):
    """A process that runs stacks.c, and the address of its leaf()."""
    with subprocess.Popen([*command, "wait"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as process:
        yield process.pid, process.stdout.readline().strip()


def assert_leaf_is_found(pid, address, path):
    assert symbolize("--folded", f"--pid={pid}", address) == (
        "leaf;trap 1\n", "")
    frame = f"\t{symbols(build())['leaf']:16x} [unknown] ({path})\n"
    text = f"waiting {pid:7} 1.000001: e: \n{frame}"
    assert symbolize("--folded", text=text) == ("waiting;leaf;trap 1\n", "")
    listed = mapped(pid, build(), path)
    assert symbolize("--folded", text=listed + text)[0].endswith(";trap 1\n")
    # Its ID has gone to another task.
    assert symbolize("--folded", text=text.replace("waiting", "old"))[0] == (
        "old;[server] 1\n")


def test_container_with_its_own_debug_file(path):
    inside = path.parent / "inside"
    inside.mkdir()
    output_of("objcopy", "--only-keep-debug", build(), inside / "lines")
    output_of("objcopy", "--strip-all", f"--add-gnu-debuglink={inside}/lines",
              build(), inside / "server")
    enter = f"mount --bind {inside} {path.parent}; exec {path} $0"
    with waiting("unshare", "-Urm", "sh", "-ec", enter) as found:
        assert_leaf_is_found(*found, path)


def test_replaced_while_it_runs(path):
    shutil.copy(build(), path)
    with waiting(path) as found:
        os.unlink(path)
        shutil.copy(other(), path)
        assert_leaf_is_found(*found, path)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The directory from which debuginfod serves the files of build()."""
    files = tmp_path / "www/buildid" / build_id(build())
    files.mkdir(parents=True)
    output_of("objcopy", "--only-keep-debug", build(), files / "debuginfo")
    output_of("objcopy", "--strip-all", build(), files / "executable")
    httpd, url = server(str(tmp_path / "www"))
    monkeypatch.setenv("DEBUGINFOD_URLS", url)
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
    with httpd:
        yield files
        httpd.shutdown()


def test_debuginfod(path, served):
    output, notes = symbolize("--folded", text=recorded(path, "mmap"))
    assert output.endswith(WHOLE)
    assert f"asking debuginfod for the code of {path}" in notes
    assert "asking debuginfod for the debug file of" in notes
    shutil.rmtree(served)
    assert symbolize("--folded", text=recorded(path))[0].endswith(WHOLE)


def test_debuginfod_sends_another_file(path, served):
    for name in "debuginfo", "executable":
        shutil.copy(other(), served / name)
    assert unnamed(symbolize("--folded", text=recorded(path))[0])


def test_check_asks_no_server(served, tmp_path):
    output_of(tool(), "check", served / "executable")
    assert not (tmp_path / "cache").exists()


def test_too_little_memory(tmp_path):
    large = shutil.copy(build(), tmp_path)
    os.truncate(large, 1 << 30)
    done = subprocess.run(
        [tool(), "symbolize", large, "main"], capture_output=True, text=True,
        preexec_fn=lambda: setrlimit(RLIMIT_AS, 2 * [1 << 28]))
    assert done.returncode == 2 and "out of memory" in done.stderr
