# SPDX-License-Identifier: GPL-2.0
"""Rules read from machine code agree with the CFI that they are not shown."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from harness.cache import run
from harness.ports import ARM64
from toolrun import LIBRARIES, built


def shares(path, stride):
    counts = json.loads(run(built("hidden-cfi"), path, str(stride)))
    del counts["decoded"]
    total = sum(counts.values())
    assert total > 5000
    return {name: count / total for name, count in counts.items()}


@pytest.mark.parametrize("stride",
                         [5, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("path", [
    LIBRARIES / "libc.so.6", LIBRARIES / "libsqlite3.so.0",
    Path("/usr/bin/python3")], ids=lambda path: path.name)
def test_x86(path, stride):
    found = shares(path, stride)
    assert found["right"] >= 0.97 and found["wrong"] <= 0.001


@pytest.mark.parametrize("stride",
                         [13, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("path", [
    "lib/aarch64-linux-gnu/libc.so.6",
    "usr/lib/aarch64-linux-gnu/libsqlite3.so.0",
    "usr/bin/python3"], ids=lambda path: Path(path).name)
def test_arm64(path, stride):
    found = shares(ARM64.root() / path, stride)
    assert found["right"] >= 0.97 and found["wrong"] <= 0.001


# SuperH has constants among its code, and a call that never returns leads
# straight into them.
@pytest.mark.parametrize("arch, right, wrong", [("riscv64", 0.97, 0.001),
                                                ("sh4", 0.95, 0.015)])
def test_cross_libc(arch, right, wrong):
    path = Path(f"/usr/{arch}-linux-gnu/lib/libc.so.6")
    if not path.exists():
        pytest.skip(f"scripts/packages/arch-*.txt has the libc for {arch}")
    found = shares(path, 3)
    assert found["right"] >= right and found["wrong"] <= wrong


@pytest.mark.parametrize("name", [
    "libc.so.6", pytest.param("libx264.so.164", marks=pytest.mark.slow)])
def test_x86_sizes_are_objdumps(name):
    """Both have AVX2 and AVX-512 code."""
    path = LIBRARIES / name
    listed = re.findall(r"^ *(\w+):\t([\w ]+?) *\t(.*)$",
                        run("objdump", "-d", "--insn-width=15", path), re.M)
    # objdump joins fwait to the instruction that follows it.
    listed = [each for each in listed if not each[1].startswith("9b ")]
    sizes = subprocess.run(
        [built("insn-sizes"), path], text=True, capture_output=True, check=True,
        input="\n".join(address for address, _, _ in listed)).stdout.split()
    assert sum(code.startswith("62 ") for _, code, _ in listed) > 1000
    assert [each for each, size in zip(listed, sizes, strict=True)
            if int(size) != len(each[1].split())][:20] == []
