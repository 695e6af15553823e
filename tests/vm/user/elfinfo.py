# SPDX-License-Identifier: GPL-2.0
"""What binutils says about an ELF file, of any architecture."""
import re
import subprocess
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, Optional

# The first bytes of x86-64's signal trampoline: mov $15, %rax; syscall.
SIGRETURN = bytes.fromhex("48c7c00f0000000f05")
# The dynamic linker's entry code runs on into _dl_start_user.
ENTRY_BYTES = 0x48
GO_ROOTS = ("runtime.goexit.abi0", "runtime.mstart.abi0", "runtime.mcall",
            "runtime.rt0_go.abi0", "runtime.morestack.abi0",
            "runtime.clone.abi0")


class Extent(NamedTuple):
    offset: int
    address: int
    size: int


class Elf:
    def __init__(self, path: Path) -> None:
        self.path = path

    def _readelf(self, option: str, pattern: str) -> list[tuple[str, ...]]:
        text = subprocess.run(["readelf", "-W", "-wN", option, self.path],
                              text=True, capture_output=True).stdout
        return [m.groups() for m in re.finditer(pattern, text, re.M)]

    @cached_property
    def data(self) -> bytes:
        return self.path.read_bytes()

    @cached_property
    def segments(self) -> list[Extent]:
        rows = self._readelf("-l", r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E")
        return [Extent(*(int(x, 16) for x in row)) for row in rows]

    @cached_property
    def sections(self) -> dict[str, Extent]:
        rows = self._readelf("-S", r"\] (\S+) +\w+ +(\w+) (\w+) (\w+)")
        return {name: Extent(int(offset, 16), int(address, 16), int(size, 16))
                for name, address, offset, size in rows if name != "Name"}

    @cached_property
    def functions(self) -> dict[str, range]:
        """Shortest name first, which settles aliases."""
        rows = self._readelf(
            "-s", r"\d+: (\w+) +(\w+) FUNC +\w+ +\w+ +\d+ ([^@\s]+)")
        return {name: range(int(at, 16), int(at, 16) + max(int(size, 0), 1))
                for at, size, name in sorted(rows, key=lambda r: len(r[2]))}

    @cached_property
    def fdes(self) -> list[tuple[int, range, str]]:
        """Each FDE's offset in .eh_frame, code and instructions."""
        rows = self._readelf(
            "-wf", r"^(\w+) .* FDE .* pc=(\w+)\.\.(\w+)\n((?:  .*\n)*)")
        return [(int(at, 16), range(int(start, 16), int(end, 16)), text)
                for at, start, end, text in rows]

    @cache
    def fde_at(self, address: int) -> tuple[int, str] | None:
        """The address's offset in its FDE, and that FDE's instructions."""
        return next(((address - code.start, text) for _, code, text in self.fdes
                     if address in code), None)

    @cached_property
    def roots(self) -> list[range]:
        """Where a stack can begin: _start, clone3 and the like."""
        entry = int(self._readelf("-h", r"Entry point.* (\w+)")[0][0], 16)
        roots = [range(entry, entry + ENTRY_BYTES)] if entry else []
        if self.path.name.startswith("libc.so"):
            return [code for _, code, text in self.fdes
                    if "DW_CFA_undefined" in text]
        if ".gopclntab" in self.sections:
            roots += [self.functions[name] for name in GO_ROOTS]
        return roots

    def address(self, offset: int) -> int:
        """The link-time address of the code at a file offset."""
        nearest = min(self.segments, key=lambda s: max(
            s.offset - offset, offset - s.offset - s.size + 1, 0))
        return offset - nearest.offset + nearest.address

    def offset(self, function: str) -> int:
        address = self.functions[function].start
        return next(address - s.address + s.offset for s in self.segments
                    if 0 <= address - s.address < s.size)

    def in_sigreturn(self, offset: int) -> bool:
        start = max(offset - len(SIGRETURN), 0)
        at = self.data.find(SIGRETURN, start, offset + len(SIGRETURN))
        return at >= 0 and offset - at in (0, 7, 9)

    @cache
    def function(self, offset: int) -> Optional[str]:
        address = self.address(offset)
        for name, section in self.sections.items():
            if 0 <= address - section.address < section.size:
                if name.startswith(".plt"):
                    return "plt"
                if name in (".init", ".fini"):
                    return name
        return next((name for name, code in self.functions.items()
                     if address in code), None)


@cache
def elf(path: Path) -> Elf:
    return Elf(path)
