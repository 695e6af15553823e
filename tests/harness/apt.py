# SPDX-License-Identifier: GPL-2.0
"""Debian packages of any suite and architecture, unpacked, never installed."""

import re
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .cache import CACHE, HarnessError, locked, once, run, say

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def _mirror(label: str) -> str:
    """Where this machine gets the archive with that label."""
    found = run("apt-get", "indextargets", "--format", "$(REPO_URI)",
                "Origin: Debian", f"Label: {label}").split()
    if not found:
        raise HarnessError(f"apt knows no {label} mirror: run apt-get update")
    return found[0]


@dataclass(frozen=True)
class Suite:
    """A suite seen through an apt state of its own, which needs no root."""

    name: str
    arch: str = "amd64"

    def sources(self) -> str:
        suites = {self.name: _mirror("Debian")}
        # Debian 11's security archive lists kernels that it no longer serves.
        if self.name != "bullseye" and not self.name.endswith("-backports"):
            suites[f"{self.name}-security"] = _mirror("Debian-Security")
        return "".join(f"deb [signed-by={_KEYRING}] {uri} {suite} main\n"
                       for suite, uri in suites.items())

    @cache
    def _options(self) -> list[str]:
        state = CACHE / "apt" / f"{self.name}-{self.arch}"
        options = [f"-o{setting}" for setting in (
            f"Dir::Etc::SourceList={state}/sources.list",
            "Dir::Etc::SourceParts=-",
            f"Dir::State::Lists={state}/lists",
            "Dir::State::Status=/dev/null",
            f"Dir::Cache={state}/cache",
            f"APT::Architecture={self.arch}",
            f"APT::Architectures={self.arch}",
            "Acquire::Retries=3",
            "quiet=2")]
        with locked(state):
            (state / "lists/partial").mkdir(parents=True, exist_ok=True)
            (state / "cache").mkdir(exist_ok=True)
            (state / "sources.list").write_text(self.sources())
            run("apt-get", *options, "update")
        return options

    def newest(self, prefix: str, suffix: str) -> str:
        """The highest version V for which a package `prefix`V`suffix` exists.

        Point releases come and go, so no version is written down.
        """
        pattern = re.escape(prefix) + r"([\d.-]+(?:\+deb\d+)?)" + suffix
        names = run("apt-cache", *self._options(), "pkgnames", prefix).split()
        versions = [match[1] for name in names
                    if (match := re.fullmatch(pattern, name))]
        if not versions:
            raise HarnessError(f"{self.name} has no {prefix}*{suffix}")
        return max(versions,
                   key=lambda v: [int(n) for n in re.findall(r"\d+", v)])

    def with_dependencies(self, packages: list[str]) -> list[str]:
        plan = run("apt-get", *self._options(), "install", "--simulate",
                   "--no-install-recommends", *packages)
        return re.findall(r"^Inst (\S+)", plan, re.MULTILINE)

    def unpack(self, packages: list[str], directory: Path) -> None:
        say(f"fetching {' '.join(packages)} into {directory}")
        with tempfile.TemporaryDirectory(dir=directory) as downloads:
            run("apt-get", *self._options(), "download", *packages,
                cwd=Path(downloads))
            for deb in Path(downloads).glob("*.deb"):
                run("dpkg-deb", "--extract", deb, directory)


def kernel_source(suite: str, series: str) -> Path:
    """Debian's source tree of a kernel series.  Nobody may write to it."""
    def fill(tree: Path) -> None:
        with tempfile.TemporaryDirectory(dir=tree.parent) as package:
            Suite(suite).unpack([f"linux-source-{series}"], Path(package))
            run("tar", "--extract", "--use-compress-program=xz -T0",
                "--no-same-owner", "--strip-components=1", "--file",
                f"{package}/usr/src/linux-source-{series}.tar.xz", cwd=tree)

    return once(CACHE / "src" / f"linux-{series}", fill)
