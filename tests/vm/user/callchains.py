# SPDX-License-Identifier: GPL-2.0
"""Take samples in a guest, and name and judge their frames on the host."""
import re
import shlex
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any, Iterable, Optional

from elfinfo import Elf, elf
from harness.guest import DEFAULT_TIMEOUT
from perfdata import Recording, Sample, Space, outside
from userprograms import Programs

WORK = "/tmp/user"
SPOT = "tp:syscalls/sys_enter_getpriority"
EXEC_AND_EXIT = "__x64_sys_execve|__arm64_sys_execve|__riscv_sys_execve|" \
                "do_exit"
STOCK_NAMES = {"libc.so": "libc", "ld-linux": "ld.so", "[vdso]": "vdso",
               "//anon": "anon"}

FALLBACK_PARTS = ("code", "frame_pointer", "kernel_unwinder")
UNTIL_UNTRACKED = "until grep -q 'tracking 0' /dev/dwunwind; do sleep 0.2; done"


def await_table(path: str, error: str = "") -> str:
    """Shell code that waits until the status lists a file, with this error."""
    return (f"for i in $(seq 600); do grep -q '^table .*{error} .*{path}$'"
            " /dev/dwunwind && break; sleep 0.1; done")


def kallsyms_hidden(guest: Any) -> Any:
    """perf record then does not read them, which takes a guest seconds."""
    return guest.setting("/proc/sys/kernel/kptr_restrict", "2")


class Profiler:
    """Our programs are in WORK; a copy of NAME may be called NAME+ANYTHING."""

    def __init__(self, guest: Any, programs: Programs) -> None:
        self.guest = guest
        self.programs = programs
        self._installed: set[str] = set()
        self.install("record", "libone.so")

    def install(self, *names: str) -> None:
        for name in set(names) - self._installed:
            self.guest.write(f"{WORK}/{name}",
                             self.programs.path(name).read_bytes())
            self._installed.add(name)

    def run(self, script: str, timeout: float = DEFAULT_TIMEOUT) -> str:
        """Run in WORK, installing each program that is named as ./NAME."""
        self.install(*(name for name in re.findall(r"\./([\w.-]+)", script)
                       if self.programs.knows(name)))
        result = self.guest.run(f"set -e; cd {WORK}; {script}", timeout)
        return str(result.stdout)

    def fetch(self, spaces: Optional[dict[int, Space]] = None) -> Recording:
        recording = Recording(self.guest.get(f"{WORK}/perf.data"), spaces)
        assert recording.samples, "no samples"
        return recording

    def spaces(self) -> dict[int, Space]:
        """Each recorded process's mappings, as they were at its end."""
        spaces = Recording(self.guest.get(f"{WORK}/perf.data")).spaces
        return {pid: space for pid, space in spaces.items() if space}

    def record(self, command: str, event: str = SPOT,
               options: str = "") -> list[Sample]:
        self.run(f"./record {options} -e {event} -o perf.data {command}")
        recording = self.fetch()
        assert not recording.lost
        return recording.samples

    def record_script(self, script: str) -> list[Sample]:
        return self.record(f"sh -ec {shlex.quote(script)}")

    def counters(self, side: str = "user", parts: bool = False) -> Counter[str]:
        """Frames by source and walks by end, read with no program to start.

        With `parts`, also the sources that "fallback" is the sum of.
        """
        return Counter({name: int(count) for name, count in re.findall(
            rf"^count \w+\.{side}\.(\w+) (\d+)$",
            self.guest.get("/dev/dwunwind").decode(), re.M)
            if parts or name not in FALLBACK_PARTS})

    def file(self, path: str) -> Optional[Elf]:
        name = Path(path).name.split("+")[0]
        if self.programs.knows(name):
            return self.programs.symbols(name)
        return elf(Path(path)) if Path(path).is_file() else None

    def fde(self, sample: Sample, address: int) -> tuple[int, str] | None:
        mapping = sample.mapping(address)
        file = self.file(mapping.path) if mapping else None
        if not mapping or not file:
            return None
        return file.fde_at(
            file.address(address - mapping.start + mapping.offset))

    def _name(self, sample: Sample, address: int, exact: bool) -> str:
        mapping = sample.mapping(address - (not exact))
        if not mapping:
            return hex(address)
        offset = address - mapping.start + mapping.offset
        file = self.file(mapping.path)
        if file and file.in_sigreturn(offset):
            return "sigreturn"
        for part, name in STOCK_NAMES.items():
            if part in mapping.path:
                return name
        function = file and file.function(offset - (not exact))
        return function or f"{Path(mapping.path).name}:{offset:#x}"

    def names(self, sample: Sample) -> str:
        """The user frames, innermost first. Stock libraries go by file."""
        names: list[str] = []
        for address in sample.user:
            exact = not names or names[-1] == "sigreturn"
            names.append(self._name(sample, address, exact))
        return " ".join(names)

    def stacks(self, samples: Iterable[Sample]) -> list[str]:
        return [self.names(sample) for sample in samples]

    def is_complete(self, sample: Sample) -> bool:
        """Whether it ends where a thread begins, and is all in code."""
        mappings = [sample.mapping(address) for address in sample.user]
        if not mappings or not all(mappings) or not mappings[-1]:
            return False
        start, _, offset, path = mappings[-1]
        file = self.file(path)
        if not file:
            return False
        end = file.address(sample.user[-1] - start + offset)
        return any(end in root for root in file.roots)

    @cached_property
    def _exec_and_exit(self) -> list[range]:
        groups = self.run(f"grep -A1 -E ' ({EXEC_AND_EXIT})$' /proc/kallsyms")
        return [range(*(int(line.split()[0], 16)
                        for line in group.splitlines()))
                for group in groups.split("--\n")]

    def with_user_stack(self, samples: list[Sample]) -> list[Sample]:
        """Leave out kernel threads, and tasks inside execve or exit."""
        return [s for s in outside(samples, self._exec_and_exit)
                if s.user or s.space]

    def judge(self, samples: list[Sample]) -> tuple[int, int, str]:
        """How many are complete, out of how many, and where the rest end."""
        counted = self.with_user_stack(samples)
        cut = [s for s in counted if not self.is_complete(s)]
        ends = Counter(self._describe_end(sample) for sample in cut)
        return len(counted) - len(cut), len(counted), "\n".join(
            f"{count:6} {end}" for end, count in ends.most_common(12))

    @staticmethod
    def _describe_end(sample: Sample) -> str:
        def place(address: int) -> str:
            mapping = sample.mapping(address)
            if not mapping:
                return hex(address)
            offset = address - mapping.start + mapping.offset
            return f"{mapping.path}:{offset:#x}"

        return " ".join(map(place, sample.user[-2:])) or "no user frames"
