# SPDX-License-Identifier: GPL-2.0
"""make install, without a guest; tests/install has the rest."""

import re
import shutil
from itertools import pairwise

import pytest

from harness import ROOT
from harness.cache import run
from harness.programs import tool


@pytest.fixture
def tree(tmp_path):
    """Enough of the checkout, with the tool already built."""
    top = tmp_path / "tree"
    for part in "kernel", "packaging", "tools":
        shutil.copytree(ROOT / part, top / part)
    for part in "Makefile", "Kbuild", "dkms.conf":
        shutil.copy(ROOT / part, top)
    shutil.copy(tool(), top / "tools/dwunwind")
    run("make", "-C", top / "tools/dwunwind", top / "tools/dwunwind/dwunwind.8")
    return top


def files_in(directory):
    return sorted(str(path.relative_to(directory))
                  for path in directory.rglob("*") if path.is_file())


def test_prefix_and_destdir(tree, tmp_path):
    stage = tmp_path / "a stage"
    make = ["make", "-C", tree, "--old-file=tools", "PREFIX=/opt/x",
            f"DESTDIR={stage}"]
    run(*make, "install")
    assert files_in(stage) == [f"opt/x/{name}" for name in (
        "bin/dwunwind", "include/dwunwind/dwunwind.h",
        "lib/systemd/system/dwunwind.service",
        "lib/udev/rules.d/60-dwunwind.rules",
        "share/bash-completion/completions/dwunwind",
        "share/man/man8/dwunwind.8")]
    for name in files_in(stage)[2:4]:
        assert re.search('[-="]/opt/x/bin/dwunwind load',
                         (stage / name).read_text())
    run(*make, "uninstall")
    assert files_in(stage) == []


def test_module_source_has_no_build_products(tree, tmp_path):
    for name in "main.o", ".main.o.cmd", "main.mod.c":
        (tree / "kernel" / name).touch()
    run("make", "-C", tree, f"DESTDIR={tmp_path}/stage", "install-source")
    [source] = (tmp_path / "stage/usr/src").iterdir()
    assert [name for name in files_in(source) if "front/main" in name
            or "/." in name] == ["kernel/front/main.c"]


def commit(tree, date):
    """Returns the version that DKMS then finds in the tree."""
    run("env", f"GIT_COMMITTER_DATE={date}", "git", "-c", "user.name=test",
        "-c", "user.email=", "commit", "--allow-empty", "-qm.", cwd=tree)
    return dkms_version(tree)


def dkms_version(tree):
    return run("bash", "-c", '. "$1"; echo $PACKAGE_VERSION', "dkms",
               tree / "dkms.conf").strip()


def test_a_later_commit_is_a_newer_version(tree, tmp_path):
    versions = ["0.1.0", dkms_version(tree)]
    run("git", "init", "-q", tree)
    # The second is later, in another zone, and the third in the same second.
    versions += [commit(tree, f"2030-01-01T{time}") for time in
                 ("12:00:00+00:00", "09:00:00-05:00", "09:00:00-05:00")]
    for older, newer in pairwise(versions):
        run("dpkg", "--compare-versions", older, "lt", newer)

    run("make", "-C", tree, f"DESTDIR={tmp_path}/stage", "install-source")
    source = tmp_path / f"stage/usr/src/dwunwind-{versions[-1]}"
    assert dkms_version(source) == versions[-1]
    assert f'"{versions[-1]}"' in (source / "kernel/version.h").read_text()


def test_one_version():
    version = run(tool(), "--version").split()[1]
    assert f'PACKAGE_VERSION="{version}"' in (ROOT / "dkms.conf").read_text()
    assert (ROOT / "debian/changelog").read_text().startswith(
        f"dwunwind ({version}) ")
    assert f"\n{version}\n=" in (ROOT / "Documentation/changes.rst").read_text()
