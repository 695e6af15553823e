# SPDX-License-Identifier: GPL-2.0
"""dwunwind verify finds wrong CFI, and nothing where the CFI is right."""

import functools
import re
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from harness.programs import tool

HERE = Path(__file__).parent
CASES = ["plain", "signals", "jumps", "contexts", "threads", "forks", "spawns",
         "execs"]
PLANTED = [("probe+0x1", "error", "wrong-caller"),
           ("probe+0x4", "error", "wrong-caller")]


class Finding(NamedTuple):
    file: str
    place: str
    severity: str
    name: str
    cause: str


def verify(*command, options=()):
    done = subprocess.run([tool(), "verify", *options, "--", *command],
                          capture_output=True, text=True, timeout=900, env={})
    done.findings = [Finding(*fields) for fields in re.findall(
        r"^(\S+): (.+?): (error|warning): (\S+): (.*)$", done.stdout,
        re.MULTILINE)]
    done.in_probe = [finding[1:4] for finding in done.findings
                     if finding.place.startswith("probe+")]
    return done


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @functools.cache
    def built(command, sources="flow.c probe.S"):
        program = tmp_path_factory.mktemp("build") / "program"
        subprocess.run([*command.split(), "-g", "-o", program,
                        *sources.split()], cwd=HERE, check=True)
        return program

    return built


def assert_no_fault_of_ours(done):
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    total, unchecked = map(int, re.search(
        r"in (\d+) instructions, of which (\d+) had", done.stdout).groups())
    assert unchecked < total / 100
    assert [f for f in done.findings if f.name == "wrong-guess"] == []
    # The C library has some loose CFI; the program's own code has none.
    assert [f for f in done.findings if str(HERE) in f.cause
            and f.name != "wrong-register"] == []


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_compiled_code_unwinds_everywhere(build, compiler, level):
    program = build(f"{compiler} {level} -static")
    assert_no_fault_of_ours(verify(program, *CASES))


@pytest.mark.parametrize("command", [
    "gcc -O2 -Wl,-z,lazy",
    pytest.param("gcc -O2 -fcf-protection -Wl,-z,ibtplt",
                 marks=pytest.mark.slow),
    pytest.param("clang -O2 -fuse-ld=lld", marks=pytest.mark.slow)])
def test_dynamic_program_unwinds_everywhere(build, command):
    assert_no_fault_of_ours(verify(build(command), *CASES[:6]))


@pytest.mark.parametrize("case", CASES)
def test_wrong_offset_is_found_once(build, case):
    done = verify(build("gcc -O2 -static -DWRONG_OFFSET"), case, case)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.in_probe == PLANTED
    assert [f.severity for f in done.findings].count("error") == 2
    assert all(re.match(r"the CFI puts the CFA 8 bytes too high; the caller "
                        r"is \S+ \(.*probe.S:\d+\)$", f.cause)
               for f in done.findings if f.severity == "error")


def test_exception(build):
    done = verify(build("g++ -O2 -static-pie -DWRONG_OFFSET",
                        "throws.cc probe.S"))
    assert done.stderr == "" and done.in_probe == PLANTED
    assert [f.severity for f in done.findings].count("error") == 2


def test_libraries_that_come_and_go(build):
    good, bad = (build(f"gcc -shared -nostdlib {flag}", "probe.S")
                 for flag in ("", "-DWRONG_OFFSET"))
    done = verify(build("gcc -O2", "opens.c"), good, bad, good)
    assert done.stderr == "" and done.in_probe == PLANTED
    assert {f.file for f in done.findings
            if f.severity == "error"} == {str(bad)}


@pytest.mark.parametrize("fault, wanted", [
    ("NO_CFI", [("probe+0x0", "warning", "no-cfi")]),
    ("UNSAVED", [("probe+0x4", "warning", "wrong-register")]),
    ("OUTERMOST", [("probe+0x1", "warning", "hidden-caller"),
                   ("probe+0x4", "warning", "hidden-caller")])])
def test_warnings(build, fault, wanted):
    program = build(f"gcc -O2 -static -D{fault}")
    done = verify(program, "jumps")
    assert (done.returncode, done.in_probe) == (0, wanted)
    assert verify(program, "jumps", options=["--strict"]).returncode == 1


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -Os"])
def test_rules_from_code_with_cfi_hidden(build, compiler):
    """The planted fault shows that no CFI is used."""
    done = verify(build(f"{compiler} -static -DWRONG_OFFSET"), "plain",
                  "signals", "threads", options=["--hide-cfi"])
    assert (done.returncode, done.stderr, done.in_probe) == (0, "", [])
    right, cut, wrong = map(int, re.search(
        r"(\d+) stacks were right, (\d+) cut short and (\d+) wrong",
        done.stdout).groups())
    assert right > 10000 and cut < right / 10 and wrong < right / 10000


def test_interrupted_run_is_reported(build, tmp_path):
    (tmp_path / "waits.c").write_text(
        "#include <unistd.h>\nvoid probe(void);\n"
        'int main(void) { probe(); write(1, "\\n", 1); for (;;); }\n')
    program = build("gcc -static -DWRONG_OFFSET", f"{tmp_path}/waits.c probe.S")
    with subprocess.Popen([tool(), "verify", program], text=True,
                          stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        running.send_signal(signal.SIGINT)
        # This returns only if the program, which has the pipe, has gone too.
        output, _ = running.communicate(timeout=300)
    assert running.returncode == 1 and "\n2 errors" in output


@pytest.mark.parametrize("command, cause", [
    ([], "give a command"), (["/no/such"], "No such file"),
    ([__file__], "Permission denied")])
def test_command_that_cannot_run(command, cause):
    done = verify(*command)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr and done.stderr.count("\n") == 1
