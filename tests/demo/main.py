# SPDX-License-Identifier: GPL-2.0
"""Profile SQLite on XFS in a guest, before and after insmod."""

import argparse
import platform
import re
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import harness
from harness.given import GivenKernel, installed_kernel
from vm.user.perfdata import Recording

from .needs import missing_programs
from .stacks import Stack, parse

WORKLOAD = "sqlite3 /mnt/shop.db < shop.sql"
WRITERS = ("_file_write_iter", "_file_buffered_write")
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
    return guest.run(command, timeout=600).stdout


def profile(guest: harness.Guest, options: str) -> Profile:
    guest.run("rm -f /mnt/shop.db")
    show(guest, f"perf record {options} -o perf.data {WORKLOAD}")
    recording = Recording(guest.get("/tmp/perf.data"))
    script = guest.run("perf script --no-inline -F ip,sym,dso").stdout
    return Profile(parse(script, recording),
                   recording.sample_bytes / len(recording.samples))


def print_stack(profile: Profile) -> None:
    """The most common stack among those that write to the database."""
    writes = Counter(
        tuple((frame.name, Path(frame.file).name) for frame in stack)
        for stack in profile.stacks
        if any(frame.symbol.endswith(WRITERS) for frame in stack))
    if not writes:
        raise harness.HarnessError("no sample was taken in a write")
    print("\nThe most common stack that writes to the database:")
    for name, file in writes.most_common(1)[0][0]:
        print(f"    {name:44} {file}")


def print_sources(guest: harness.Guest) -> None:
    print("\nWhere the frames came from (dwunwind status):")
    frames = guest.status()["frames"]
    for side in ("kernel", "user"):
        dwarf, fallback = frames[side]["dwarf"], frames[side]["fallback"]
        print(f"    {side:7}{dwarf:7} from DWARF, {fallback:5} from a fallback")
        if not dwarf and (side == "user" or
                          guest.kernel.debug_vmlinux.exists()):
            raise harness.HarnessError(f"no {side} frame came from DWARF")


def print_table(rows: dict[str, Profile]) -> None:
    print(f"\n{'':36}{'samples':>8}{'complete':>10}{'bytes each':>12}")
    for name, row in rows.items():
        print(f"{name:36}{len(row.stacks):8}{row.complete:10.1%}"
              f"{row.bytes_per_sample:12.0f}")
    print("A stack is complete when it reaches the program's entry point.\n"
          "--call-graph dwarf copies 8 KiB of stack, which here ends in the"
          " frame of main().\n")


def draw(guest: harness.Guest, name: str, options: str,
         for_readme: bool) -> Path:
    guest.run("rm -f /mnt/shop.db")
    print()
    report = show(guest, f"dwunwind profile {options}-o {name}.svg {WORKLOAD}")
    print(report[report.index("  Self"):], end="")
    svg = guest.get(f"/tmp/{name}.svg").decode()
    if for_readme:
        # A README shows only the picture, and an emulator's time means nothing.
        svg = re.sub(r", for [\d.]+ s", "", svg)
        svg = re.sub(r"(?s)<metadata.*</script>\n|<title>.*?</title>", "", svg)
    path = (IMAGES if for_readme else OUTPUT) / f"{name}.svg"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(svg)
    return path


def demonstrate(guest: harness.Guest, for_readme: bool) -> None:
    guest.write("/tmp/shop.sql", Path(__file__).with_name("shop.sql")
                .read_bytes())
    if {"XFS_FS", "VIRTIO_BLK"} <= set(guest.kernel.config):
        guest.run("modprobe xfs")
        show(guest, "mkfs.xfs -q /dev/vda && mount /dev/vda /mnt")
    else:
        show(guest, "mount -t tmpfs none /mnt")

    print("\n== Before ==")
    copied = profile(guest, "-F 99 --call-graph dwarf")
    before = profile(guest, "-F 999 -g")
    print_stack(before)
    pictures = [draw(guest, "before", "--frame-pointers ", for_readme)]

    print("\n== After ==\nguest# insmod dwunwind.ko")
    guest.load()
    print(show(guest, "dwunwind load 2>&1"), end="")
    after = profile(guest, "-F 999 -g")
    print_stack(after)
    print_sources(guest)
    pictures.append(draw(guest, "after", "", for_readme))

    print_table({"perf record -g": before,
                 "perf record --call-graph dwarf": copied,
                 "perf record -g, with dwunwind": after})
    if after.complete < 0.9:
        raise harness.HarnessError("the stacks are not whole")
    for path in pictures:
        print(f"Flame graph: {path}")


def choose_kernel(image: Path | None, headers: Path | None) -> harness.Kernel:
    if image:
        return GivenKernel(image, headers)
    host = platform.freedesktop_os_release()
    if not headers and (host["ID"], host.get("VERSION_ID")) == ("debian", "12"):
        return harness.find_kernel("6.12")
    # No other host is known to have the compiler that this one needs.
    return installed_kernel(headers)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", type=Path, help="the kernel to boot")
    parser.add_argument("--headers", type=Path, help="its build directory")
    parser.add_argument("--readme", action="store_true",
                        help="redraw the pictures in Documentation/images")
    options = parser.parse_args()
    try:
        if missing := missing_programs():
            raise harness.HarnessError(
                f"these programs are not installed: {', '.join(missing)}")
        kernel = choose_kernel(options.image, options.headers)
        print(f"Booting Linux {kernel.release} in QEMU", flush=True)
        with harness.boot(kernel, load=False) as guest:
            demonstrate(guest, options.readme)
    except harness.HarnessError as error:
        print(f"demo: {error}", file=sys.stderr)
        return 1
    return 0
