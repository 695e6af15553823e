# SPDX-License-Identifier: GPL-2.0
"""A build for a kernel that cannot have the module says what is missing."""

import pytest

from harness import HarnessError
from harness.cache import sync


@pytest.mark.parametrize("pretence, message", [
    ("CONFIG_TRACEPOINTS=", "needs a kernel with CONFIG_TRACEPOINTS"),
    ("CONFIG_PERF_EVENTS=", "needs a kernel with CONFIG_PERF_EVENTS"),
    ("CONFIG_UNWINDER_GUESS=y", "needs a kernel with CONFIG_UNWINDER_ORC or"),
    ("KCPPFLAGS=-D_LINUX_STDDEF_H", "needs a kernel with copy_from_kernel"),
])
def test_missing_option(kernel, tmp_path, pretence, message):
    sync(kernel.sources, tmp_path)
    with pytest.raises(HarnessError, match=message):
        kernel.make_modules(tmp_path, pretence)
