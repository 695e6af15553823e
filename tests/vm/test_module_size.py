# SPDX-License-Identifier: GPL-2.0
"""The module must fit beside those that a real machine has loaded."""
import re

import pytest

from harness.cache import run


@pytest.mark.kernels("6.12")
def test_static_per_cpu_data(kernel):
    """All modules share 8 KiB of it, of which KVM alone takes much."""
    [size] = re.findall(r"^\.data\.\.percpu +(\d+)",
                        run("size", "-A", kernel.module), re.M)
    assert int(size) <= 2048
