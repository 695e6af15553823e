# SPDX-License-Identifier: GPL-2.0
"""Build the workloads that need another language's compiler."""
import shutil
from pathlib import Path
from typing import Callable

import pytest

from harness.cache import CACHE, digest, product, run
from userprograms import HERE

WORKLOADS = HERE / "workloads"


def need(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is in scripts/packages/runtimes.txt")


def built(name: str, source: str,
          command: Callable[[Path], list[str | Path]], *libraries: str) -> Path:
    """The directory in which `command` has compiled a workload."""
    path = WORKLOADS / source

    def build(out: Path) -> None:
        run(*command(out), path, *libraries)

    return product(CACHE / "programs" / name, digest(path.read_text()), build)


def java_classes(source: str, jdk: Path | None = None) -> Path:
    javac = jdk / "bin/javac" if jdk else "javac"
    return built(source, source, lambda out: [javac, "-d", out])
