# SPDX-License-Identifier: GPL-2.0
"""Expected stacks: innermost first, and "name+" is one or more such frames."""
import re
from collections import Counter

from callchains import Profiler
from perfdata import Sample
from userprograms import MAIN

LIBRARY = "spot lib_inner lib_outer library"


def matches(pattern: str, stack: str) -> bool:
    words = [f"(?:{re.escape(word[:-1])} )+" if word.endswith("+")
             else re.escape(word) + " " for word in pattern.split()]
    return bool(re.fullmatch("".join(words), stack + " "))


def _outer_parts(pattern: str) -> list[str]:
    words = pattern.split()
    return [" ".join(words[i:]) for i in range(len(words))]


def expect_paths(profiler: Profiler, samples: list[Sample],
                 paths: list[str]) -> None:
    """Each stack is the outer part of a path, and each path is seen whole."""
    stacks = set(profiler.stacks(samples))
    paths = [f"{path} {MAIN}" for path in paths]
    allowed = [part for path in paths for part in _outer_parts(path)
               if part.endswith(MAIN)]
    wrong = [s for s in stacks if not any(matches(p, s) for p in allowed)]
    unseen = [p for p in paths if not any(matches(p, s) for s in stacks)]
    assert not wrong and not unseen, (wrong, unseen)


def sample(profiler: Profiler, command: str,
           *how: str) -> tuple[list[Sample], Counter[str]]:
    """The samples, and what they added to the module's counters."""
    before = profiler.counters()
    samples = profiler.record(command, *how)
    return samples, profiler.counters() - before


def frames_found(samples: list[Sample]) -> int:
    return sum(len(s.user) - 1 for s in samples)
