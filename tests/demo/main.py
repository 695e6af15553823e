# SPDX-License-Identifier: GPL-2.0
"""Profile SQLite on XFS in a stock kernel, before and after insmod."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import harness
from vm.user.perfdata import Recording

from .stacks import Stack, flame_graph, parse, still

WORKLOAD = "sqlite3 /mnt/shop.db < shop.sql"
OUTPUT = harness.ROOT / "build/demo"
IMAGES = harness.ROOT / "Documentation/images"


class Profile(NamedTuple):
    stacks: list[Stack]
    bytes_per_sample: float

    @property
    def complete(self) -> float:
        return sum(s[-1].is_root for s in self.stacks) / len(self.stacks)


def show(guest: harness.Guest, command: str) -> str:
    print(f"guest# {command}", flush=True)
    return guest.run(command).stdout


def profile(guest: harness.Guest, options: str) -> Profile:
    guest.run("rm -f /mnt/shop.db")
    show(guest, f"perf record {options} -o perf.data {WORKLOAD}")
    recording = Recording(guest.get("/tmp/perf.data"))
    script = guest.run("perf script --no-inline -F ip,sym,dso").stdout
    return Profile(parse(script),
                   recording.sample_bytes / len(recording.samples))


def print_stack(profile: Profile) -> None:
    """The most common stack among those that pass through xfs.ko."""
    through_xfs = Counter(
        tuple((frame.name, Path(frame.file).name) for frame in stack)
        for stack in profile.stacks
        if any(frame.symbol == "xfs_file_write_iter" or
               frame.symbol == "xfs_file_buffered_write" for frame in stack))
    if not through_xfs:
        raise harness.HarnessError("no sample passed through xfs.ko")
    print("\nThe most common stack that writes to XFS:")
    for name, file in through_xfs.most_common(1)[0][0]:
        print(f"    {name:44} {file}")


def print_sources(guest: harness.Guest) -> None:
    print("\nWhere the frames came from (dwunwind status):")
    frames = guest.status()["frames"]
    for side in ("kernel", "user"):
        dwarf, fallback = frames[side]["dwarf"], frames[side]["fallback"]
        print(f"    {side:7}{dwarf:7} from DWARF, {fallback:5} from a fallback")
        if not dwarf:
            raise harness.HarnessError(f"no {side} frame came from DWARF")


def print_table(rows: dict[str, Profile]) -> None:
    print(f"\n{'':36}{'samples':>8}{'complete':>10}{'bytes each':>12}")
    for name, row in rows.items():
        print(f"{name:36}{len(row.stacks):8}{row.complete:10.1%}"
              f"{row.bytes_per_sample:12.0f}")
    print("A stack is complete when it reaches the program's entry point.\n"
          "--call-graph dwarf copies 8 KiB of stack, which here ends in the"
          " frame of main().\n")


def draw(name: str, profile: Profile, title: str, for_readme: bool) -> None:
    svg = flame_graph(profile.stacks, title)
    path = (IMAGES if for_readme else OUTPUT) / f"{name}.svg"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(still(svg) if for_readme else svg)
    print(f"Flame graph: {path}")


def demonstrate(guest: harness.Guest, for_readme: bool) -> None:
    guest.write("/tmp/shop.sql", Path(__file__).with_name("shop.sql")
                .read_bytes())
    guest.run("modprobe xfs")
    show(guest, "mkfs.xfs -q /dev/vda && mount /dev/vda /mnt")

    print("\n== Before ==")
    copied = profile(guest, "-F 99 --call-graph dwarf")
    before = profile(guest, "-F 999 -g")
    print_stack(before)

    print("\n== After ==\nguest# insmod dwunwind.ko")
    guest.load()
    print(show(guest, "dwunwind load 2>&1"), end="")
    after = profile(guest, "-F 999 -g")
    print_stack(after)
    print_sources(guest)

    print_table({"perf record -g": before,
                 "perf record --call-graph dwarf": copied,
                 "perf record -g, with dwunwind": after})
    draw("before", before, "perf record -g sqlite3", for_readme)
    draw("after", after, "The same, after insmod dwunwind.ko", for_readme)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="6.12", choices=["6.1", "6.12"])
    parser.add_argument("--readme", action="store_true",
                        help="redraw the pictures in Documentation/images")
    options = parser.parse_args()
    try:
        kernel = harness.find_kernel(options.kernel)
        print(f"Booting Debian's {kernel.release} in QEMU", flush=True)
        with harness.boot(kernel, load=False) as guest:
            demonstrate(guest, options.readme)
    except harness.HarnessError as error:
        print(f"demo: {error}", file=sys.stderr)
        return 1
    return 0
