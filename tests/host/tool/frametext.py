# SPDX-License-Identifier: GPL-2.0
"""Reads `readelf --debug-dump=frames-interp`, and so `dwunwind dump` too."""

import re
from pathlib import Path

from harness.cache import run
from toolrun import tool

# Each row is a location, and the rule of each column that has one.
Rows = list[tuple[int, dict[str, str]]]
# By section and record
Frames = dict[tuple[str, int], Rows]

_FDE = re.compile(r"(\w+) .*FDE cie=(\w+) pc=(\w+)\.\.(\w+) ?(\S*)")
# The module keeps only general registers.
_OTHER_COLUMN = re.compile(r"xmm\d+|[vzp]\d+|f[sat]\d+|r(1[89]|[2-9]\d)")


def _tidy(rows: Rows, end: int) -> Rows:
    """Drop the rows that are empty, or the same as the one before."""
    kept: Rows = []
    for start, rules in sorted(dict(rows).items()):
        if start < end and (not kept or kept[-1][1] != rules):
            kept.append((start, rules))
    return kept


def parse(text: str) -> Frames:
    frames: Frames = {}
    initial: dict[int, dict[str, str]] = {}
    section = ""
    for block in text.split("\n\n"):
        title, *lines = block.strip("\n").split("\n")
        # A remark about an empty section of the same name may come first.
        if match := re.search(r"^Contents of the (\S+) section", block, re.M):
            section = match[1]
        rows = []
        for line in lines[1:] if lines and "LOC" in lines[0] else []:
            location, *cells = re.sub(r" \((\w+)\)", r"=\1", line).split()
            rows.append((int(location, 16), {
                name: cell for name, cell in zip(lines[0].split()[1:], cells)
                if cell != "u" and not _OTHER_COLUMN.fullmatch(name)}))
        if " CIE" in title and rows:
            initial[int(title.split()[0], 16)] = rows[-1][1]
        elif match := _FDE.match(title):
            record, cie, start, end = (int(match[i], 16) for i in range(1, 5))
            if start < end:
                frames[match[5] or section, record] = _tidy(
                    rows or [(start, initial[cie])], end)
    return frames


def ours(path: Path, *arguments: str) -> Frames:
    return parse(tool("dump", path, *arguments).stdout)


def readelfs(path: Path) -> Frames:
    return parse(run("readelf", "--debug-dump=frames-interp,no-follow-links",
                     path))
