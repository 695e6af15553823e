# SPDX-License-Identifier: GPL-2.0
"""Builds outside the checkout: incremental, and safe to share."""

import fcntl
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = Path(os.environ.get("DWUNWIND_SRC", ROOT)).resolve()
CACHE = Path(os.environ.get("DWUNWIND_CACHE",
                            Path.home() / ".cache/dwunwind")).resolve()
JOBS = f"-j{len(os.sched_getaffinity(0))}"

# The contents of a source tree at one moment, by relative path.
Snapshot = dict[str, bytes]

NOT_SOURCE = (r"(^|/)(\.|__pycache__|build/)|\.(a|d|o|ko|mod|mod\.c)$"
              r"|(Module\.symvers|modules\.order|dwunwind/dwunwind)$")
_NOT_COMPILED = NOT_SOURCE + r"|\.(patch|py)$"
_UNUSED_SECONDS = 3600
# What a calling make exports is meant for another build.
_MAKE_VARIABLES = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "ARCH", "CROSS_COMPILE")


class HarnessError(Exception):
    """Something could not be fetched, built or run."""


def say(message: str) -> None:
    print(f"harness: {message}", file=sys.stderr, flush=True)


def run(*argv: str | Path, cwd: Path | None = None) -> str:
    """Run a host program and return all that it printed."""
    words = [str(word) for word in argv]
    env = {name: value for name, value in os.environ.items()
           if name not in _MAKE_VARIABLES}
    env["PATH"] += ":/usr/sbin:/sbin"
    env["LC_ALL"] = "C"
    try:
        done = subprocess.run(words, cwd=cwd, env=env, errors="replace",
                              stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except FileNotFoundError as error:
        raise HarnessError(f"{error}: try `make setup`") from None
    if done.returncode:
        raise HarnessError(
            f"{shlex.join(words)} failed:\n{done.stdout[-8000:]}")
    return done.stdout


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Be the only process that works in `directory`."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    with open(directory.parent / f".{directory.name}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another user of {directory}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def once(directory: Path, fill: Callable[[Path], None]) -> Path:
    """Have `fill` make `directory`, unless it has already run to its end."""
    ready = directory / ".ready"
    if not ready.exists():
        with locked(directory):
            if not ready.exists():
                shutil.rmtree(directory, ignore_errors=True)
                directory.mkdir()
                fill(directory)
                ready.touch()
    return directory


def snapshot(top: Path, *parts: str, but: str = _NOT_COMPILED) -> Snapshot:
    """Read the source files among, and below, the given parts of `top`."""
    files = {}
    for part in parts:
        for path in [top / part, *(top / part).rglob("*")]:
            name = str(path.relative_to(top))
            if path.is_file() and not re.search(but, name):
                files[name] = path.read_bytes()
    return files


def digest(*inputs: Snapshot | str) -> str:
    text = repr([sorted(item.items()) if isinstance(item, dict) else item
                 for item in inputs])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


# Each checkout has its own, or two of them would undo each other's builds.
OBJECTS = CACHE / "objects" / digest(str(SOURCE))


def sync(files: Snapshot, directory: Path) -> None:
    """Mirror `files` in `directory`, touching only those that differ."""
    directory.mkdir(parents=True, exist_ok=True)
    listing = directory / ".synced"
    if listing.exists():
        for name in set(listing.read_text().splitlines()) - set(files):
            (directory / name).unlink(missing_ok=True)
    listing.write_text("\n".join(files))
    for name, content in files.items():
        path = directory / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def product(work: Path, key: str, build: Callable[[Path], None]) -> Path:
    """Return the directory that `build` filled for the inputs named by `key`.

    `build` has `work` to itself.  What it leaves in its argument never
    changes afterwards, so a guest can use it while the next build runs.
    """
    products = CACHE / "products" / work.relative_to(CACHE)
    out = products / key
    if not out.exists():
        with locked(work):
            if not out.exists():
                _prune(products)
                partial = products / "partial"
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir(parents=True)
                build(partial)
                partial.rename(out)
    out.touch()
    return out


def _prune(products: Path) -> None:
    for old in products.glob("*"):
        if time.time() - old.stat().st_mtime > _UNUSED_SECONDS:
            shutil.rmtree(old)
