# SPDX-License-Identifier: GPL-2.0
"""Profile a program that spins, and hold its stacks against known ones."""
from collections import Counter


def profile(profiler, command, wanted=lambda sample: True):
    """The wanted samples of as many runs as it takes, and the counters."""
    before = profiler.counters(parts=True)
    samples = []
    for _ in range(50):
        samples += filter(wanted, profiler.record(command, "clock"))
        # The first few may be cut, while the code is read.
        if len(samples) >= 300:
            break
    return samples, profiler.counters(parts=True) - before


def stacks_in(profiler, command, leaf):
    samples, counted = profile(
        profiler, command,
        lambda sample: profiler.names(sample).partition(" ")[0] == leaf)
    return profiler.stacks(samples), counted


def expect(stacks, is_right):
    """Nearly all are right, and the rest are only cut short."""
    right = [stack for stack in stacks if is_right(stack)]
    assert len(stacks) >= 100
    assert len(right) >= 0.98 * len(stacks), Counter(stacks).most_common(5)
    assert all(right[0].startswith(stack) for stack in set(stacks) - {*right})
