# SPDX-License-Identifier: GPL-2.0
"""Runs dwunwind symbolize, and reads what it writes."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from harness.programs import tool

HERE = Path(__file__).parent
HEADER = "prog 77/78 [001]  1607.192356:    5000000 cpu-clock: \n"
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
