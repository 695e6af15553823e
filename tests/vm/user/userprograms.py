# SPDX-License-Identifier: GPL-2.0
"""Build the test programs on the host, each when it is first needed.

They are kept in the cache, so the jobs for several kernels share them.
"""
import os
import shlex
import struct
import subprocess
from pathlib import Path
from typing import Callable

from elfinfo import Elf, elf
from harness.cache import CACHE, digest, product, run, snapshot

HERE = Path(__file__).resolve().parent

# The programs' own frames have to be exactly as written.
CFLAGS = ("-O2 -Wall -Werror -fomit-frame-pointer -fasynchronous-unwind-tables"
          " -fno-optimize-sibling-calls -fno-reorder-blocks-and-partition"
          " -fno-toplevel-reorder -fno-builtin -pthread")
ARCH_SOURCES = {"x86_64": "x86_64.S x86_64-calls.c"}
BASE = "{cc} {cflags} main.c stacks.c"
LINKED = BASE + " {libone.so} -Wl,-rpath,$ORIGIN,-z,lazy"
LIBRARY = "{cc} {cflags} -shared -fPIC"

# Each runs in programs/.
RECIPES = {
    "record": "{cc} -O2 -Wall -static ../tools/record.c",
    "fusefs": "{cc} -O2 -Wall -static ../tools/fusefs.c",
    "libdw-unwind": "cc -O2 -Wall ../tools/libdw-unwind.c -ldw",
    "libone.so": LIBRARY + " library.c -Wl,-soname,libone.so",
    "libtwo.so": LIBRARY + " library.c -Wl,-soname,libone.so -DPAD=1000",
    "libhuge.so": LIBRARY + " x86_64-huge.S library.c",
    "stacks": LINKED + " mappings.c {arch_sources}",
    "bystander": LINKED + " bystander.c overflows.c x86_64-loses.S",
    "server": LINKED + " server.c",
    "transit": LINKED + " transit.c",
    "ibt": LINKED + " -fcf-protection -Wl,-z,ibtplt",
    **{f"{linker}-{kind}": f"{LINKED} -fuse-ld={linker} -{kind}"
       for linker in ("bfd", "gold", "lld", "mold")
       for kind in ("pie", "no-pie")},
    "segments": LINKED + " -no-pie -Wl,--section-start=.text=0x10000100",
    "static": BASE + " library.c -static",
    "static-two": BASE + " library.c -static -DPAD=1000",
    "static-pie": BASE + " library.c -static-pie",
    "no-tables": LINKED + " -fno-omit-frame-pointer"
                          " -fno-asynchronous-unwind-tables",
    "bare": LINKED + " bare.c -fno-asynchronous-unwind-tables",
    "barrier": "{cc} {cflags} -fno-omit-frame-pointer -mno-red-zone"
               " -fno-asynchronous-unwind-tables ../workloads/barrier.c",
    "musl": "musl-gcc {cflags} main.c stacks.c library.c -static",
    "i386": "{cc} -m32 -O0 -static -nostdlib -fno-pie i386.c",
    "tree": "rustc -O ../workloads/tree.rs",
}
GO_PROGRAMS = ("words", "cgo", "preempted")


def drop_section_headers(data: bytearray, _: Elf) -> None:
    data[0x28:0x30] = bytes(8)
    data[0x3c:0x40] = bytes(4)


def fde_at(file: Elf, function: str) -> int:
    """The file offset of a function's FDE."""
    start = file.functions[function].start
    return file.sections[".eh_frame"].offset + next(
        at for at, code, _ in file.fdes if code.start == start)


def confuse_fdes(data: bytearray, file: Elf) -> None:
    """Turn three FDEs into an empty one, a duplicate and an overlap."""
    def cover(victim: str, start: int, size: int) -> None:
        at = fde_at(file, victim) + 8
        shift = start - file.functions[victim].start
        relative = struct.unpack_from("i", data, at)[0]
        struct.pack_into("iI", data, at, relative + shift, size)

    inner, spot, forks = (file.functions[name]
                          for name in ("inner", "spot", "forks"))
    cover("vdso_call", inner.start, 0)
    cover("toucher", spot.start, len(spot))
    cover("execs", forks.start + 4, len(forks))


def break_opcode(data: bytearray, file: Elf) -> None:
    """Begin lib_outer's FDE with an instruction that does not exist."""
    data[fde_at(file, "lib_outer") + 17] = 0x3f


def break_section(data: bytearray, file: Elf) -> None:
    offset, _, size = file.sections[".eh_frame"]
    data[offset:offset + size] = b"\xa5" * size


# Copies that are changed after linking, and keep the original's symbols.
PATCHED: dict[str, tuple[str, Callable[[bytearray, Elf], None]]] = {
    "no-sections": ("bfd-pie", drop_section_headers),
    "odd-fdes": ("stacks", confuse_fdes),
    "libopcode.so": ("libone.so", break_opcode),
    "libgarbage.so": ("libone.so", break_section),
}


class Programs:
    def __init__(self, arch: str, cc: str) -> None:
        self._arch = arch
        self._words = {"cc": cc, "cflags": CFLAGS,
                       "arch_sources": ARCH_SOURCES.get(arch, "")}
        self._key = digest(snapshot(HERE.parent, "user", "ports"),
                           Path(__file__).read_text(), run(cc, "--version"))
        self._paths: dict[str, Path] = {}

    @staticmethod
    def knows(name: str) -> bool:
        return name in RECIPES or name in PATCHED or name in GO_PROGRAMS

    def path(self, name: str) -> Path:
        if name not in self._paths:
            self._paths[name] = product(
                CACHE / "programs" / self._arch / name,
                digest(self._key, RECIPES.get(name, "")),
                lambda out: self._build(name, out / name)) / name
        return self._paths[name]

    def symbols(self, name: str) -> Elf:
        return elf(self.path(PATCHED[name][0] if name in PATCHED else name))

    def _build(self, name: str, path: Path) -> None:
        if name in PATCHED:
            original = self.symbols(name)
            data = bytearray(original.data)
            PATCHED[name][1](data, original)
            path.write_bytes(data)
            path.chmod(0o755)
        elif name in GO_PROGRAMS:
            subprocess.run(
                ["go", "build", "-o", path, HERE / f"workloads/{name}.go"],
                env={**os.environ, "GOCACHE": str(CACHE / "programs/go")},
                check=True)
        else:
            recipe = RECIPES[name]
            if "{libone.so}" in recipe:
                recipe = recipe.replace(
                    "{libone.so}", shlex.quote(str(self.path("libone.so"))))
            command = shlex.split(recipe.format(**self._words))
            subprocess.run([*command, "-o", str(path)], check=True,
                           cwd=HERE / "programs")


# What lies above main() in a dynamically and a statically linked program.
MAIN = "main libc libc _start"
STATIC_MAIN = "main __libc_start_call_main __libc_start_main _start"
