# SPDX-License-Identifier: GPL-2.0
"""The two programs that go into a guest."""

import shutil
from functools import cache
from pathlib import Path

from .arch import Arch
from .cache import (CACHE, JOBS, SOURCE, digest, product, run, say, snapshot,
                    sync)


@cache
def agent(arch: Arch) -> Path:
    """The guest's init."""
    files = snapshot(Path(__file__).parent, "agent")
    work = CACHE / "agent" / arch.name

    def build(out: Path) -> None:
        sync(files, work)
        run(arch.cc, "-static", "-s", "-Wall", "-Wextra", "-Werror",
            "-D_GNU_SOURCE", "-o", out / "init",
            *(name for name in files if name.endswith(".c")), cwd=work)

    return product(work, digest(files), build) / "init"


@cache
def tool() -> Path:
    """The dwunwind executable, for the host's architecture."""
    files = snapshot(SOURCE, "VERSION", "kernel", "tools")
    work = CACHE / "tool"

    def build(out: Path) -> None:
        say("building the tool")
        sync(files, work)
        run("make", "-s", JOBS, "-C", work / "tools/dwunwind")
        shutil.copy(work / "tools/dwunwind/dwunwind", out)

    return product(work, digest(files), build) / "dwunwind"
