# SPDX-License-Identifier: GPL-2.0
"""The parts of kernel/ustack that need no kernel."""

import pytest

from harness import cache


@pytest.mark.parametrize("group", ["budget", "functions", "maps"])
def test_group(group):
    out = cache.CACHE / "host" / cache.digest(str(cache.ROOT)) / "ustack"
    with cache.locked(out):
        cache.run("make", "-C", cache.ROOT / "tests/host/ustack", f"O={out}")
    assert "[       OK ]" in cache.run(out / "unit", group)
