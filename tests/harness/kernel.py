# SPDX-License-Identifier: GPL-2.0
"""What stock kernels and the project's own builds have in common."""

import re
import shutil
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .arch import Arch
from .cache import (CACHE, JOBS, OBJECTS, ROOT, SOURCE, HarnessError, Snapshot,
                    digest, product, run, say, snapshot, sync)


@dataclass(frozen=True)
class Files:
    """A kernel that is ready to boot."""

    release: str
    image: Path
    config: Path
    modules: Path  # its lib/modules/RELEASE
    debug_vmlinux: Path
    debug_modules: Path | None = None


class Kernel(ABC):
    """A named kernel.  It is fetched or built when first needed."""

    # Whether it carries .eh_frame, and so needs no `dwunwind load`.
    patched: bool

    def __init__(self, name: str, arch: Arch) -> None:
        self.name = name
        self.machine = arch
        self.arch = arch.name
        self.cc = arch.cc

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def files(self) -> Files:
        return self._prepare()

    @cached_property
    def module(self) -> Path | None:
        """dwunwind.ko, or None where it is built in."""
        return self._module()

    @property
    def release(self) -> str:
        return self.files.release

    @property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.release)[:2]))

    @property
    def debug_vmlinux(self) -> Path:
        return self.files.debug_vmlinux

    @cached_property
    def config(self) -> dict[str, str]:
        """The options that are set, without their CONFIG_ prefix."""
        return dict(re.findall(r"^CONFIG_(\w+)=(.*)$",
                               self.files.config.read_text(), re.MULTILINE))

    @cached_property
    def sources(self) -> Snapshot:
        """All of the project that a kernel build reads."""
        return snapshot(SOURCE, "Kbuild", "kernel",
                        *(["tests/kunit"] if self.patched else []))

    @abstractmethod
    def _prepare(self) -> Files:
        ...

    def _module(self) -> Path | None:
        """Build dwunwind outside the kernel's tree, as DKMS does."""
        work = OBJECTS / "modules" / self.name

        def build(out: Path) -> None:
            say(f"building dwunwind.ko for {self.name}")
            sync(self.sources, work)
            # Full debug information would take a third of the time.
            if warnings := self.make_modules(work, "KCFLAGS=-g1"):
                say(warnings)
            shutil.copy(work / "dwunwind.ko", out)
            shutil.copy(work / "Module.symvers", out)

        key = digest(self.sources, str(self.files))
        return product(work, key, build) / "dwunwind.ko"

    @abstractmethod
    def make_args(self) -> list[str]:
        """The arguments that aim make at this kernel's build directory."""

    def _exports(self) -> list[str]:
        """The make arguments that let a module link against dwunwind."""
        if self.patched or not self.module:
            return []
        return [f"KBUILD_EXTRA_SYMBOLS={self.module.parent}/Module.symvers"]

    def _build_dir_held(self) -> AbstractContextManager[None]:
        return nullcontext()

    def make_modules(self, directory: Path, *args: str) -> str:
        """Run the kernel's build on an external module, in place."""
        make_args = self.make_args()
        with self._build_dir_held():
            return run("make", "-s", JOBS, *make_args, f"M={directory}",
                       *args, "modules")

    def build_module(self, directory: Path | str, name: str = "") -> Path:
        """Build the Kbuild in `directory`, which can use <dwunwind.h>.

        Returns the .ko; `name` chooses when there are several.
        """
        source = Path(directory).resolve()
        place = (source.relative_to(ROOT) if source.is_relative_to(ROOT)
                 else Path(source.name))
        files = self.sources | {f"{place}/{path}": content for path, content
                                in snapshot(source, ".").items()}
        work = CACHE / "modules" / f"{self.name}-{source.name}"
        exports = self._exports()

        def build(out: Path) -> None:
            say(f"building {place} for {self.name}")
            sync(files, work)
            self.make_modules(work / place, *exports,
                              "CFLAGS_MODULE=-std=gnu11",  # for Linux 5.10
                              f"KCPPFLAGS=-I{work}/kernel/include")
            for line in (work / place / "modules.order").read_text().split():
                shutil.copy((work / place / line).with_suffix(".ko"), out)

        out = product(work, digest(files, str(self.files)), build)
        found = list(out.glob(f"{name or '*'}.ko"))
        if len(found) != 1:
            raise HarnessError(f"{source} gives {len(found)} modules named "
                               f"{name or '*'}.ko")
        return found[0]
