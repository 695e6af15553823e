# SPDX-License-Identifier: GPL-2.0
"""Builds the tool under ASan and UBSan, and runs it."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

import harness
from harness.cache import (CACHE, JOBS, SOURCE, digest, product, run, snapshot,
                           sync)

Json = dict[str, Any]
Process = subprocess.CompletedProcess[str]

HERE = Path(__file__).parent
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
# Unlike the sanitizers' default, this is no status of the tool's own.
_CRASHED = 99
_CFLAGS = {
    "dwunwind": "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all",
    # libdw allocates for each row, which ASan would make slow.
    "libdw-rows": "-O2",
    "hidden-cfi": "-O2",
    "insn-sizes": "-O2",
}


@cache
def built(name: str) -> Path:
    files = snapshot(SOURCE, "kernel", "tools", "tests/host/tool/Makefile",
                     "tests/host/tool/libdw-rows.c",
                     "tests/host/tool/hidden-cfi.c",
                     "tests/host/tool/insn-sizes.c")
    work = CACHE / "tool-tests" / name

    def build(out: Path) -> None:
        sync(files, work)
        run("make", "-s", JOBS, "-C", work / "tests/host/tool", f"O={work}/out",
            f"CFLAGS={_CFLAGS[name]}", work / "out" / name)
        shutil.copy(work / "out" / name, out)

    return product(work, digest(files, _CFLAGS[name]), build) / name


def tool(*args: str | Path, asan: str = "", **options: Any) -> Process:
    """Run dwunwind, and insist that it ends with a status of its own."""
    env = os.environ | {"ASAN_OPTIONS": f"exitcode={_CRASHED}:{asan}",
                        "UBSAN_OPTIONS": f"exitcode={_CRASHED}"}
    result = subprocess.run([built("dwunwind"), *args], env=env, text=True,
                            capture_output=True, timeout=1800, **options)
    assert result.returncode in (0, 1, 2), result.stderr[-4000:]
    return result


def check(path: Path, *options: str | Path) -> Json:
    """The report on one readable file, which the status must agree with."""
    result = tool("check", "--json", *options, path)
    report: Json = json.loads(result.stdout)["files"][0]
    assert report["unreadable"] is None
    assert result.returncode == (report["errors"] > 0)
    return report


def found(report: Json, name: str) -> list[Json]:
    return [each for each in report["findings"] if each["name"] == name]


def names(report: Json, severity: str = "") -> set[str]:
    return {each["name"] for each in report["findings"]
            if severity in ("", each["severity"])}


def debug_module(series: str, name: str) -> Path:
    top = harness.find_kernel(series).files.debug_modules
    assert top
    return next(top.rglob(f"{name}.ko"))


def debug_vmlinux(series: str) -> Path:
    return harness.find_kernel(series).debug_vmlinux
