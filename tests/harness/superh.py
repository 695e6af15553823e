# SPDX-License-Identifier: GPL-2.0
"""The machine and the kernel of the SuperH port."""

import re
from pathlib import Path

from .apt import Suite
from .arch import VIRTIO_AGENT, VIRTIO_AGENT_PORT, Arch
from .built import BuiltKernel
from .cache import CACHE, ROOT, digest, once, run

_CROSS = "sh4-linux-gnu-"
_LIBC = ["libc6-dev-sh4-cross", "libgcc-14-dev-sh4-cross",
         "linux-libc-dev-sh4-cross"]
# What a build for SuperH says without dwunwind too.
_CHATTER = re.compile(r"^(.*clone3.*|  Generating .*|  Kernel: .* is ready)\n"
                      r"( +\| +\^~+\n)?", re.MULTILINE)


def _with_plugin() -> list[str]:
    source = ROOT / "scripts/sh4-gcc-plugin.cc"

    def build(out: Path) -> None:
        headers = run(f"{_CROSS}gcc", "-print-file-name=plugin").strip()
        run("g++", "-shared", "-fPIC", "-fno-rtti", f"-I{headers}/include",
            "-o", out / "sh4.so", source)

    key = digest(source.read_text(), run(f"{_CROSS}gcc", "--version"))
    built = once(CACHE / "toolchains" / f"sh4-plugin-{key}", build)
    return [f"KCFLAGS=-fplugin={built}/sh4.so"]


def _with_sound_libc() -> list[str]:
    """Debian 12's is miscompiled too: no program gets as far as main()."""
    usr = once(CACHE / "toolchains/sh4-libc",
               lambda top: Suite("trixie").unpack(_LIBC, top)) / "usr"
    return [f"-B{usr}/sh4-linux-gnu/lib",
            f"-B{usr}/lib/gcc-cross/sh4-linux-gnu/14",
            f"-isystem{usr}/sh4-linux-gnu/include"]


SH4 = Arch(
    name="sh4", kbuild="sh", debian="sh4", cross=_CROSS,
    image="arch/sh/boot/zImage",
    qemu="qemu-system-sh4 -machine r2d -serial null -serial chardev:console "
         + VIRTIO_AGENT,
    cmdline="console=ttySC1", agent_port=VIRTIO_AGENT_PORT, smp=1, mem=64,
    make_args=_with_plugin, cc_args=_with_sound_libc)


class _Kernel(BuiltKernel):
    @property
    def build_log(self) -> str:
        return _CHATTER.sub("", super().build_log)


KERNEL = _Kernel("6.12-sh4", SH4, "6.12", "base sh4 modules builtin",
                 patches=("kernel/patches/linux-6.12-sh.patch",))
