# SPDX-License-Identifier: GPL-2.0
"""Debian 13's programs, whose C library has CFI throughout, against libdw."""
import re

import pytest

from callchains import WORK
from harness.cache import run
from harness.foreign import debian_root
from stackpatterns import sample
from userprograms import HERE

LOADER = "ld-linux-riscv64-lp64d.so.1"
STOCK = "/stock"
COMMANDS = {
    "cross-built": "./port busy 60",
    "sqlite": f"{STOCK}/sqlite3 -cmd '.parameter set @rows 15000' :memory:"
              f" '.read {WORK}/orders.sql'",
    "xz": f"{STOCK}/xz -T2 -1 --block-size=256K -kf {STOCK}/libsqlite3.so.0",
}


@pytest.fixture(scope="module", autouse=True)
def programs(profiler):
    usr = debian_root("trixie", "riscv64", "sqlite3 xz-utils") / "usr"
    wanted = [usr / "bin/sqlite3", usr / "bin/xz"]
    while wanted:
        path = wanted.pop()
        if f"{STOCK}/{path.name}" not in profiler.copies:
            profiler.copies[f"{STOCK}/{path.name}"] = path
            profiler.guest.write(f"{STOCK}/{path.name}", path.read_bytes())
            wanted += [usr / "lib/riscv64-linux-gnu" / name for name in
                       re.findall(r"NEEDED.*\[(.*)\]",
                                  run("readelf", "-d", path))]
    profiler.guest.write(f"{WORK}/orders.sql",
                         (HERE / "workloads/orders.sql").read_bytes())


@pytest.mark.parametrize("name", COMMANDS)
def test_same_frames_as_libdw(profiler, name):
    samples, counted = sample(
        profiler, f"{STOCK}/{LOADER} --library-path {STOCK} {COMMANDS[name]}",
        "clock", "-s 32768")
    complete, total, cuts = profiler.judge(samples)
    tally = profiler.compare_with_libdw(samples)
    print(f"{complete} of {total} complete, {dict(counted)}, {dict(tally)}")
    assert total >= 200 and complete >= 0.99 * total, cuts
    assert tally["same"] >= 0.99 * tally.total()
    assert counted["dwarf"] > 20 * counted["fallback"]
