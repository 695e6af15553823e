# SPDX-License-Identifier: GPL-2.0
"""What vmlinux's machine code says about who can be whose caller."""

import re
from bisect import bisect
from collections import defaultdict

from harness import cache

LINE = re.compile(r"^(\w+) <.*>:$|^(\w+):\t(?:(?:cs|notrack) )?(\S+) *(.*)$",
                  re.M)
# Where these lead is only known at run time.
ANYWHERE = re.compile(r"\*|\w+ <(__SCT__|__x86_indirect_thunk)")
ENDS_CODE = re.compile("ret|jmp|call|ud2|int3|nop|data16|xchg")


class Calls:
    """Addresses are the running kernel's, which is `shift` bytes up."""

    def __init__(self, vmlinux, shift):
        self.starts = []
        self.calls = {}  # by return address: the operand
        self.jumps = defaultdict(set)  # by function: the operands
        self.shift = shift
        call, runs_on = None, False
        for start, address, name, operand in LINE.findall(cache.run(
                "objdump", "-d", "--no-show-raw-insn", "-j.text", vmlinux)):
            if start:
                if runs_on:  # as assembly may, into the next symbol
                    self.jumps[self.starts[-1]].add(start)
                self.starts.append(int(start, 16))
                continue
            if call:
                self.calls[int(address, 16)] = call
            call = operand if name == "call" else None
            runs_on = not ENDS_CODE.match(name)
            if name.startswith("j"):
                self.jumps[self.starts[-1]].add(operand)

    def function(self, address):
        return self.starts[bisect(self.starts, address) - 1]

    def leads_to(self, return_address, target, pc):
        """Can the call there be running `pc`, with no other call between?

        `target` is 0, or where the running kernel's call leads.
        """
        wanted = self.function(pc - self.shift)
        call = self.calls.get(return_address - self.shift)
        if target and not (call and "*" in call):
            call = f"{target - self.shift:x}"
        operands, seen = [call] if call else [], set()
        while operands:
            operand = operands.pop()
            if ANYWHERE.match(operand):
                return True
            function = self.function(int(operand.split()[0], 16))
            if function not in seen:
                seen.add(function)
                operands += self.jumps[function]
        return wanted in seen
