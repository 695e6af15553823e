# SPDX-License-Identifier: GPL-2.0
"""Stacks as `perf script` prints them."""

import re
from pathlib import Path
from typing import NamedTuple

from vm.user.elfinfo import elf
from vm.user.perfdata import Recording


class Frame(NamedTuple):
    address: int  # in user space, an offset in the file
    symbol: str
    file: str

    @property
    def in_kernel(self) -> bool:
        return self.address >> 48 == 0xffff and self.file != "[unknown]"

    @property
    def name(self) -> str:
        if self.symbol != "[unknown]" or self.file == "[unknown]":
            return self.symbol
        return f"[{Path(self.file).name}]"

    @property
    def is_root(self) -> bool:
        if self.in_kernel or not Path(self.file).is_file():
            return False
        file = elf(Path(self.file))
        return any(file.address(self.address) in root for root in file.roots)


Stack = tuple[Frame, ...]  # innermost first


def parse(script: str, recording: Recording) -> list[Stack]:
    """Leaves out execve and exit, in which a task has no user stack."""
    mappings = {mapping for space in {s.space for s in recording.samples}
                for mapping in space}

    def frame(address: int, symbol: str, file: str) -> Frame:
        """Some versions of perf print the offset, and others the address."""
        return Frame(next((address - start + offset
                           for start, end, offset, path in mappings
                           if path == file and start <= address < end),
                          address), symbol, file)

    stacks = (
        tuple(frame(int(address, 16), symbol, file) for address, symbol, file
              in re.findall(r"^\s+(\w+) (.*) \((.*)\)$", sample, re.MULTILINE))
        for sample in script.split("\n\n"))
    return [stack for stack in stacks if stack and not any(
        each.symbol in ("__x64_sys_execve", "do_exit") for each in stack)]
