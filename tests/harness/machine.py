# SPDX-License-Identifier: GPL-2.0
"""Starts and stops QEMU."""

import os
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from . import initramfs, programs
from .catalog import find_kernel
from .guest import Guest
from .kernel import Kernel

_SCRATCH_BYTES = 4 << 30
_CMDLINE = ("loglevel=4 panic=-1 log_buf_len=4M printk.devkmsg=on "
            "cryptomgr.notests")


@contextmanager
def _child(argv: list[str], channel: socket.socket,
           log: Path) -> Iterator[int]:
    """Run a program that inherits `channel` and never outlives us."""
    with channel, open(log, "ab") as output:
        process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *argv],
            pass_fds=[channel.fileno()], stdin=subprocess.DEVNULL,
            stdout=output, stderr=output)
    try:
        yield process.pid
    finally:
        process.kill()
        process.wait()


def _keep_time(qemu: int) -> None:
    """Its first thread fires the guest's timers; late ones lose samples."""
    with suppress(PermissionError):
        os.sched_setscheduler(qemu, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK,
                              os.sched_param(1))


def _memory(mem: int, nodes: int) -> list[str]:
    """Options for memory that virtiofsd can share.  CPU N is on node N."""
    backend = f"memory-backend-memfd,size={mem // nodes}M,share=on,id=ram"
    if nodes == 1:
        return ["-object", backend, "-machine", "memory-backend=ram"]
    return [word for n in range(nodes)
            for word in ("-object", f"{backend}{n}",
                         "-numa", f"node,memdev=ram{n},cpus={n}")]


def _storage(stack: ExitStack, temp: Path, log: Path) -> list[str]:
    """Set up the host's files and the scratch disk; return QEMU's options."""
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(temp / "share"))
    listener.listen()
    (temp / "view").mkdir()
    as_root = (["--map-root-user", "env",
                f"LD_PRELOAD={programs.unprivileged()}"]
               if os.geteuid() else [])
    stack.enter_context(_child(
        ["unshare", "--mount", *as_root, sys.executable, "-IS",
         str(Path(__file__).with_name("share.py")), str(temp / "view"),
         str(listener.fileno())], listener, log))
    with open(temp / "scratch", "wb") as scratch:
        scratch.truncate(_SCRATCH_BYTES)
    return [
        "-chardev", f"socket,id=share,path={temp}/share",
        "-device", "vhost-user-fs-pci,chardev=share,tag=host",
        "-drive", f"file={temp}/scratch,format=raw,if=none,id=d,cache=unsafe",
        "-device", "virtio-blk-pci,drive=d"]


def _tsc_khz() -> int:
    """The host's, which the guest shares.  BogoMIPS is twice that, in MHz."""
    bogomips = re.findall(r"^bogomips\s*: (.*)",
                          Path("/proc/cpuinfo").read_text(), re.M)
    return round(float(bogomips[0]) * 500)


@contextmanager
def boot(kernel: Kernel | str, *, icount: bool = False, smp: int | None = None,
         mem: int | None = None, nodes: int = 1, append: str = "",
         load: bool = True, allow_warnings: bool = False) -> Iterator[Guest]:
    """Boot a guest for the length of a `with` block.

    icount: one CPU, whose clocks advance 1 ns for each instruction
    mem: MiB of memory
    nodes: NUMA nodes, of which there must be one for each CPU if not just one
    append: more words for the kernel's command line
    load: insert dwunwind.ko, unless it is built in
    allow_warnings: the boot itself is expected to warn
    """
    kernel = find_kernel(kernel)
    arch = kernel.machine
    mem = mem or arch.mem
    cmdline = f"{_CMDLINE} {arch.cmdline} agent_port={arch.agent_port}"
    with ExitStack() as stack:
        temp = Path(stack.enter_context(
            tempfile.TemporaryDirectory(prefix="dwunwind-guest-")))
        log = temp / "console"
        initramfs.write(kernel, temp / "initramfs")
        ours, theirs = socket.socketpair()
        stack.enter_context(ours)
        argv = [
            *arch.qemu.format(console="chardev=console",
                              agent="chardev=agent").split(),
            "-nodefaults", "-no-reboot", "-display", "none", "-nic", "none",
            # With a thread for each CPU, QEMU 7.2 sometimes runs stale code
            # after the kernel has patched itself, which panics it.
            "-accel", "tcg,thread=single",
            "-m", str(mem),
            "-smp", str(1 if icount else smp or arch.smp),
            "-chardev", f"file,id=console,path={log},append=on",
            "-chardev", f"socket,id=agent,fd={theirs.fileno()}",
            "-kernel", str(kernel.files.image),
            "-initrd", str(temp / "initramfs")]
        if icount:
            argv += ["-icount", "shift=0"]
        elif arch.name == "x86_64":
            # A guest on a busy host can fail to measure it.  Its clock then
            # goes by ticks, and perf's records from two CPUs get out of order.
            cmdline += f" tsc_early_khz={_tsc_khz()}"
        if arch.root:
            cmdline += f" agent_root={arch.root()}"
            argv += _memory(mem, nodes) + _storage(stack, temp, log)
        argv += ["-append", f"{cmdline} {append}"]
        qemu = stack.enter_context(_child(argv, theirs, log))
        if not icount:
            _keep_time(qemu)

        guest = Guest(kernel, ours, log)
        guest.wait_for_boot(allow_warnings)
        if load and kernel.module:
            guest.load()
        yield guest
        guest.check_log()
