# SPDX-License-Identifier: GPL-2.0
"""Newer kernels can put off the user half of a callchain."""
import pytest

from userprograms import MAIN


@pytest.fixture(scope="module", autouse=True)
def skip_before_boot(kernel):
    if "UNWIND_USER" not in kernel.config:
        pytest.skip("this kernel does not defer user callchains")


@pytest.mark.cross_section
def test_deferred_callchain(profiler):
    before = profiler.counters()
    samples = profiler.record("./stacks plain", options="-d")
    assert profiler.fetch().deferred == 1
    assert profiler.stacks(samples) == [f"spot inner plain {MAIN}"]
    assert set(profiler.counters() - before) == {"dwarf", "complete"}
