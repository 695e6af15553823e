# SPDX-License-Identifier: GPL-2.0
"""A running guest, reached through its agent (see agent/agent.h)."""

import json
import re
import shlex
import socket
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from .cache import HarnessError
from .initramfs import module_path
from .kernel import Kernel

DEFAULT_TIMEOUT = 300.0
_GRACE_SECONDS = 20
_KASAN_SLOWDOWN = 6
_HEADER = struct.Struct("!cI")
WARNING = re.compile(
    r"^(-+\[ cut here|WARNING:|BUG:|UBSAN:|Oops|kernel BUG|Kernel panic"
    r"|general protection|Internal error|Unable to handle|INFO: task "
    r"|INFO: trying to register|watchdog: BUG|rcu: INFO:)", re.MULTILINE)
# An NMI in __switch_to(), or in one of its callees, can find one task current
# and another's stack in use.  The kernel's own frame-pointer walk then
# complains, and dumps its stack: the walker first, and later the place.
# It names the start of __rdgsbase_inactive() as the end of the function before.
_LOST_IN_SWITCH = re.compile(
    r"WARNING: kernel stack regs at .* has bad 'bp' value .*\n(?=.*\n.*\n"
    r".* \(perf_callchain_kernel\+.*\n(.*\n){0,20}?"
    r".* \(((__switch_to(_asm)?|(copy|save)_fpregs_to_fpstate|os_xsave"
    r"|__(rd|wr)gsbase_inactive|native_load_tls|\w*load_gs_index)\+"
    r"|do_SYSENTER_32\+(?P<size>0x\w+)/(?P=size)\)))")


class GuestDown(HarnessError):
    """The guest has panicked, hung or failed to boot."""


class GuestTimeout(HarnessError):
    """A command ran too long, and was killed."""


class KernelWarning(HarnessError):
    """The kernel logged a warning or an oops."""


class CommandFailed(HarnessError):
    """A command's exit status was not 0."""


@dataclass(frozen=True)
class Result:
    returncode: int  # 128 + N after signal N, as in the shell
    stdout: str
    stderr: str
    log: str  # the kernel's messages since the previous request


def _text(data: bytes | bytearray) -> str:
    return data.decode(errors="replace")


def _messages(records: str) -> str:
    """Strip /dev/kmsg's records down to their text."""
    text = "".join(re.findall(r"^\d[^;\n]*;(.*\n)", records, re.MULTILINE))
    return re.sub(r"\\x([0-9a-f]{2})", lambda m: chr(int(m[1], 16)), text)


class Guest:
    def __init__(self, kernel: Kernel, channel: socket.socket,
                 console: Path) -> None:
        self.kernel = kernel
        self.log = ""  # all of the kernel's messages so far
        self.is_down = False
        self.excused = [_LOST_IN_SWITCH]  # warnings that are not ours
        self._channel = channel
        self._console = console
        self._received = bytearray()
        self._uploads = 0

    @property
    def module(self) -> str:
        """The guest's path of dwunwind.ko."""
        return module_path(self.kernel)

    def run(self, command: str, timeout: float = DEFAULT_TIMEOUT,
            check: bool = True, allow_warnings: bool = False) -> Result:
        """Run a shell command, as root, in the guest's /tmp."""
        return self.execute(["/bin/sh", "-c", command], timeout, check,
                            allow_warnings)

    def execute(self, argv: list[str], timeout: float = DEFAULT_TIMEOUT,
                check: bool = True, allow_warnings: bool = False,
                echo: tuple[BinaryIO, BinaryIO] | None = None) -> Result:
        """Run a program with no shell; `echo` gets its output as it comes."""
        return self._request(b"r", argv, shlex.join(argv), timeout=timeout,
                             check=check, allow_warnings=allow_warnings,
                             echo=echo)[0]

    def insmod(self, path: str, parameters: str = "", check: bool = True,
               allow_warnings: bool = False) -> Result:
        """Insert the module at a guest's path; the status is an errno."""
        return self._request(b"i", [path, parameters], f"insmod {path}",
                             check=check, allow_warnings=allow_warnings)[0]

    def rmmod(self, name: str) -> Result:
        return self._request(b"u", [name], f"rmmod {name}")[0]

    def load(self, parameters: str = "") -> Result:
        """Insert dwunwind.ko.  A stock kernel's tables are a further step."""
        return self.insmod(self.module, parameters)

    def put(self, host_path: Path | str) -> str:
        """Copy a file or directory to a new place on a tmpfs; return that."""
        source = Path(host_path)
        self._uploads += 1
        place = f"/run/put/{self._uploads}/{source.name}"
        if not source.is_dir():
            self.write(place, source.read_bytes())
        for path in source.rglob("*"):
            if path.is_file():
                self.write(f"{place}/{path.relative_to(source)}",
                           path.read_bytes())
        return place

    def write(self, guest_path: str, content: bytes) -> None:
        """Write a file that all may read and run, making its directories."""
        self._request(b"p", [guest_path], f"put {guest_path}", content)

    def get(self, guest_path: str) -> bytes:
        return self._request(b"g", [guest_path], f"get {guest_path}")[1]

    @contextmanager
    def setting(self, path: str, value: str) -> Iterator[None]:
        """Change a sysctl or a parameter for the length of a `with` block."""
        before = self.get(path)
        self.write(path, value.encode())
        try:
            yield
        finally:
            self.write(path, before)

    def mount_xfs(self) -> None:
        """Put an empty file system on /dev/vda, and mount it on /mnt."""
        self.run("modprobe xfs && mkfs.xfs -qf /dev/vda && mount /dev/vda /mnt")

    def status(self) -> dict[str, Any]:
        status: dict[str, Any] = json.loads(
            self.execute(["dwunwind", "status", "--json"]).stdout)
        return status

    def wait_for_boot(self, allow_warnings: bool) -> None:
        """The agent's first reply comes unasked."""
        self._reply("boot", DEFAULT_TIMEOUT, allow_warnings, None)

    def check_log(self) -> None:
        """Fail if the kernel has warned since the last request."""
        if not self.is_down:
            self._request(b"n", [], "idling")

    def _request(self, kind: bytes, words: list[str], what: str,
                 content: bytes = b"", timeout: float = DEFAULT_TIMEOUT,
                 check: bool = True, allow_warnings: bool = False,
                 echo: tuple[BinaryIO, BinaryIO] | None = None
                 ) -> tuple[Result, bytes]:
        if self.is_down:
            raise GuestDown(f"{what}: the guest went down earlier")
        self._send(kind, b"".join(word.encode() + b"\0" for word in words)
                   + content, what)
        result, output = self._reply(what, timeout, allow_warnings, echo)
        if check and result.returncode:
            raise CommandFailed(
                f"{what}: status {result.returncode}\n{result.stdout[-4000:]}"
                f"{result.stderr[-4000:]}{result.log[-4000:]}")
        return result, output

    def _lost(self, what: str, why: str) -> GuestDown:
        self.is_down = True
        console = _text(self._console.read_bytes()[-12000:])
        return GuestDown(f"{what}: {why}; its console:\n{console}")

    def _send(self, kind: bytes, payload: bytes, what: str) -> None:
        self._channel.settimeout(DEFAULT_TIMEOUT)
        try:
            self._channel.sendall(_HEADER.pack(kind, len(payload)) + payload)
        except OSError as error:
            raise self._lost(what, f"the guest is gone ({error})") from None

    def _receive(self, deadline: float) -> tuple[bytes, bytes]:
        """The next frame.  A timeout loses nothing."""
        while True:
            if len(self._received) >= _HEADER.size:
                kind, size = _HEADER.unpack_from(self._received)
                end = _HEADER.size + size
                if len(self._received) >= end:
                    payload = bytes(self._received[_HEADER.size:end])
                    del self._received[:end]
                    return kind, payload
            if time.monotonic() >= deadline:
                raise TimeoutError
            self._channel.settimeout(max(deadline - time.monotonic(), 0.01))
            if not (data := self._channel.recv(1 << 20)):
                raise ConnectionError
            self._received += data

    def _reply(self, what: str, timeout: float, allow_warnings: bool,
               echo: tuple[BinaryIO, BinaryIO] | None) -> tuple[Result, bytes]:
        parts = {kind: bytearray() for kind in (b"1", b"2", b"k", b"x")}
        streams = dict(zip((b"1", b"2"), echo or ()))
        if "KASAN" in self.kernel.config:
            timeout *= _KASAN_SLOWDOWN
        deadline = time.monotonic() + timeout
        killed = False
        while not parts[b"x"]:
            try:
                kind, payload = self._receive(deadline)
            except ConnectionError:
                raise self._lost(what, "the guest stopped") from None
            except TimeoutError:
                if killed:
                    raise self._lost(what, "the guest hangs") from None
                killed = True
                deadline = time.monotonic() + _GRACE_SECONDS
                self._send(b"c", b"", what)
                continue
            parts[kind] += payload
            if kind in streams:
                streams[kind].write(payload)
                streams[kind].flush()

        result = Result(parts[b"x"][0], _text(parts[b"1"]), _text(parts[b"2"]),
                        _messages(_text(parts[b"k"])))
        self.log += result.log
        log = result.log
        for pattern in self.excused:
            log = pattern.sub("", log)
        if not allow_warnings and (warning := WARNING.search(log)):
            raise KernelWarning(f"{what}:\n{log[warning.start():][:12000]}")
        if killed:
            raise GuestTimeout(
                f"{what}: still running after {timeout:g} s\n"
                f"{result.stdout[-4000:]}{result.stderr[-4000:]}")
        return result, bytes(parts[b"1"])
