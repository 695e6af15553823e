# SPDX-License-Identifier: GPL-2.0
"""The programs that a guest needs, built on demand."""

import shutil
from functools import cache
from pathlib import Path

from .arch import Arch
from .cache import (CACHE, JOBS, OBJECTS, SOURCE, digest, product, run, say,
                    snapshot, sync)


def _compile(name: str, source: str, *command: str) -> Path:
    files = snapshot(Path(__file__).parent, source)
    work = CACHE / "programs" / name

    def build(out: Path) -> None:
        sync(files, work)
        run(*command, "-s", "-Wall", "-Werror", "-D_GNU_SOURCE",
            "-o", out / name, *(c for c in files if c.endswith(".c")), cwd=work)

    return product(work, digest(files), build) / name


@cache
def agent(arch: Arch) -> Path:
    """The guest's init."""
    return _compile(f"agent-{arch}", "agent", arch.cc, *arch.cc_args(),
                    "-static")


@cache
def unprivileged() -> Path:
    """The library that lets virtiofsd run for an ordinary user."""
    return _compile("unprivileged.so", "unprivileged.c", "gcc", "-shared",
                    "-fPIC")


def _build_tool(name: str, *make_args: str) -> Path:
    files = snapshot(SOURCE, "kernel", "tools")
    work = OBJECTS / name

    def build(out: Path) -> None:
        say(f"building the {name}")
        sync(files, work)
        run("make", "-s", JOBS, "-C", work / "tools/dwunwind", *make_args)
        shutil.copy(work / "tools/dwunwind/dwunwind", out)

    return product(work, digest(files), build) / "dwunwind"


@cache
def tool() -> Path:
    """The dwunwind executable, for the host's architecture."""
    return _build_tool("tool")


@cache
def cross_tool(arch: Arch) -> Path:
    """The same, built against the libraries in the guest's root."""
    assert arch.root
    return _build_tool(f"tool-{arch}", f"CC={arch.cc}",
                       f"CFLAGS=-O1 --sysroot={arch.root()}")
