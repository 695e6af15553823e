# SPDX-License-Identifier: GPL-2.0
"""dwunwind profile of a machine with several runtimes, and of odd JVMs."""
import re

import pytest

from harness.cache import run
from profiling import HERE, profile

pytestmark = [pytest.mark.slow, pytest.mark.enough_on("6.12")]

WORKLOADS = HERE.parent / "user/workloads"
JAVA = "/usr/lib/jvm/java-17-openjdk-amd64/bin/java"
NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"


@pytest.fixture(scope="module")
def files(guest, tmp_path_factory):
    out = tmp_path_factory.mktemp("runtimes")
    run("javac", "-d", out, WORKLOADS / "Frames.java")
    run("go", "build", "-ldflags=-s -w", "-o", out, WORKLOADS / "words.go")
    run("cp", WORKLOADS / "words.js", out)
    guest.run(f"ln -sf {JAVA} /run/boxed")
    return guest.put(out)


def start(name, command):
    """Shell commands that set the variable `name`, once it is ready."""
    return (f"mkfifo {name}; {command} >{name} 2>&1 </dev/null & {name}=$!; "
            f"exec 9<{name}; read line <&9; [ $line = ready ] || exit 1; "
            f"cat <&9 >{name}.out & rm {name};")


def test_a_mixed_machine(guest, files):
    java = f"-cp {files} Frames 20000"
    found = profile(guest, "-a -F 199 sh -c \"sleep 30; pkill -9 -P $box;"
                           " sleep 30\"", timeout=900, before=f"""
        {start("jvm", f"{JAVA} {java}")}
        {start("box", "unshare -mpf --mount-proc sh -c 'mount -t tmpfs none"
                      f" /tmp; exec {NOBODY} /run/boxed {java}'")}
        ./stripped split 999999 >/dev/null & c=$!
        {files}/words 999999 >/dev/null & go=$!
        node --perf-basic-prof {files}/words.js 999999 >/dev/null & node=$!
        trap 'kill -9 $jvm $c $go $node' EXIT; """)
    print(found.report, *found.stacks.most_common(20), sep="\n")
    assert found.share(r"^stripped;(stripped\+0x\w+;)__libc_start_main;"
                       r"libc[^;]*(;stripped\+0x\w+){3};(stripped|read)",
                       of="^stripped;") > .9
    assert found.share(";runtime.main;main.main;sort.Strings;sort.Sort;",
                       of="^words;") > .3
    assert found.share(r"\*fibonacci \S*words.js", of="^node;") > .02
    for name in "java", "boxed":
        assert found.share(r";JavaMain;.*long Frames\.(outer|middle|spin)\(|"
                           r"void Frames\.main\(", of=f"^{name};") > .5
        assert found.share(r"\[generated\]", of=f"^{name};") < .02
    assert found.count("^boxed;") < .8 * found.count("^java;")
    assert float(re.search(r"([\d.]+)% of the user", found.report)[1]) > 97
    assert "% stripped, in /tmp/stripped" in " ".join(found.report.split())
    assert guest.run("cat jvm.out").stdout == ""


@pytest.mark.parametrize("flags, options, says", [
    ("-Xrs", "", None),
    ("", "--no-attach", "jcmd PID Compiler.perfmap"),
    ("-XX:+DisableAttachMechanism -XX:-UsePerfData", "", "DisableAttach"),
    ("@flags", "", "DisableAttach")])
def test_a_jvm_comes_to_no_harm(guest, files, flags, options, says):
    """It would die of SIGQUIT with -Xrs, and else print its threads."""
    found = profile(guest, f"{options} -d 8 -p $jvm", timeout=600, before=f"""
        echo -XX:+DisableAttachMechanism >flags
        {start("jvm", f"{JAVA} {flags} -cp {files} Frames 20000")}
        trap 'kill -9 $jvm || echo died >>jvm.out' EXIT; """)
    assert guest.run("cat jvm.out; ls -A | grep attach_pid; true").stdout == ""
    assert (found.share("Frames") > .5) == (not says)
    assert (says or "") in found.report
