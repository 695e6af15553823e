# SPDX-License-Identifier: GPL-2.0
"""Small kernels, built from Debian's source."""

import re
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from .apt import kernel_source
from .arch import Arch
from .cache import (CACHE, JOBS, SOURCE, HarnessError, digest, locked, product,
                    run, say, sync)
from .kernel import Files, Kernel

_CONFIGS = Path(__file__).parent / "configs"
# The fragments name options as Linux 6.12 does.  "" is for one that is absent.
_RENAMED = {"5.10": {"X86_KERNEL_IBT": ""}, "7.3": {"PROC_SYSCTL": "SYSCTL"}}
# A build that differs only in its date would relink for nothing.
_FIXED_BANNER = ["KBUILD_BUILD_TIMESTAMP=@0", "KBUILD_BUILD_VERSION=1",
                 "KBUILD_BUILD_USER=test", "KBUILD_BUILD_HOST=dwunwind"]
# gcc spends a fifth of its time noting where each token of a macro came from.
# Without those notes it warns of macros in Linux 7.3 and on SuperH.
_QUICK_GCC = "KCPPFLAGS=-ftrack-macro-expansion=0"
# .debug_frame and line numbers, at a fraction of the cost of CONFIG_DEBUG_INFO.
_LEAST_DEBUG_INFO = "KCFLAGS=-g1"


class BuiltKernel(Kernel):
    """allnoconfig plus the named fragments of configs/.

    If a fragment enables dwunwind, the kernel gets the project's patch.  If
    not, it stands in for a distribution's: its CFI is in its debug files.

    `like` names a kernel whose objects a first build starts from.
    `patches` are applied after the series' own; they are paths in the tree.
    `clang` is the version of clang and lld to use in place of gcc.
    """

    def __init__(self, name: str, arch: Arch, series: str, fragments: str,
                 suite: str = "bookworm", like: "BuiltKernel | None" = None,
                 patches: tuple[str, ...] = (), clang: str = "") -> None:
        super().__init__(name, arch)
        self._series = series
        self._suite = suite
        self._fragments = fragments.split()
        self._like = like
        self._clang = clang
        self.patched = "CONFIG_DWUNWIND" in self._wanted_config()
        if self.patched:
            patches = (f"kernel/patches/linux-{series}.patch", *patches)
        self._patches = [SOURCE / patch for patch in patches]
        # With the objects right below the source, kbuild records relative
        # paths, and a copy of them is up to date in another tree.
        self._tree = CACHE / "build" / name
        self._objects = self._tree / "obj"

    def _make_args(self) -> list[str]:
        return ["-C", str(self._tree), "O=obj", f"ARCH={self.machine.kbuild}",
                *([] if self.arch == "x86_64"
                  else [f"CROSS_COMPILE={self.machine.cross}"]),
                *_FIXED_BANNER, *self._compiler_args(),
                *([] if self.patched else [_LEAST_DEBUG_INFO])]

    def _compiler_args(self) -> list[str]:
        if self._clang:
            return [f"CC=clang-{self._clang}", f"LD=ld.lld-{self._clang}"]
        warns = self._series == "7.3" or self.arch == "sh4"
        return [*([] if warns else [_QUICK_GCC]), *self.machine.make_args()]

    def _make(self, *args: str) -> str:
        return run("make", "-s", JOBS, *self._make_args(), *args)

    def _patch(self) -> None:
        """Bring the tree to the pristine source plus today's patches."""
        pristine = kernel_source(self._suite, self._series)
        applied = self._tree / ".applied"
        wanted = "".join(patch.read_text() for patch in self._patches)
        if not applied.exists():
            shutil.rmtree(self._tree, ignore_errors=True)
            run("cp", "--archive", "--link", pristine, self._tree)
            applied.touch()
        if applied.read_text() == wanted:
            return
        touched = set(re.findall(r"^\+\+\+ b/(\S+)",
                                 applied.read_text() + wanted, re.MULTILINE))
        for name in touched:
            (self._tree / name).unlink(missing_ok=True)
            if (pristine / name).exists():
                shutil.copy(pristine / name, self._tree / name)
        for patch in self._patches:
            run("patch", "-p1", "--force", "--input", patch, cwd=self._tree)
        applied.write_text(wanted)

    def _borrow_objects(self, like: "BuiltKernel") -> None:
        like._prepare()
        with locked(like._tree):
            shutil.rmtree(self._tree, ignore_errors=True)
            self._tree.mkdir()
            for entry in sorted(like._tree.iterdir(), reverse=True):
                # Whatever a build rewrites in place has to be a real copy.
                shared = entry.name not in ("obj", "lib", ".applied")
                run("cp", "--archive", *(["--link"] if shared else []),
                    entry, self._tree)

    def _wanted_config(self) -> str:
        text = "".join((_CONFIGS / f"{fragment}.config").read_text()
                       for fragment in self._fragments)
        for old, new in _RENAMED.get(self._series, {}).items():
            text = text.replace(f"CONFIG_{old}=",
                                f"CONFIG_{new}=" if new else "#")
        return text

    def _configure(self) -> None:
        wanted = self._wanted_config()
        self._objects.mkdir(exist_ok=True)
        (self._objects / "wanted.config").write_text(wanted)
        self._make(f"KCONFIG_ALLCONFIG={self._objects}/wanted.config",
                   "allnoconfig")
        got = (self._objects / ".config").read_text().splitlines()
        if lost := [line for line in wanted.splitlines()
                    if line.startswith("CONFIG_") and line not in got]:
            raise HarnessError(f"{self.name}: Kconfig refused {lost}")

    def _build(self, out: Path) -> None:
        say(f"building Linux {self.name} in {self._tree}")
        if self._like and not (self._tree / ".applied").exists():
            self._borrow_objects(self._like)
        self._patch()
        if self.patched:
            sync(self.sources, self._tree / "lib/dwunwind")
        self._configure()
        (out / "build.log").write_text(self._make("all"))
        for name in (self.machine.image, "vmlinux", ".config",
                     "include/config/kernel.release"):
            shutil.copy(self._objects / name, out)
        if "modules" in self._fragments:
            self._make(f"INSTALL_MOD_PATH={out}", "modules_install")

    def _prepare(self) -> Files:
        key = digest(self.sources if self.patched else "",
                     self._wanted_config(),
                     *(patch.read_text() for patch in self._patches))
        out = product(self._tree, key, self._build)
        release = (out / "kernel.release").read_text().strip()
        return Files(release=release,
                     image=out / Path(self.machine.image).name,
                     config=out / ".config",
                     modules=out / "lib/modules" / release,
                     debug_vmlinux=out / "vmlinux",
                     debug_modules=(None if self.patched
                                    else out / "lib/modules" / release))

    @property
    def build_log(self) -> str:
        """What the compiler, objtool and the linker had to say."""
        return (self.files.image.parent / "build.log").read_text()

    def _module(self) -> Path | None:
        if not self.patched:
            return super()._module()
        return next(self.files.modules.rglob("dwunwind.ko"), None)

    def make_args(self) -> list[str]:
        self.files
        return self._make_args()

    def _build_dir_held(self) -> AbstractContextManager[None]:
        return locked(self._tree)
