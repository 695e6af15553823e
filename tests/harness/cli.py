# SPDX-License-Identifier: GPL-2.0
"""Run a command in a QEMU guest, and exit with its status.

The guest sees the host's files, and what it writes to them vanishes with it.
Its /tmp is its own; the host's is /host/tmp.  /dev/vda is an empty disk.
A timeout exits with 124; a kernel warning, an oops or a failed build with 125.
"""

import argparse
import sys
from pathlib import Path

from .cache import HarnessError, say
from .catalog import KERNELS
from .guest import DEFAULT_TIMEOUT, GuestTimeout
from .machine import boot


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="example: %(prog)s --kernel 6.1 -- "
               "sh -c 'dwunwind load && dwunwind status'")
    add = parser.add_argument
    add("--kernel", default="6.12", choices=KERNELS, metavar="NAME",
        help="%(choices)s (default: %(default)s)")
    add("--icount", action="store_true",
        help="one CPU, whose clock counts instructions")
    add("--smp", type=int, metavar="N", help="number of CPUs")
    add("--mem", type=int, metavar="MIB", help="memory")
    add("--append", default="", metavar="WORDS",
        help="add to the kernel's command line")
    add("--timeout", type=float, default=DEFAULT_TIMEOUT, metavar="SECONDS",
        help="limit for the command (default: %(default)g)")
    add("--no-load", action="store_true", help="do not insert dwunwind.ko")
    add("command", nargs="+", metavar="COMMAND")
    return parser.parse_args()


def main() -> int:
    args = _parse()
    try:
        with boot(args.kernel, icount=args.icount, smp=args.smp, mem=args.mem,
                  append=args.append, load=not args.no_load) as guest:
            command = args.command
            if guest.kernel.machine.root:
                command = ["sh", "-c", 'cd "$0" 2>/dev/null; exec "$@"',
                           str(Path.cwd()), *command]
            return guest.execute(
                command, args.timeout, check=False,
                echo=(sys.stdout.buffer, sys.stderr.buffer)).returncode
    except HarnessError as error:
        say(str(error))
        return 124 if isinstance(error, GuestTimeout) else 125
    except KeyboardInterrupt:
        return 130
