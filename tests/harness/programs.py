# SPDX-License-Identifier: GPL-2.0
"""The programs that a guest needs, built on demand."""

import shutil
from functools import cache
from pathlib import Path

from .arch import Arch
from .cache import (CACHE, JOBS, SOURCE, digest, product, run, say, snapshot,
                    sync)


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
    return _compile(f"agent-{arch}", "agent", arch.cc, "-static")


@cache
def unprivileged() -> Path:
    """The library that lets virtiofsd run for an ordinary user."""
    return _compile("unprivileged.so", "unprivileged.c", "gcc", "-shared",
                    "-fPIC")


@cache
def tool() -> Path:
    """The dwunwind executable, for the host's architecture."""
    files = snapshot(SOURCE, "kernel", "tools")
    work = CACHE / "tool"

    def build(out: Path) -> None:
        say("building the tool")
        sync(files, work)
        run("make", "-s", JOBS, "-C", work / "tools/dwunwind")
        shutil.copy(work / "tools/dwunwind/dwunwind", out)

    return product(work, digest(files), build) / "dwunwind"
