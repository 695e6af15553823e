# SPDX-License-Identifier: GPL-2.0
"""An x86-64 kernel that the user has, given by its image and its headers."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from .arch import X86_64
from .cache import CACHE, HarnessError, digest, once, run
from .kernel import Files, Kernel

# What agent/boot.c needs to reach the host and its files.
_NEEDED = ("BLK_DEV_INITRD DEVTMPFS MODULES OVERLAY_FS TMPFS VIRTIO_CONSOLE "
           "VIRTIO_FS VIRTIO_PCI").split()


def _release_of_image(image: Path) -> str:
    """The fields are in the kernel's Documentation/arch/x86/boot.rst."""
    try:
        data = image.read_bytes()
    except OSError as error:
        raise HarnessError(f"cannot read {image}: {error.strerror}") from None
    if data[0x202:0x206] != b"HdrS":
        raise HarnessError(f"{image} is not an x86 vmlinuz or bzImage")
    version = 0x200 + int.from_bytes(data[0x20e:0x210], "little")
    return data[version:version + 256].split(b" ")[0].decode(errors="replace")


class GivenKernel(Kernel):
    patched = False

    def __init__(self, image: Path, headers: Path | None = None) -> None:
        release = _release_of_image(image)
        super().__init__(release, replace(X86_64, cross=""))
        self._image = image.resolve()
        self._headers = (headers or
                         Path("/lib/modules", release, "build")).resolve()
        built_for = self._headers / "include/generated/utsrelease.h"
        if not built_for.exists():
            raise HarnessError(f"the headers of {release} are not in "
                               f"{self._headers}: install them, or set KDIR=")
        if f'"{release}"' not in built_for.read_text():
            raise HarnessError(f"{image} is Linux {release}, but "
                               f"{self._headers} is for another release")
        if lacks := [name for name in _NEEDED if name not in self.config]:
            raise HarnessError(f"to run in the guest, {release} needs "
                               + ", ".join(f"CONFIG_{name}" for name in lacks))

    def _installed_modules(self) -> Path | None:
        """The nearest lib/modules above the image, installed or unpacked."""
        places = (top / lib / "modules" / self.name
                  for top in self._image.parents for lib in ("usr/lib", "lib"))
        return next((place for place in places if (place / "kernel").exists()),
                    None)

    def _index_modules(self, top: Path) -> None:
        """A package that was only unpacked has no modules.dep."""
        modules = top / "lib/modules" / self.name
        modules.mkdir(parents=True)
        installed = self._installed_modules()
        if installed:
            (modules / "kernel").symlink_to(installed / "kernel")
        for pattern in "modules.order", "modules.builtin*":
            for listing in (installed or self._headers).glob(pattern):
                shutil.copy(listing, modules)
        run("depmod", "--basedir", top, self.name)

    def _prepare(self) -> Files:
        key = digest(str(self._image), str(self._headers),
                     str(self._image.stat().st_mtime))
        top = once(CACHE / "given" / key, self._index_modules)
        config = self._headers / ".config"
        debug = Path("/usr/lib/debug/boot", f"vmlinux-{self.name}")
        # The vmlinux in a package of headers holds only BTF.
        if ("CONFIG_DEBUG_INFO=y" in config.read_text() and
                (self._headers / "vmlinux.o").exists()):
            debug = self._headers / "vmlinux"
        return Files(release=self.name, image=self._image, config=config,
                     modules=top / "lib/modules" / self.name,
                     debug_vmlinux=debug)

    def make_args(self) -> list[str]:
        return ["-C", str(self._headers), "CONFIG_DEBUG_INFO_BTF_MODULES=",
                *(["LLVM=1"] if "CC_IS_CLANG" in self.config else [])]


def installed_kernel(headers: Path | None = None) -> GivenKernel:
    """The running kernel, or in a container the newest that is installed."""
    images = {path.name.removeprefix("vmlinuz-"): path
              for path in Path("/boot").glob("vmlinuz-*")
              if "rescue" not in path.name}
    images |= {path.parent.name: path
               for path in Path("/lib/modules").glob("*/vmlinuz")}
    if not images:
        raise HarnessError("no kernel is installed in /boot: install one with "
                           "its headers, or set KERNEL= and KDIR=")
    newest = max(images, key=lambda release: [
        int(number) for number in re.findall(r"\d+", release)])
    return GivenKernel(images.get(os.uname().release, images[newest]), headers)
