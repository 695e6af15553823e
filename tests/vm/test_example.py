# SPDX-License-Identifier: GPL-2.0
"""The example module says where it is."""

import re

from harness import ROOT


def test_whereami(guest):
    module = guest.put(guest.kernel.build_module(ROOT / "examples"))
    if not guest.kernel.patched:
        guest.run("dwunwind load")
    log = guest.insmod(module).log
    guest.rmmod("whereami")

    callers = re.findall(r"caller \d: (\w+)", log)
    frames = re.findall(r"frame: (\w+).* bytes up(.*)", log)
    assert callers[1:] == ["do_one_initcall", "do_init_module"]
    assert [name for name, _ in frames[:4]] == ["show_frames", *callers]
    assert frames[3] == ("do_init_module", ", by DWARF")
    assert "the stack is complete" in log
