# SPDX-License-Identifier: GPL-2.0
"""The profiler of ../user/, for guests of another architecture.

It needs no shell and no tool in the guest, as RISC-V's has neither.
"""
import re
import shlex
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from os.path import commonprefix
from pathlib import Path
from typing import Any, Iterable, Optional

from callchains import EXEC_AND_EXIT, SPOT, WORK, Profiler
from elfinfo import Elf, elf
from libdw import libdw_stacks
from perfdata import Sample
from userprograms import LINKED, RECIPES, Programs

# The signal trampoline is in the vDSO.
SIGNAL = "spot handler vdso interrupted"

_PORT = LINKED + " ../../ports/cases.c"
_NO_CFI = " -fno-asynchronous-unwind-tables -fno-unwind-tables"
RECIPES.update({
    "port": _PORT + " overflows.c",
    "port-records": _PORT + _NO_CFI + " -fno-omit-frame-pointer",
    "port-bare": _PORT + _NO_CFI,
    "port-signed": _PORT + " -mbranch-protection=standard",
    "port-sve": LINKED + " ../../ports/sve.c -march=armv8.2-a+sve",
})
# What a guest with no root of its own needs of the cross toolchain's.
_LIBRARIES = ("libc.so.6", "ld-linux-riscv64-lp64d.so.1")
# glibc's resolver says this, which is as good as no CFI.
_WRONG_CFI = r"r30 \(x30\) at cfa\+8\n"
# Their places among perf's registers.
_PC_AND_LR = {"arm64": (32, 30), "riscv64": (0, 1)}
_PLT_HEADER_SIZE = 32
# These store the user registers one by one, with interrupts on.
_SWITCHES_FRAMES = (r"\b(do_signal|arch_do_signal_or_restart|\w+_rt_sigreturn)"
                    r"\b|^do_notify_resume")


class PortProfiler(Profiler):
    def __init__(self, guest: Any, programs: Programs) -> None:
        super().__init__(guest, programs)
        self.arch = guest.kernel.arch
        # Host files that a test has copied in, by their path in the guest.
        self.copies: dict[str, Path] = {}
        machine = guest.kernel.machine
        if machine.root:
            self._root = machine.root()
        else:
            self._root = Path("/usr") / machine.cross.rstrip("-")
            for name in _LIBRARIES:
                guest.write(f"/lib/{name}",
                            (self._root / "lib" / name).read_bytes())

    def record(self, command: str, event: str = SPOT,
               options: str = "") -> list[Sample]:
        self.install(*re.findall(r"\./([\w.-]+)", command))
        self.guest.execute(shlex.split(
            f"{WORK}/record {options} -e {event} -o {WORK}/perf.data "
            + command.replace("./", f"{WORK}/")))
        recording = self.fetch()
        assert not recording.lost
        return recording.samples

    def file(self, path: str) -> Optional[Elf]:
        if path.startswith(WORK):
            return super().file(path)
        there = self.copies.get(path, self._root / path.lstrip("/"))
        return elf(there) if there.is_file() else None

    @cached_property
    def _kallsyms(self) -> list[tuple[int, str]]:
        return sorted((int(address, 16), name) for address, name in re.findall(
            r"^(\w+) [tTW] ([A-Za-z_]\w*)",
            self.guest.get("/proc/kallsyms").decode(), re.M))

    @cached_property
    def _exec_and_exit(self) -> list[range]:
        return [range(start, end) for (start, name), (end, _)
                in zip(self._kallsyms, self._kallsyms[1:])
                if re.fullmatch(EXEC_AND_EXIT, name)]

    def kernel_stacks(self, samples: Iterable[Sample]) -> list[str]:
        def name(address: int) -> str:
            return self._kallsyms[bisect(self._kallsyms, (address, "~")) - 1][1]

        return [" ".join(name(pc - bool(depth))
                         for depth, pc in enumerate(sample.kernel))
                for sample in samples]

    def kernel_samples(self, *how: str) -> tuple[list[Sample], Counter[str]]:
        """Those with a kernel stack, and what they added to its counters."""
        before = self.counters("kernel")
        samples = [s for s in self.record(*how) if s.kernel]
        return samples, self.counters("kernel") - before

    def at_kill(self) -> tuple[Sample, Counter[str]]:
        """The first of the two signals that main() sends itself."""
        (first, _), counted = self.kernel_samples("./port plain",
                                                  "tp:signal/signal_generate")
        return first, counted

    @contextmanager
    def setting(self, path: str, value: str, afterwards: str) -> Iterator[None]:
        self.guest.write(path, value.encode())
        try:
            yield
        finally:
            self.guest.write(path, afterwards.encode())

    def has_cfi(self, sample: Sample, address: int) -> bool:
        fde = self.fde(sample, address)
        return fde is not None and not re.search(_WRONG_CFI, fde[1])

    def frames_with_cfi(self, samples: list[Sample]) -> int:
        return sum(self.has_cfi(s, pc - bool(depth))
                   for s in samples for depth, pc in enumerate(s.user[:-1]))

    def _is_in_plt_entry(self, sample: Sample) -> bool:
        # While a signal frame is set up, a sample has registers but no frames.
        pc = sample.regs[_PC_AND_LR[self.arch][0]]
        mapping = sample.mapping(pc)
        file = self.file(mapping.path) if mapping else None
        if not mapping or not file or ".plt" not in file.sections:
            return False
        plt = file.sections[".plt"]
        offset = pc - mapping.start + mapping.offset
        return _PLT_HEADER_SIZE <= offset - plt.offset < plt.size

    def _libdw_stacks(self, samples: list[Sample]) -> list[tuple[int, ...]]:
        """A PLT entry has no CFI and no frame, so libdw starts at the call."""
        pc, lr = _PC_AND_LR[self.arch]

        def at_call(sample: Sample) -> Sample:
            regs = list(sample.regs)
            regs[pc] = regs[lr] - 1
            return replace(sample, regs=tuple(regs))

        starts = [at_call(s) if self._is_in_plt_entry(s) else s
                  for s in samples]
        walks = zip(samples, starts, libdw_stacks(self, starts), strict=True)
        return [stack if start is s else (s.regs[pc], s.regs[lr], *stack[1:])
                for s, start, stack in walks]

    def is_between_frames(self, sample: Sample) -> bool:
        """The user registers may be half those of a handler, half not."""
        return bool(re.search(_SWITCHES_FRAMES, *self.kernel_stacks([sample])))

    def compare_with_libdw(self, samples: list[Sample],
                           nr_no_table: int = 0) -> Counter[str]:
        """Fails on any difference, unless libdw cannot be the judge.

        `nr_no_table` walks were cut while a large table was being compiled.
        """
        tally: Counter[str] = Counter()
        samples = [s for s in self.with_user_stack(samples) if s.stack]
        for ours, theirs in zip(samples, self._libdw_stacks(samples)):
            # On arm64 a caller that is in LR is given as LR - 1, as perf does.
            if ours.user[1:] and ours.user[1] % 2:
                first, caller, *rest = ours.user
                ours = replace(ours, user=(first, caller + 1, *rest))
            common = len(commonprefix([ours.user, theirs]))
            if ours.user == theirs:
                tally["same"] += 1
            elif not all(self.has_cfi(ours, pc - bool(depth))
                         for depth, pc in enumerate(ours.user[:common])):
                tally["no_cfi"] += 1
            elif common == len(ours.user) and not ours.mapping(theirs[common]):
                # libdw reports any word as a caller, code or not.
                tally["not_code"] += 1
            elif not ours.user and self.is_between_frames(ours):
                tally["between_frames"] += 1
            elif common == len(ours.user) and tally["no_table"] < nr_no_table:
                tally["no_table"] += 1
            else:
                # perf's copy ends at the first page that it cannot read.
                lost = ours.user[common:]
                assert (lost and
                        lost[0].to_bytes(8, "little") not in ours.stack), (
                    self.names(ours), [hex(pc) for pc in theirs],
                    self.kernel_stacks([ours]))
                tally["not_copied"] += 1
        return tally
