# SPDX-License-Identifier: GPL-2.0
"""make test-all repeats every test file that has not passed as it is now."""

import os
import re
import subprocess
import sys

import pytest

from harness import ROOT

GOOD = "def test_one(): pass\ndef test_two(): pass\n"
BAD = {
    "fails": GOOD + "def test_three(): assert False\n",
    "stopped": GOOD + "def test_three(): raise KeyboardInterrupt\n",
    "teardown": GOOD + "def teardown_module(): assert False\n",
    "edits": GOOD + "def test_three(): open('helper.c', 'w').write('x')\n",
}


@pytest.fixture
def project(tmp_path):
    top = tmp_path / "project"
    top.mkdir()
    (top / "conftest.py").write_text((ROOT / "tests/conftest.py").read_text())
    (top / "helper.c").touch()
    (top / "test_a.py").write_text(GOOD)
    (top / "test_b.py").write_text(GOOD)
    return top


def resume(top, *arguments):
    """The files that ran, and the number of tests that had passed before."""
    done = subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "-v", "--resume", *arguments],
        cwd=top, text=True, stdout=subprocess.PIPE, env=os.environ | {
            "PYTHONPATH": str(ROOT / "tests"), "DWUNWIND_SRC": str(top),
            "DWUNWIND_CACHE": str(top.parent / "cache")})
    ran = set(re.findall(r"^test_(\w)\.py::", done.stdout, re.MULTILINE))
    assert ran or done.returncode == 0
    before = re.search(r"same sources: (\d+) passed", done.stdout)
    return ran, int(before[1]) if before else 0


def test_repeats_what_a_change_concerns(project):
    assert resume(project) == ({"a", "b"}, 0)
    assert resume(project) == (set(), 4)
    (project / "test_b.py").write_text(GOOD + "\n")
    assert resume(project) == ({"b"}, 2)
    (project / "helper.c").write_text("\n")
    assert resume(project) == ({"a", "b"}, 0)


def test_a_page_concerns_the_tests_that_name_it(project):
    (project / "test_b.py").write_text(GOOD + "PAGE = 'page.rst'\n")
    resume(project)
    (project / "page.rst").write_text("new")
    assert resume(project) == ({"b"}, 2)


def test_part_of_a_file_is_no_pass(project):
    resume(project, "-k", "one")
    assert resume(project) == ({"a", "b"}, 0)


@pytest.mark.parametrize("how", BAD)
def test_repeats_a_file_that_did_not_pass(project, how):
    (project / "test_b.py").write_text(BAD[how])
    resume(project)
    (project / "helper.c").write_text("")
    assert resume(project) == ({"b"}, 2)
