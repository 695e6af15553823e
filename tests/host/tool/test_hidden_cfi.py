# SPDX-License-Identifier: GPL-2.0
"""Rules read from machine code agree with the CFI that they are not shown."""

import json

import pytest

from harness.cache import run
from toolrun import LIBRARIES, built


def shares(path, stride):
    counts = json.loads(run(built("hidden-cfi"), path, str(stride)))
    del counts["decoded"]
    total = sum(counts.values())
    assert total > 5000
    return {name: count / total for name, count in counts.items()}


@pytest.mark.parametrize("stride", [7, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("path", [LIBRARIES / "libsqlite3.so.0"],
                         ids=lambda path: path.name)
def test_x86(path, stride):
    found = shares(path, stride)
    assert found["right"] >= 0.97 and found["wrong"] <= 0.001
