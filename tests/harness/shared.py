# SPDX-License-Identifier: GPL-2.0
"""One guest for each kernel, which test files use in turn."""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from .cache import say
from .guest import Guest
from .kernel import Kernel
from .machine import boot

# Both list the newest first.
_MODULES = "cut -d' ' -f1 /proc/modules"
_MOUNTS = "tac /proc/mounts | cut -d' ' -f2"
# Undoes what tests commonly leave: processes, files, mounts and modules.
_TIDY = f"""
    kill -KILL -1
    for place in $({_MOUNTS} | grep -vxF "$KEEP"); do umount $place; done
    find /tmp /run /dev/shm -xdev -mindepth 1 -delete
    for module in $({_MODULES} | grep -vxF "$KEEP"); do rmmod $module; done
"""
# Prints whatever else a test could change that the next would notice.
_STATE = f"""
    {_MODULES}; cat /proc/mounts; echo /tmp/*
    stat -fc 'free inodes %d' /
    grep -s . /proc/sys/kernel/perf_* /proc/sys/kernel/k* /proc/sys/debug/* \
        /proc/sys/kernel/ftrace_* /proc/sys/kernel/randomize_va_space \
        /proc/sys/kernel/panic_* /proc/sys/vm/overcommit_* \
        /sys/devices/system/cpu/online /sys/kernel/rcu_expedited \
        /sys/kernel/security/lockdown
    cd /sys/kernel/tracing
    grep -s . current_tracer dynamic_events set_event set_ftrace_filter \
        trace_options tracing_on
    echo oopsed $(($(cat /proc/sys/kernel/tainted) & 128))
"""


@dataclass
class _Idle:
    """A guest without dwunwind, and how it was when it had just booted."""

    guest: Guest
    keep: str  # its modules and mounts
    state: set[str]
    stack: ExitStack


def _state(guest: Guest) -> set[str]:
    return set(guest.run(_STATE).stdout.splitlines())


class SharedGuests:
    """A guest is lent again only if it is as good as a new one."""

    def __init__(self) -> None:
        self._idle: dict[Kernel, _Idle] = {}

    def close(self) -> None:
        with ExitStack() as stack:
            for idle in self._idle.values():
                stack.push(idle.stack)

    @contextmanager
    def borrow(self, kernel: Kernel) -> Iterator[Guest]:
        """A guest in which dwunwind has just been inserted."""
        if not kernel.module or not kernel.machine.root:
            # Only a boot resets built-in code, and tidying needs a shell.
            with boot(kernel) as guest:
                yield guest
            return
        idle = self._idle.pop(kernel, None) or self._boot(kernel)
        with idle.stack:
            idle.guest.load()
            yield idle.guest
            idle.guest.check_log()
            if changes := self._tidy(idle):
                say(f"not using this guest again: {changes}")
            else:
                idle.stack = idle.stack.pop_all()
                self._idle[kernel] = idle

    @staticmethod
    def _boot(kernel: Kernel) -> _Idle:
        with ExitStack() as stack:
            guest = stack.enter_context(
                # Emulation is slow to clear every page that is allocated.
                boot(kernel, load=False, append="init_on_alloc=0"))
            keep = guest.run(f"{_MODULES}; {_MOUNTS}").stdout.strip()
            idle = _Idle(guest, keep, _state(guest), stack.pop_all())
        return idle

    @staticmethod
    def _tidy(idle: _Idle) -> set[str]:
        """Returns what still differs.  A kernel warning is a failure."""
        if idle.guest.is_down:
            return {"it is down"}
        idle.guest.run(f"KEEP={shlex.quote(idle.keep)}; {_TIDY}", check=False)
        return _state(idle.guest) ^ idle.state
