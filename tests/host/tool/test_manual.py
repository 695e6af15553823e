# SPDX-License-Identifier: GPL-2.0
"""--help, the man page, the manual and the completion all agree."""

import re
import subprocess

import pytest

from harness import ROOT
from harness.cache import run
from toolrun import built, tool

SOURCES = ROOT / "tools/dwunwind"
COMMANDS = ["check", "doctor", "dump", "extract", "load", "status",
            "symbolize", "verify"]


def options(text):
    return set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+=?)", text, re.MULTILINE))


def squeeze(text):
    return " ".join(text.split()).lower()


@pytest.fixture(scope="module")
def man_sections():
    result = subprocess.run(
        ["groff", "-man", "-Tascii", "-P-cbou", "-ww", "-rLL=1000n",
         SOURCES / "dwunwind.8"], text=True, capture_output=True, check=True)
    assert result.stderr == ""
    parts = re.split(r"^(?= {0,3}\S)", result.stdout, flags=re.MULTILINE)
    return {part.split()[1]: part for part in parts
            if part.startswith("   dwunwind ")}


def summaries():
    return dict(re.findall(r"^  (\w+)  +(.*)", tool("--help").stdout,
                           re.MULTILINE))


def complete(*words):
    script = f"""source {SOURCES}/completion.bash
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _dwunwind "$1" "${{@: -1}}" "${{@: -2:1}}"
        echo "${{COMPREPLY[@]}}" """
    return set(run("bash", "-c", script, "-", built("dwunwind"),
                   *words).split())


def test_the_commands_are_everywhere(man_sections):
    assert sorted(summaries()) == sorted(man_sections) == COMMANDS
    assert complete("") == {*COMMANDS, "--help", "--version"}
    assert complete("d") == {"doctor", "dump"}
    assert complete("check", "") == set()


@pytest.mark.parametrize("command", COMMANDS)
def test_help(man_sections, command):
    text = tool(command, "--help").stdout
    usage = text.splitlines()[0].removeprefix("Usage: ")
    example = text.split("\nExample:\n")[1]
    assert f"dwunwind {command}" in example
    assert max(map(len, text.splitlines())) <= 80

    page = man_sections[command]
    listed = text.split("\nOptions:\n")[1].split("\nExample:\n")[0]
    assert options(page) == options(listed) - {"--help"}
    for line in [usage, summaries()[command], *example.splitlines()]:
        assert squeeze(line) in squeeze(page)
    assert complete(command, "--") == options(listed)

    manual = "".join(path.read_text()
                     for path in (ROOT / "Documentation").glob("*.rst"))
    assert re.search(rf"^(dwunwind )?{command}\n[=-]+$", manual, re.MULTILINE)


@pytest.mark.parametrize("args", [
    ["nonsense"], ["check", "--nonsense"], ["check", "-x"], ["dump"],
    ["check", "--debug-dir"], ["dump", "a", "b", "c"], ["status", "extra"],
    ["doctor", "extra"], ["load", "--module=xfs", "file"]], ids=" ".join)
def test_a_wrong_call_gets_one_line(args):
    result = tool(*args)
    assert (result.returncode, result.stdout) == (2, "")
    assert re.fullmatch(r"dwunwind: .*; see 'dwunwind .*--help'\n",
                        result.stderr)


def test_version():
    version = re.search(r'"(.*)"', (ROOT / "kernel/version.h").read_text())[1]
    assert tool("--version").stdout == f"dwunwind {version}\n"
