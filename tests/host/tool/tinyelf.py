# SPDX-License-Identifier: GPL-2.0
"""Writes x86-64 ELF files byte by byte: a linker would mend planted faults."""

from dataclasses import dataclass, field
from pathlib import Path
from struct import pack

ET_REL, ET_EXEC = 1, 2
PROGBITS, SYMTAB, STRTAB, RELA, NOTE, NOBITS = 1, 2, 3, 4, 7, 8
ALLOC, CODE = 2, 6
PT_LOAD, PT_GNU_EH_FRAME = 1, 0x6474e550

# In a linked file, each section's address is its offset.
TEXT, HDR, EH_FRAME = 0x1000, 0x2000, 0x3000
FIRST, SECOND, THIRD, SIZE = TEXT, TEXT + 0x40, TEXT + 0x80, 0x40

# Call frame instructions
AT_ENTRY = b"\x0c\x07\x08\x90\x01"  # CFA = rsp+8; the return address is below
PUSH = b"\x41\x0e\x10"  # after one byte, CFA = rsp+16


def uleb(value: int) -> bytes:
    low, high = value & 0x7f, value >> 7
    return bytes([low | 0x80]) + uleb(high) if high else bytes([low])


def record(body: bytes) -> bytes:
    return pack("<I", len(body)) + body


def cie(program: bytes = AT_ENTRY, version: int = 1, letters: bytes = b"zR",
        encoding: int = 0x04, sizes: bytes = b"") -> bytes:
    return record(bytes([0, 0, 0, 0, version]) + letters + b"\0" + sizes +
                  bytes([1, 0x78, 16, 1, encoding]) + program)


class EhFrame:
    """A section of records, and the index that would be right for it."""

    def __init__(self) -> None:
        self.data = cie()
        self.index: list[tuple[int, int]] = []

    def fde(self, start: int, program: bytes = PUSH, size: int = SIZE,
            own_cie: bytes = b"", cie_offset: int = 0) -> "EhFrame":
        if own_cie:
            cie_offset = len(self.data)
            self.data += own_cie
        self.index.append((start, len(self.data)))
        self.data += record(pack("<iQQB", len(self.data) + 4 - cie_offset,
                                 start, size, 0) + program)
        return self


def eh_frame_hdr(index: list[tuple[int, int]], version: int = 1,
                 eh_frame: int = EH_FRAME, extra: int = 0) -> bytes:
    return (pack("<BBBBiI", version, 0x1b, 0x03, 0x3b, eh_frame - HDR - 4,
                 len(index) + extra) +
            b"".join(pack("<ii", start - HDR, EH_FRAME + offset - HDR)
                     for start, offset in index))


def debug_frame(*fdes: tuple[int, int, bytes]) -> bytes:
    """Each FDE is a start, a size and a program."""
    return (record(b"\xff\xff\xff\xff\x01\0\x01\x78\x10" + AT_ENTRY) +
            b"".join(record(pack("<IQQ", 0, start, size) + program)
                     for start, size, program in fdes))


@dataclass
class Section:
    data: bytes
    flags: int = 0
    offset: int = 0  # 0: wherever the last one ended
    kind: int = PROGBITS
    size: int = 0  # if more than the data, the rest is a hole in the file
    link: int = 0
    info: int = 0


@dataclass
class Elf:
    sections: dict[str, Section] = field(default_factory=dict)
    # type, flags, offset and size
    segments: list[tuple[int, int, int, int]] = field(default_factory=list)
    # Functions in the first section: address and size
    symbols: dict[bytes, tuple[int, int]] = field(default_factory=dict)
    kind: int = ET_EXEC
    machine: int = 62
    section_headers: bool = True

    def _with_tables(self) -> dict[str, Section]:
        symbols, strings = bytes(24), b"\0"
        for name, (addr, size) in self.symbols.items():
            symbols += pack("<IBBHQQ", len(strings), 0x12, 0, 1, addr, size)
            strings += name + b"\0"
        sections = self.sections | {
            ".symtab": Section(symbols, kind=SYMTAB, info=1,
                               link=len(self.sections) + 2),
            ".strtab": Section(strings, kind=STRTAB)}
        names = "\0".join(["", *sections, ".shstrtab", ""]).encode()
        return sections | {".shstrtab": Section(names, kind=STRTAB)}

    def write(self, path: Path) -> Path:
        headers, name_at, end = bytes(64), 1, TEXT
        with path.open("wb") as out:
            for name, s in self._with_tables().items():
                offset, size = s.offset or end, s.size or len(s.data)
                headers += pack("<IIQQQQIIQQ", name_at, s.kind, s.flags,
                                offset if s.flags else 0, offset, size, s.link,
                                s.info, 1, 24 * (s.kind in (SYMTAB, RELA)))
                name_at += len(name) + 1
                if s.kind != NOBITS:
                    out.seek(offset)
                    out.write(s.data)
                    end = max(end, offset + size + 7 & ~7)
            out.seek(end)
            out.write(headers)
            count = len(headers) // 64 * self.section_headers
            out.seek(0)
            out.write(pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", self.kind,
                           self.machine, 1, 0, 64 * bool(self.segments),
                           count and end, 0, 64, 56, len(self.segments), 64,
                           count, max(count - 1, 0)))
            for kind, flags, offset, size in self.segments:
                out.write(pack("<IIQQQQQQ", kind, flags, offset, offset, offset,
                               size, size, 1))
        return path


def sound_frames() -> EhFrame:
    return EhFrame().fde(FIRST).fde(SECOND).fde(THIRD)


def program(frames: EhFrame | None = None, hdr: bytes = b"") -> Elf:
    """Three functions: first, second and third."""
    frames = frames or sound_frames()
    hdr = hdr or eh_frame_hdr(sorted(frames.index))
    return Elf(
        {".text": Section(b"\x55" * 3 * SIZE, CODE, TEXT),
         ".eh_frame_hdr": Section(hdr, ALLOC, HDR),
         ".eh_frame": Section(frames.data, ALLOC, EH_FRAME)},
        [(PT_LOAD, 5, TEXT, 3 * SIZE),
         (PT_LOAD, 4, HDR, EH_FRAME - HDR + len(frames.data)),
         (PT_GNU_EH_FRAME, 4, HDR, len(hdr))],
        {b"first": (FIRST, SIZE), b"second": (SECOND, SIZE),
         b"third": (THIRD, SIZE)})


# For each format: rsp's number, and the type of a call, of an exception frame
# and of the end of the stack
ORC_FORMATS = {"6.1": (5, 0, 1, 4), "6.12": (5, 2, 3, 1), "7.3": (3, 2, 3, 1)}
Orc = tuple[int, str, int]


def vmlinux(*second: Orc, series: str = "6.12") -> Elf:
    """Like program(), with more ORC entries in second: place, base, offset."""
    sp, call, regs, last = ORC_FORMATS[series]
    bases = {"sp": (sp, call), "bp": (4, call), "switched": (9, call),
             "regs": (sp, regs), "end": (0, last), "undefined": (0, 0)}
    entries = [(start + at, base, offset) for start in (FIRST, SECOND, THIRD)
               for at, base, offset in [(0, "sp", 8), (1, "sp", 16),
                                        *(second if start == SECOND else ())]]
    ips = b"".join(pack("<i", entry[0] - HDR - 4 * i)
                   for i, entry in enumerate(entries))
    orc = b"".join(pack("<hhBB", offset, 0, *bases[base])
                   for _, base, offset in entries)
    elf = Elf({
        ".text": Section(b"\x55" * 3 * SIZE, CODE, TEXT),
        ".orc_unwind_ip": Section(ips, ALLOC, HDR),
        ".orc_unwind": Section(orc, ALLOC),
        ".init.text": Section(b"\x90", CODE),
        "__param": Section(bytes(8), ALLOC),
        ".notes": Section(pack("<III", 4, 8, 3) + b"GNU\0build-id", ALLOC,
                          kind=NOTE),
        ".debug_frame": Section(debug_frame(
            *((start, SIZE, PUSH) for start in (FIRST, SECOND, THIRD))))})
    if series != "6.1":
        elf.sections[".orc_header"] = Section(bytes(20), ALLOC)
    elf.symbols = {b"sprint_symbol": (FIRST, SIZE), b"second": (SECOND, SIZE),
                   b"third": (THIRD, SIZE)}
    return elf
