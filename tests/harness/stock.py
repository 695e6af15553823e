# SPDX-License-Identifier: GPL-2.0
"""Debian's own kernels, with their headers and debug files."""

from pathlib import Path

from .apt import Suite
from .arch import Arch
from .cache import CACHE, once, run
from .kernel import Files, Kernel

# The loader and compiler that the programs in trixie's headers need.
_TRIXIE_TOOLCHAIN = ["libc6", "libgcc-14-dev", "cpp-14-x86-64-linux-gnu",
                     "gcc-14-x86-64-linux-gnu"]


def _use_libc_of(toolchain: Path, tree: Path) -> None:
    """Make the programs below `tree` run on a newer C library than ours."""
    lib = toolchain / "usr/lib/x86_64-linux-gnu"
    for path in tree.rglob("*"):
        if path.is_symlink() or not path.is_file():
            continue
        with open(path, "rb") as file:
            head = file.read(4096)
        if head.startswith(b"\x7fELF") and b"/lib64/ld-linux" in head:
            run("patchelf", "--set-interpreter", lib / "ld-linux-x86-64.so.2",
                "--force-rpath", "--set-rpath", lib, path)


def _trixie_toolchain() -> Path:
    def fill(top: Path) -> None:
        Suite("trixie").unpack(_TRIXIE_TOOLCHAIN, top)
        _use_libc_of(top, top / "usr/bin")
        _use_libc_of(top, top / "usr/libexec")

    return once(CACHE / "toolchains/trixie", fill)


class StockKernel(Kernel):
    patched = False

    def __init__(self, name: str, arch: Arch, series: str,
                 flavour: str = "cloud", suite: str = "bookworm") -> None:
        super().__init__(name, arch)
        self._series = series
        self._flavour = f"{flavour}-{arch.debian}"
        self._suite = Suite(suite, arch.debian)
        self._top = CACHE / "stock" / name
        self._from_trixie = suite.startswith("trixie")

    def _fetch(self, top: Path) -> None:
        version = self._series + "." + self._suite.newest(
            f"linux-image-{self._series}.", f"-{self._flavour}-dbg")
        release = f"{version}-{self._flavour}"
        common = "common-rt" if self._flavour.startswith("rt-") else "common"
        kbuild = self._series if self._series in ("5.10", "6.1") else version
        if self._from_trixie:
            image = [f"linux-{part}-{release}"
                     for part in ("base", "binary-unsigned", "modules")]
        else:
            image = [f"linux-image-{release}-unsigned"]
        self._suite.unpack(
            [*image, f"linux-image-{release}-dbg", f"linux-headers-{release}",
             f"linux-headers-{version}-{common}"], top)
        Suite(self._suite.name).unpack([f"linux-kbuild-{kbuild}"], top)
        self._relocate(top, release)

    def _relocate(self, top: Path, release: str) -> None:
        """Make the packages work from where they are, not from /."""
        makefile = top / f"usr/src/linux-headers-{release}/Makefile"
        makefile.write_text(
            makefile.read_text().replace("/usr/src/", f"{top}/usr/src/"))
        if self._from_trixie:
            for kbuild in top.glob("usr/lib/linux-kbuild-*"):
                _use_libc_of(_trixie_toolchain(), kbuild)
        run("depmod", "--basedir", self._modules().parents[2], release)

    def _modules(self) -> Path:
        return next(self._top.glob(
            "usr/lib/modules/*" if self._from_trixie else "lib/modules/*"))

    def _prepare(self) -> Files:
        top = once(self._top, self._fetch)
        modules = self._modules()
        release = modules.name
        return Files(
            release=release,
            image=(modules / "vmlinuz.unsigned" if self._from_trixie
                   else top / f"boot/vmlinuz-{release}"),
            config=top / f"usr/src/linux-headers-{release}/.config",
            modules=modules,
            debug_vmlinux=(top / "usr/lib/debug/lib/modules" / release /
                           "vmlinux").resolve(),
            debug_modules=top / "usr/lib/debug/lib/modules" / release)

    def make_args(self) -> list[str]:
        args = ["-C", str(self.files.config.parent),
                f"CROSS_COMPILE={self.machine.cross}",
                "CONFIG_DEBUG_INFO_BTF_MODULES=", *self.machine.make_args()]
        if self._from_trixie:
            args.append(f"CC={_trixie_toolchain()}/usr/bin/{self.cc}-14")
        elif self._series == "5.10":
            # Its headers ask for gcc 10, whose code ours can be mixed with.
            args.append(f"CC={self.cc}")
        return args
