# SPDX-License-Identifier: GPL-2.0
"""The reader of CPython's frames, against real interpreters."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from harness import cache
from harness.conda import from_conda_forge
from harness.pythons import (DEBIAN, SCENES, VERSIONS, judge, known_stacks,
                             misplaced, parse_frame, python)

HERE = Path(__file__).parent
ALL = ["calls", "callback", "generators", "tasks", "made", "unicode"]

each_version = pytest.mark.parametrize("version", VERSIONS)


@pytest.fixture(scope="module")
def built():
    out = cache.CACHE / "host" / cache.digest(str(cache.ROOT)) / "python"
    with cache.locked(out):
        cache.run("make", cache.JOBS, "-C", HERE, f"O={out}", "CFLAGS=-O1",
                  out / "sampler")
    return out


def sampler(built, count, *command):
    return subprocess.run([built / "sampler", str(count), *command], check=True,
                          capture_output=True, text=True, timeout=300)


def frames(line):
    return line.split("\t")[:-1]


def expect_what_it_tells(built, *command):
    """Returns the number of stacks."""
    lines = sampler(built, 0, *command).stdout.splitlines()
    for told, seen in zip(lines[::2], lines[1::2], strict=True):
        assert [frame for frame in frames(seen) if " (" in frame] == [
            f"{name} ({path}):{line}" for name, path, line in json.loads(told)]
        assert not misplaced([parse_frame(f) for f in frames(seen)]), seen
    return len(lines) // 2


def config(program, name):
    return cache.run(program, "-c", "import sysconfig as s;"
                     f"print(s.get_config_var('{name}'))").strip()


@each_version
def test_offsets_agree_with_the_headers(built, version, tmp_path):
    program = python(version)
    cache.run("gcc", f"-I{config(program, 'INCLUDEPY')}",
              f"-I{cache.ROOT}/kernel", "-o", tmp_path / "offsets",
              HERE / "offsets.c", built / "layers.a")
    assert re.fullmatch(r"[23]\d right, 0 wrong\n",
                        cache.run(tmp_path / "offsets", program))


@each_version
def test_names_files_and_lines(built, version):
    assert expect_what_it_tells(built, python(version), SCENES, "tell", "stop",
                                "imports", *ALL, "made", "made") > 100


@each_version
@pytest.mark.parametrize("scene", [*ALL, "threads calls", "threads generators"])
def test_stopped_at_any_instruction(built, version, scene):
    program, scenes = python(version), scene.split()
    done = sampler(built, 500, program, SCENES, "play", "0", *scenes)
    stacks = [[parse_frame(frame) for frame in frames(line)]
              for line in done.stdout.splitlines()]
    verdicts = judge(stacks, known_stacks(program, scenes))
    print(f"{verdicts['right']} of {len(stacks)}")
    assert verdicts["right"] >= 0.99 * len(stacks) >= 495, verdicts
    assert done.stdout.count("\tspin (") > len(stacks) / 5


@pytest.mark.parametrize("link", [
    "-l:libpython{}.so",
    "-l:libpython{}.a -no-pie -rdynamic -Wl,--hash-style=sysv",
    "-l:libpython{}.a -no-pie",
], ids=["shared", "old-hash-table", "no-symbols"])
def test_embedded_and_stripped(built, link, tmp_path):
    program = python(DEBIAN)
    cache.run("gcc", "-s", f"-I{config(program, 'INCLUDEPY')}",
              HERE / "embed.c", "-o", tmp_path / "server", "-Wl,--as-needed",
              *link.format(config(program, "VERSION")).split(),
              "-lm", "-l:libz.so.1", "-l:libexpat.so.1")
    assert expect_what_it_tells(built, tmp_path / "server", SCENES, "tell",
                                "stop", "calls", "callback") == 6


@pytest.mark.slow
@pytest.mark.parametrize("package, message", [
    ("python=3.8", "this version of Python is not supported"),
    ("python-freethreading=3.13", "this build of Python 3.13 is not supported"),
])
def test_unknown_interpreter_gets_native_frames(built, package, message):
    program = from_conda_forge(package) / "bin/python3"
    done = sampler(built, 0, program, "-c",
                   "import signal; signal.raise_signal(signal.SIGSTOP)")
    assert message in done.stderr
    assert "Py_BytesMain" in done.stdout and " (" not in done.stdout
