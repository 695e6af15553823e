# SPDX-License-Identifier: GPL-2.0
"""A second opinion on samples that come with registers and a stack."""
import subprocess

from callchains import Profiler
from perfdata import Sample

# Places among perf's registers: the PC, SP, and then all in DWARF's order.
_REGISTERS = {
    "x86_64": (8, 7, 0, 3, 2, 1, 4, 5, 6, 7, *range(9, 17), 8),
    "arm64": (32, 31, *range(32)),
    "riscv64": (0, 2, *range(32)),
}


def libdw_stacks(profiler: Profiler,
                 samples: list[Sample]) -> list[tuple[int, ...]]:
    script, space = bytearray(), None
    for sample in samples:
        if sample.space != space:
            space = sample.space
            script += b"P\n"
            for start, _, offset, path in space:
                if file := profiler.file(path):
                    bias = start - file.address(offset)
                    script += f"M {bias:x} {file.path}\n".encode()
        pc, sp, *regs = (sample.regs[i]
                         for i in _REGISTERS[profiler.guest.kernel.arch])
        fields = (pc, sp, len(sample.stack), *regs)
        script += f"S {' '.join(f'{x:x}' for x in fields)}\n".encode()
        script += sample.stack
    output = subprocess.run([profiler.programs.path("libdw-unwind")],
                            input=script, check=True, stdout=subprocess.PIPE)
    return [tuple(int(x, 16) for x in line.split())
            for line in output.stdout.splitlines()]
