# SPDX-License-Identifier: GPL-2.0
"""Run `dwunwind profile` in a guest, and read what it has counted."""
import re
from collections import Counter
from pathlib import Path

from harness.cache import CACHE, digest, product, run, snapshot
from harness.guest import Guest

HERE = Path(__file__).resolve().parent
LIMIT = "/proc/sys/kernel/perf_event_max_stack"
# The frames have to be exactly as written, and only CFI may lead through them.
CFLAGS = ("-O2 -g -Wall -Werror -D_GNU_SOURCE -fomit-frame-pointer -pthread"
          " -fno-optimize-sibling-calls -fno-reorder-blocks-and-partition")


def busy() -> Path:
    """The program, with `stripped` beside it."""
    def make(out: Path) -> None:
        run("gcc", *CFLAGS.split(), "-o", out / "busy", HERE / "busy.c")
        run("strip", "-o", out / "stripped", out / "busy")

    return product(CACHE / "programs/x86_64/busy",
                   digest(snapshot(HERE, "busy.c"), CFLAGS), make) / "busy"


def install(guest: Guest) -> None:
    for program in busy(), busy().with_name("stripped"):
        guest.write(f"/tmp/{program.name}", program.read_bytes())
    # Debug files take many seconds to read under emulation.
    guest.run("chmod 755 /tmp/busy /tmp/stripped; "
              "mount -t tmpfs none /usr/lib/debug")


class Profile:
    def __init__(self, folded: str, report: str = "") -> None:
        self.report = report
        self.stacks = Counter({
            stack: int(count) for stack, count
            in re.findall(r"^(.*) (\d+)$", folded, re.MULTILINE)})

    def count(self, pattern: str = "") -> int:
        return sum(count for stack, count in self.stacks.items()
                   if re.search(pattern, stack))

    def share(self, pattern: str, of: str = "") -> float:
        assert self.count(of) > 50, (self.report, self.stacks.most_common(9))
        return self.count(pattern) / self.count(of)

    def assert_all(self, pattern: str, of: str) -> None:
        assert self.share(pattern, of) == 1, "\n".join(
            stack for stack in self.stacks
            if bool(re.search(of, stack)) != bool(re.search(pattern, stack)))


def profile(guest: Guest, arguments: str, before: str = "",
            timeout: int = 120) -> Profile:
    done = guest.run(f"{before} dwunwind profile -o /tmp/out.folded "
                     f"{arguments} 2>&1", timeout=timeout)
    folded = guest.run("cat /tmp/out.folded; rm /tmp/out.folded").stdout
    return Profile(folded, done.stdout)
