# SPDX-License-Identifier: GPL-2.0
"""The portable core's unit tests, each in a process of its own."""

import subprocess

import pytest

from harness import cache


def build(directory, name):
    out = cache.CACHE / "host" / cache.digest(str(cache.ROOT)) / name
    with cache.locked(out):
        cache.run("make", cache.JOBS, "-C", cache.ROOT / "tests" / directory,
                  f"O={out}")
    return out


def run(*argv, cwd=None):
    done = subprocess.run(argv, cwd=cwd, errors="replace", timeout=600,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout[-8000:]
    return done.stdout


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        unit = build("host/core", "unit") / "unit"
        metafunc.parametrize("unit, case", [
            pytest.param(unit, name, id=name)
            for name in run(unit, "--list").split()])


def test_unit(unit, case):
    assert "[  PASSED  ] 1 test(s)" in run(unit, case)


@pytest.mark.parametrize("name", [
    "cfi", "code", "load", "python", "walk-x86", "walk-arm64", "walk-riscv"])
def test_fuzzer_from_its_seeds(name, tmp_path):
    programs = build("fuzz", "fuzz")
    run(programs / "seeds", tmp_path)
    assert "Done 10000 runs" in run(programs / f"fuzz-{name}", "-seed=1",
                                    "-runs=10000", name, cwd=tmp_path)
