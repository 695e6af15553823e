# SPDX-License-Identifier: GPL-2.0
"""Start processes that wait in a guest, and read `dwunwind stack` of them."""
import json
import time
from pathlib import Path
from typing import Any

from harness.cache import CACHE, SOURCE, digest, product, run, snapshot
from harness.guest import Guest

HERE = Path(__file__).resolve().parent
WORK = "/tmp/stack"
# The frames have to be exactly as written, and only CFI may lead through them.
CFLAGS = ("-O2 -Wall -Werror -fomit-frame-pointer -fno-optimize-sibling-calls"
          " -fno-stack-protector -pthread")

Json = dict[str, Any]


def build(guest: Guest) -> Path:
    cc = guest.kernel.cc
    uapi = SOURCE / "kernel/include/uapi"

    def make(out: Path) -> None:
        for name in ("waits", "ask"):
            run(cc, *CFLAGS.split(), "-g", f"-I{uapi}", "-o", out / name,
                HERE / f"{name}.c")

    return product(CACHE / "programs" / guest.kernel.arch / "waits",
                   digest(snapshot(HERE, "waits.c", "ask.c"), CFLAGS,
                          snapshot(uapi, "dwunwind_stack.h")), make)


class Waiters:
    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self.pids: list[int] = []
        programs = build(guest)
        for name in ("waits", "ask"):
            guest.write(f"{WORK}/{name}", (programs / name).read_bytes())
        # Debug files take many seconds to read under emulation.
        guest.run("mount -t tmpfs none /usr/lib/debug")

    def run(self, script: str) -> str:
        return self.guest.run(f"cd {WORK}; {script}").stdout

    def spawn(self, command: str) -> int:
        """Returns once the command has printed a line."""
        pid = int(self.run(
            f"rm -f ready; mkfifo ready; {command} >ready 2>errors </dev/null &"
            " read line <ready || { cat errors >&2; exit 1; }; echo $!"))
        self.pids.append(pid)
        return pid

    def start(self, case: str, states: str = "S") -> int:
        pid = self.spawn(f"./waits {case}")
        self.settle(pid, states)
        return pid

    def settle(self, pid: int, states: str) -> None:
        """Wait until the threads have all of these states, and no other."""
        deadline = time.monotonic() + 120
        last = ""
        while True:
            now = self.run(
                f"grep -h -e ^State -e _ctxt_ /proc/{pid}/task/*/status")
            seen = {line.split()[1] for line in now.splitlines()
                    if line.startswith("State")}
            # A thread can sleep briefly on its way to where it will stay.
            if seen == set(states) and now == last:
                return
            assert time.monotonic() < deadline, seen
            last = now

    def child_of(self, pid: int) -> int:
        found = self.run(f"grep -lsx 'PPid:.{pid}' /proc/[0-9]*/status || :")
        path, = found.split()
        return int(path.split("/")[2])

    def kill_all(self) -> None:
        pids = " ".join(map(str, self.pids))
        self.guest.run(f"kill -9 {pids}", check=False)
        self.pids.clear()

    def stacks(self, *arguments: object, status: int = 0,
               prefix: str = "") -> dict[int, Json]:
        """The processes in the JSON, which is read through a pipe."""
        words = " ".join(map(str, arguments))
        result = self.guest.run(
            f"{{ {prefix} dwunwind stack --json {words}; echo $? >&2; }} | cat")
        assert int(result.stderr.split()[-1]) == status, result
        return {process["pid"]: process
                for process in json.loads(result.stdout)["processes"]}


def stack_of(process: Json, thread: str) -> Json:
    found: list[Json] = [
        stack for stack in process["stacks"]
        if any(each["name"] == thread for each in stack["threads"])]
    assert len(found) == 1, process
    return found[0]


def frames(stack: Json, kernel: bool = False) -> list[Json]:
    return [frame for frame in stack["frames"]
            if frame["kernel"] == kernel and not frame["inlined"]]


def own_functions(stack: Json) -> str:
    """The frames that are in the test's program."""
    return " ".join(frame["function"] for frame in frames(stack)
                    if frame["object"].endswith("/waits"))


def kernel_functions(stack: Json) -> list[str]:
    return [frame["function"] for frame in frames(stack, kernel=True)]
