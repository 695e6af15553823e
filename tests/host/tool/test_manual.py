# SPDX-License-Identifier: GPL-2.0
"""The reference text reaches --help, the man page, the manual and bash."""

import os
import re
import subprocess

import pytest

from harness import ROOT
from harness.cache import run
from toolrun import built, tool

SOURCES = ROOT / "tools/dwunwind"
COMMANDS = sorted(path.stem for path in SOURCES.glob("help/*.txt")
                  if path.stem != "dwunwind")


def options(text):
    return set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+=?)", text, re.MULTILINE))


def squeeze(text):
    return " ".join(text.split()).lower()


@pytest.fixture(scope="module")
def man_sections(tmp_path_factory):
    page = tmp_path_factory.mktemp("man") / "dwunwind.8"
    run("make", "-s", "-C", SOURCES, f"O={page.parent}", page)
    result = subprocess.run(
        ["groff", "-man", "-Tascii", "-P-cbou", "-ww", "-rLL=1000n",
         page], text=True, capture_output=True, check=True)
    assert result.stderr == ""
    parts = re.split(r"^(?= {0,3}\S)", result.stdout, flags=re.MULTILINE)
    return {part.split()[1]: part for part in parts
            if part.startswith("   dwunwind ")}


def summaries():
    listed = tool("--help").stdout.split("\nCommands:\n")[1]
    return dict(re.findall(r"^  (\w+)  +(.*)", listed, re.MULTILINE))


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
    assert text.startswith(f"Usage: dwunwind {command} ")
    assert f"dwunwind {command}" in text.split("\nExample:\n")[1]
    assert max(map(len, text.splitlines())) <= 80
    assert squeeze(text.removeprefix("Usage: ")) == squeeze(
        man_sections[command])
    assert f"help/{command}.txt" in (
        ROOT / "Documentation/tool.rst").read_text()
    assert complete(command, "--") == options(text) | {"--help"}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_options_are_those_of_the_help(command):
    text = tool(command, "--help").stdout
    [source] = [path.read_text() for path in SOURCES.glob("commands/**/*.c")
                if f"HELP_{command.upper()}," in path.read_text()]
    parsed = {f"--{name}" + "=" * (kind == "required") for name, kind in
              re.findall(r'{ "([a-z-]+)", (\w+)_argument', source)}
    if "DEBUG_DIR_OPTION" in source:
        parsed.add("--debug-dir=")
    assert parsed == options(text)
    for letter, has_value in re.findall(r"^  (-\w), [a-z-]+(=?)", text,
                                        re.MULTILINE):
        value = [str(os.getpid())] * len(has_value)
        assert tool(command, letter, *value, "-h").stdout == text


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
