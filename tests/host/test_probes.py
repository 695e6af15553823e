# SPDX-License-Identifier: GPL-2.0
"""A probe that does not compile is an answer, and does not stop the build."""

import pytest

from harness.cache import SOURCE, run

MAKEFILE = """
include {scripts}/Kbuild.include
obj := .
objtree := {scripts}/..
dwu-root := {source}/kernel
c_flags = -Wp,-MMD,$(depfile) -nostdinc
include $(dwu-root)/compat/probes.mk
FORCE:
"""


@pytest.mark.kernels("6.12")
@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_header_is_missing(kernel, tmp_path, cc):
    scripts = (kernel.files.config.parent / "scripts").resolve()
    (tmp_path / "Makefile").write_text(
        MAKEFILE.format(scripts=scripts, source=SOURCE))
    (tmp_path / "kernel/compat").mkdir(parents=True)
    (tmp_path / "scripts").symlink_to(scripts)
    answer = "kernel/compat/ORC_END.probe"
    run("make", "-C", tmp_path, f"CC={cc}", answer)
    assert (tmp_path / answer).read_text() == ""
    assert "orc_types.h" in (tmp_path / f"{answer}.log").read_text()
