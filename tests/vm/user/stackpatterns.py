# SPDX-License-Identifier: GPL-2.0
"""Expected stacks: innermost first, and "name+" is one or more such frames."""
import re
from collections import Counter

from callchains import Profiler, kallsyms_hidden
from perfdata import Sample
from userprograms import MAIN, STATIC_MAIN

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


def expect_printed_stacks(profiler: Profiler) -> None:
    """perf script and perf report show each frame of a leaf's stack once."""
    with kallsyms_hidden(profiler.guest):
        profiler.run("perf record -q -g -e cpu-clock:u -c 500000 -B -N"
                     " --no-bpf-event -o perf.data ./static spins")
        script = profiler.run("perf script --no-inline -F ip,sym")
        report = profiler.run("perf report --stdio --no-inline --no-children"
                              " -s sym -g folded,0,callee,count")
    samples = (" ".join(sample.split()[1::2])
               for sample in script.split("\n\n"))
    folded = (line.replace(";", " ")
              for line in re.findall(r"^\d+ (\S+)$", report, re.M))
    for stacks in samples, folded:
        # The C library has two names for one of its functions.
        assert {stack.replace("_impl", "") for stack in stacks
                if stack.startswith("spinner ")} == {
                    f"spinner spins {STATIC_MAIN}"}
