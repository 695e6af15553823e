# SPDX-License-Identifier: GPL-2.0
"""Have programs die in a guest, and read what its log says on the host."""
import re
import subprocess
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from harness.cache import CACHE, digest, product, snapshot
from harness.guest import Guest
from harness.programs import tool
from userprograms import CFLAGS

HERE = Path(__file__).resolve().parent
SWITCH = "/sys/module/dwunwind/parameters/crash_stacks"
LAST_LINE = "end of stack|there are more frames|cut short: .*|no stack: .*"
BUILDS = {
    "dies": "{gcc} dies.c",
    "dies-fixed": "{gcc} -no-pie dies.c",
    "dies-bare": "{gcc} -fno-asynchronous-unwind-tables -fno-unwind-tables"
                 " dies.c",
    "dies-c++": "{gxx} -xc dies.c -xc++ throws.cc",
}


@cache
def build(cc: str, name: str) -> Path:
    # The first page then has no code, and can be evicted while it runs.
    flags = f"{CFLAGS} -g -Wl,-z,separate-code"
    command = BUILDS[name].format(gcc=f"{cc} {flags}",
                                  gxx=f"{cc[:-2]}++ {flags}").split()

    def make(out: Path) -> None:
        subprocess.run([*command, "-o", out / name], cwd=HERE, check=True)

    key = digest(snapshot(HERE, "dies.c", "throws.cc"), *command)
    return product(CACHE / "programs" / cc / name, key, make) / name


@dataclass
class Death:
    """`frames` has the program's functions, and other files' short names."""

    heading: str
    frames: list[str] = field(default_factory=list)
    end: str = ""

    def __str__(self) -> str:
        return f"{' '.join(self.frames)}; {self.end}"


def short_name(text: str) -> str:
    if python := re.match(r"in Python: (\S+)", text):
        return f"py:{python[1]}"
    place = re.match(r"(?:at|from) (\[.*?\]|\S+?(?=\+0x))", text)
    assert place, text
    if named := re.search(r"/dies[^/]*\+0x.*\): (\w+)", text):
        return named[1]
    return re.split(r"\.so|-linux", Path(place[1]).name)[0]


def parse(log: str) -> list[Death]:
    deaths: list[Death] = []
    for text in re.findall(r"^dwunwind: \[\d+\] (.*)", log, re.M):
        if " was killed by " in text and not text.startswith("#"):
            deaths.append(Death(text))
        elif re.fullmatch(LAST_LINE, text):
            deaths[-1].end = text
        elif not re.match(r"#\d+ inlined: ", text):
            deaths[-1].frames.append(short_name(text.split(" ", 1)[1]))
    return deaths


class Morgue:
    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self.log = ""
        self._built: list[Path] = []

    def install(self, name: str = "dies", place: str = "/tmp") -> str:
        path = build(self.guest.kernel.cc, name)
        self._built.append(path)
        self.guest.write(f"{place}/{name}", path.read_bytes())
        return f"{place}/{name}"

    def watch(self, script: str, timeout: float = 300) -> str:
        """Sets `log` to all that the kernel says about `script`."""
        self.guest.write(SWITCH, b"Y")
        start = len(self.guest.log)
        try:
            output = self.guest.run(f"ulimit -c 0; {script}", timeout,
                                    check=False).stdout
        finally:
            # This waits for the worker, and starts the limits afresh.
            self.guest.write(SWITCH, b"N")
        self.log = self.guest.log[start:]
        return output

    def named(self, *options: str | Path) -> str:
        files = [f"--file={path}" for path in set(self._built)]
        return subprocess.run(
            [tool(), "symbolize", "--debug-dir=/nowhere", *(options or files)],
            input="[    0.000000] \n" + self.log, text=True, check=True,
            capture_output=True).stdout

    def deaths(self, script: str) -> list[Death]:
        self.watch(script)
        return parse(self.named())
