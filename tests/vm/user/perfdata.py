# SPDX-License-Identifier: GPL-2.0
"""Read the raw callchains in a perf.data file or stream.

`perf script` adds, drops and renames frames, and is slow in a guest.
"""
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Iterable, Iterator, NamedTuple, Optional

LOST, COMM, FORK, SAMPLE, MMAP2, DEFERRED = 2, 3, 7, 9, 10, 22
MISC_EXEC = 1 << 13
IP, TID, TIME, ADDR, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID = (
    1 << bit for bit in (0, 1, 2, 3, 5, 6, 7, 8, 9))
REGS_USER, STACK_USER, IDENTIFIER = 1 << 12, 1 << 13, 1 << 16
CONTEXT_USER = 2**64 - 512


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    path: str


Space = tuple[Mapping, ...]  # the newest mapping first


@dataclass
class Sample:
    pid: int
    kernel: tuple[int, ...]
    user: tuple[int, ...]
    space: Space
    regs: tuple[int, ...] = ()
    stack: bytes = field(default=b"", repr=False)

    def mapping(self, address: int) -> Optional[Mapping]:
        return next((m for m in self.space if m.start <= address < m.end),
                    None)


def parse_maps(text: str) -> Space:
    """The code in /proc/PID/maps."""
    space = []
    for line in text.splitlines():
        extent, mode, offset, _, _, *path = line.split()
        if "x" in mode:
            start, end = (int(x, 16) for x in extent.split("-"))
            space.append(Mapping(start, end, int(offset, 16),
                                 path[0] if path else "//anon"))
    return tuple(space)


class Recording:
    """The samples, in order. `spaces` gives processes that perf missed.

    `announced` has the processes whose start is recorded.
    """

    def __init__(self, data: bytes,
                 spaces: Optional[dict[int, Space]] = None) -> None:
        assert data.startswith(b"PERFILE2"), "not a perf recording"
        if struct.unpack_from("Q", data, 8)[0] == 16:
            attr, start, size = 24, 16, len(data) - 16
        else:
            attr, _, start, size = struct.unpack_from("4Q", data, 24)
        self._type = struct.unpack_from("Q", data, attr + 24)[0]
        mask = struct.unpack_from("Q", data, attr + 80)[0]
        self._nr_regs = bin(mask).count("1")
        self.spaces: dict[int, Space] = defaultdict(tuple, spaces or {})
        self.announced: set[int] = set()
        self.samples: list[Sample] = []
        self.sample_bytes = 0
        self.lost = 0
        self.deferred = 0
        records = self._records(data, start, start + size)
        for _, kind, misc, body in sorted(records, key=lambda r: r[0]):
            self._apply(kind, misc, body)

    def _bytes(self, *fields: int) -> int:
        return 8 * sum(bool(self._type & f) for f in fields)

    def _records(self, data: bytes, at: int,
                 end: int) -> Iterator[tuple[int, int, int, bytes]]:
        sample_time = self._bytes(IDENTIFIER, IP, TID)
        other_time = -self._bytes(TIME, ID, STREAM_ID, CPU, IDENTIFIER)
        while at < end:
            kind, misc, size = struct.unpack_from("IHH", data, at)
            body = data[at + 8:at + size]
            at += size
            if kind in (LOST, COMM, FORK, SAMPLE, MMAP2, DEFERRED):
                where = sample_time if kind == SAMPLE else other_time
                yield struct.unpack_from("Q", body, where)[0], kind, misc, body

    def _apply(self, kind: int, misc: int, body: bytes) -> None:
        pid, parent = struct.unpack_from("II", body)
        if kind in (COMM, FORK):
            self.announced.add(pid)
        if kind == SAMPLE:
            self.sample_bytes += 8 + len(body)
            self.samples.append(self._sample(body))
        elif kind == MMAP2:
            start, size, offset = struct.unpack_from("3Q", body, 8)
            path = body[64:].split(b"\0")[0].decode()
            new = Mapping(start, start + size, offset,
                          path.removesuffix(" (deleted)"))
            self.spaces[pid] = (new, *self.spaces[pid])
        elif kind == COMM and misc & MISC_EXEC:
            self.spaces[pid] = ()
        elif kind == FORK and pid != parent and not misc & MISC_EXEC:
            self.spaces[pid] = self.spaces[parent]
        elif kind == DEFERRED:
            count, = struct.unpack_from("Q", body, 8)
            self.samples[-1].user = struct.unpack_from(f"{count}Q", body, 16)
            self.deferred += 1
        elif kind == LOST:
            self.lost += struct.unpack_from("Q", body, 8)[0]

    def _sample(self, body: bytes) -> Sample:
        at = self._bytes(IDENTIFIER, IP)
        pid = struct.unpack_from("I", body, at)[0]
        at += self._bytes(TID, TIME, ADDR, ID, STREAM_ID, CPU, PERIOD)

        def words(count: int) -> tuple[int, ...]:
            nonlocal at
            at += 8 * count
            return struct.unpack_from(f"{count}Q", body, at - 8 * count)

        chain = words(*words(1))
        split = (*chain, CONTEXT_USER).index(CONTEXT_USER)
        sample = Sample(pid, chain[1:split], chain[split + 1:],
                        self.spaces[pid])
        if self._type & REGS_USER and words(1)[0]:
            sample.regs = words(self._nr_regs)
            size, = words(1) if self._type & STACK_USER else (0,)
            if size:
                used = struct.unpack_from("Q", body, at + size)[0]
                sample.stack = body[at:at + used]
        return sample


def outside(samples: Iterable[Sample],
            functions: Iterable[range]) -> list[Sample]:
    """The samples with none of these kernel functions on their stack."""
    ranges = list(functions)
    return [s for s in samples
            if not any(pc in r for r in ranges for pc in s.kernel)]
