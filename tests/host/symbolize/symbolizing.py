# SPDX-License-Identifier: GPL-2.0
"""Runs dwunwind symbolize, and reads what it writes."""

import functools
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness.programs import tool

HERE = Path(__file__).parent
HEADER = "prog 77/78 [001]  1607.192356:    5000000 cpu-clock: \n"
_BUILDS = tempfile.TemporaryDirectory()
# As strict as the importers of Firefox Profiler and speedscope.
_FRAME = re.compile(r"^\t *[0-9a-f]+ (.+?)(?:\+0x[0-9a-f]+)? \(([^()]*)\)\n"
                    r"(?:  (\S+):(\d+)\n)?", re.MULTILINE)


class Frame(NamedTuple):
    function: str
    line: int | None
    inlined: bool = False


def symbolize(*args: str | Path, text: str | bytes = b"",
              status: int = 0) -> tuple[str, str]:
    """Return standard output and standard error, which must be UTF-8."""
    done = subprocess.run(
        [tool(), "symbolize", *args], capture_output=True, timeout=300,
        input=text.encode() if isinstance(text, str) else text)
    assert done.returncode == status, done.stderr
    return done.stdout.decode(), done.stderr.decode()


def frames(output: str) -> list[Frame]:
    return [Frame(function, int(line) if line else None, place == "inlined")
            for function, place, _, line in _FRAME.findall(output)]


def marked(source: str, mark: str) -> int:
    """The number of the first line that has "@mark" on it."""
    lines = (HERE / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1)
                if re.search(rf"@{mark}\b", line))


def output_of(*argv: str | Path) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def symbols(file: Path) -> dict[str, int]:
    return {name: int(address, 16) for address, name in re.findall(
        r"^(\w+) [tTW] (\S+)$", output_of("nm", file), re.MULTILINE)}


@functools.cache
def build_id(file: str | Path) -> str:
    return output_of("readelf", "-n", file).split("Build ID: ")[1].split()[0]


@functools.cache
def build(command: str = "gcc -O2") -> Path:
    """stacks.c, in a directory of its own."""
    program = Path(tempfile.mkdtemp(dir=_BUILDS.name)) / "stacks"
    output_of(*command.split(), "-g", "-o", program, HERE / "stacks.c")
    return program


def script(program: Path, case: str, style: str = "offset",
           names: bool = False, ids: bool = True) -> str:
    """The real stack of a case, as one perf or another would print it.

    Without `names`, it gives the build ID of each file, unless not `ids`.
    """
    fixed = program.read_bytes()[16] == 2  # ET_EXEC
    starts = sorted((start, name) for name, start in symbols(program).items())
    text, events, listed = HEADER, "", ""
    for line in output_of(program, case).splitlines():
        *numbers, path = line.split(maxsplit=2)
        address, base = (int(number, 16) for number in numbers)
        name, offset = "[unknown]", address - base
        if path == str(program):
            # perf does not look back, so may name the next function.
            linked = address if fixed else offset
            start, symbol = max(s for s in starts if s[0] <= linked)
            name = f"{symbol}+{linked - start:#x}" if names else name
            headers = output_of("readelf", "-lW", program)
            code = re.search(r"LOAD +(\w+) (\w+) .* R E", headers)
            assert code
            offset = linked - int(code[2], 16) + int(code[1], 16)
        events += (f"prog 77 1607.183854: PERF_RECORD_MMAP2 77/77: "
                   f"[{address & ~4095:#x}(0x1000) @ {offset & ~4095:#x} "
                   f"<{build_id(path)}>]: r-xp {path}\n")
        listed += f"{build_id(path)} {path}\n" if ids and not names else ""
        path += f"+{offset:#x}" if style == "dsoff" else ""
        shown = offset if style == "offset" else address
        text += f"\t{shown:16x} {name} ({path})\n"
    return (events if style == "mmap" else listed) + text + "\n"
