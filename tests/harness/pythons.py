# SPDX-License-Identifier: GPL-2.0
"""Each version of CPython, and a judge of the stacks that are read from it."""

import json
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from .cache import ROOT
from .conda import from_conda_forge

DEBIAN = "debian"
VERSIONS = [DEBIAN, "3.9", "3.10", "3.11", "3.12", "3.13", "3.14"]
# What differs between versions of Python does not depend on the kernel.
ON_ONE_KERNEL = [pytest.mark.slow, pytest.mark.enough_on("6.12")]
SCENES = ROOT / "tests/host/python/scenes.py"
EVALUATOR = "_PyEval_EvalFrameDefault"
# In every version, C code calls these.
CALLED_FROM_C = {"<module>", "by_weight", "_bootstrap", "Thread._bootstrap"}

# A native frame's name, or a Python frame's name and path
Frame = str | tuple[str, str]


def python(version: str) -> Path:
    if version == DEBIAN:
        return Path("/usr/bin/python3").resolve()
    return (from_conda_forge(f"python={version}") / "bin/python3").resolve()


def parse_frame(text: str) -> Frame:
    match = re.fullmatch(r"(.+?) \((.*)\)(:\d+)?", text)
    return (match[1], match[2]) if match else text


def _without_serial(frames: list[tuple[str, str]]) -> tuple[Frame, ...]:
    """A made function and its file have one number, which no other has."""
    serials = set(re.findall(r"made(\d+)", str(frames)))
    serial = serials.pop() if len(serials) == 1 else "\0"
    return tuple((name.replace(serial, ""), path.replace(serial, ""))
                 for name, path in frames)


def known_stacks(program: Path, scenes: list[str]) -> set[tuple[Frame, ...]]:
    """The stacks that the program itself finds, when it traces every call."""
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run([program, SCENES, "known", file.name, *scenes],
                       check=True)
        return {_without_serial(stack[depth:]) for stack in json.load(file)
                for depth in range(len(stack))}


def misplaced(stack: list[Frame]) -> bool:
    """Each run of Python frames follows an evaluator.  Only the innermost
    evaluator can have none.  In a stripped file, its cold part has no name."""
    evaluators = 0
    last = next((f for f in reversed(stack) if isinstance(f, tuple)), None)
    for frame, outer in zip(stack, [*stack[1:], ""]):
        if isinstance(frame, tuple):
            if frame[0] in CALLED_FROM_C and isinstance(outer, tuple):
                return True
        elif isinstance(outer, tuple):
            evaluators += 1
            if not frame.startswith((EVALUATOR, "?")):
                return True
        elif frame.startswith(EVALUATOR):
            evaluators += 1
            if evaluators > 1:
                return True
        # In 3.9, throw() cuts Python's own chain at the outer generator.
        if frame is last and frame[0] == "outer":
            break
    return False


def judge(stacks: list[list[Frame]], known: set[tuple[Frame, ...]],
          places: bool = True) -> Counter[str]:
    """Count the stacks, innermost frame first, that are "right", and the rest
    by their text."""
    verdicts: Counter[str] = Counter()
    for stack in stacks:
        own = _without_serial([f for f in stack if isinstance(f, tuple)])
        right = own in known and not (places and misplaced(stack))
        verdicts["right" if right else " ".join(
            f"[{f[0]}]" if isinstance(f, tuple) else f for f in stack)] += 1
    return verdicts
