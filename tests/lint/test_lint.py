# SPDX-License-Identifier: GPL-2.0
"""Style checks on all code, and static analysis of the product."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness import ROOT
from harness.apt import kernel_source
from harness.cache import sync

FILES = [name for name in subprocess.check_output(
    ["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
    if (ROOT / name).is_file()]


def head(name):
    return (ROOT / name).read_bytes()[:300].decode(errors="replace")


def written_in(suffixes, interpreter=None):
    return [name for name in FILES if name.endswith(suffixes) or
            interpreter and re.match(rf"#!.*\b{interpreter}\b", head(name))]


C_FILES = written_in((".c", ".h"))
PYTHON_FILES = written_in(".py", "python3")


def check(*argv, **options):
    done = subprocess.run(argv, cwd=ROOT, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, **options)
    if done.returncode:
        pytest.fail(done.stdout, pytrace=False)


def test_spdx():
    code = C_FILES + PYTHON_FILES + written_in(
        (".S", ".cc", ".go", ".rs", ".rst", "Kbuild", "Kconfig", "Makefile"),
        "(ba)?sh")
    assert [name for name in code
            if "SPDX-License-Identifier: " not in head(name)] == []


def test_clang_format():
    check("clang-format", "--dry-run", "--Werror", "--ferror-limit=1",
          *C_FILES)


@pytest.mark.parametrize("side", ["kernel", "user"])
def test_checkpatch(side):
    """.checkpatch.conf has the settings for both sides."""
    in_kernel = {name for name in C_FILES
                 if name.startswith(("kernel/", "tests/kunit/"))}
    in_kernel.remove("kernel/core/host.h")
    files = in_kernel if side == "kernel" else set(C_FILES) - in_kernel
    # Advice to use what only the kernel has does not apply to user code.
    ignored = [] if side == "kernel" else [
        "--ignore=ARRAY_SIZE,AVOID_EXTERNS,NEW_TYPEDEFS,PREFER_ALIGNED,"
        "PREFER_DEFINED_ATTRIBUTE_MACRO,PREFER_FALLTHROUGH,PREFER_PACKED,"
        "SSCANF_TO_KSTRTO,STRCPY,STRLCPY,STRNCPY,VOLATILE"]
    check("xargs", "--null", "--max-args=20",
          f"--max-procs={len(os.sched_getaffinity(0))}",
          kernel_source("bookworm", "6.12") / "scripts/checkpatch.pl",
          *ignored, "--file", input="\0".join(sorted(files)))


def test_shellcheck():
    check("shellcheck", *written_in(".sh", "(ba)?sh"))


def test_flake8():
    check(sys.executable, "-m", "flake8", *PYTHON_FILES)


def test_mypy(tmp_path):
    """The harness and the scripts; tests need no annotations."""
    mypy = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent",
            f"--cache-dir={tmp_path}"]
    check(*mypy, "tests/harness")
    # One at a time, as they are all the module __main__.
    for name in written_in((), "python3"):
        check(*mypy, name, env=os.environ | {
            "MYPYPATH": f"tests:{Path(name).parent}"})


@pytest.mark.kernels("6.12")
def test_sparse_and_extra_warnings(kernel, tmp_path):
    sync(kernel.sources, tmp_path)
    output = kernel.make_modules(tmp_path, "W=1", "C=1", "KCFLAGS=-Werror")
    # Sparse also has opinions on the kernel's own headers.
    ours = [line for line in output.splitlines()
            if re.search(r"\b(warning|error):", line, re.IGNORECASE) and
            not line.startswith((str(harness.CACHE), "./", "arch/"))]
    assert ours == []


@pytest.mark.kernels("6.12")
def test_make_clean_spares_the_sources(kernel, tmp_path):
    """kbuild takes every file named like *.s or *.mod for its own output."""
    for name in [*FILES, "kernel/front/main.o"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    check("make", *kernel.make_args(), f"M={tmp_path}", "clean")
    assert not (tmp_path / "kernel/front/main.o").exists()
    assert [name for name in FILES if not (tmp_path / name).exists()] == []


def test_manual_builds_with_no_warning(tmp_path):
    check(sys.executable, "-m", "sphinx", "-q", "-W", "Documentation", tmp_path)
