# SPDX-License-Identifier: GPL-2.0
"""Runs the KUnit suites on patched kernels, and judges what they report."""

import re

import pytest

import harness
from harness.guest import WARNING

RESULTS = "/sys/kernel/debug/kunit"
CMDLINE = "kunit.enable=1 kunit.autorun=1 dwunwind.backtrace=1"
VISITOR = "dwunwind_kunit_visitor"
SUITES = ["api", "context", "probe", "sample", "trouble"]
# The only skips there may be: each case, and what in a config excuses it.
EXCUSES = {
    "warn_on": lambda config: "TRACEPOINTS" not in config,
    "no_free_memory": lambda config: "DEBUG_KMEMLEAK" in config,
}


def insert(guest, name, parameters="", **options):
    path = next(guest.kernel.files.modules.rglob(f"{name}.ko"))
    guest.insmod(guest.put(path), parameters, **options)


@pytest.fixture(scope="module")
def guest(kernel):
    """A guest in which the suites have run, at boot or at insmod."""
    if not kernel.patched:
        pytest.skip("stock kernels have no KUnit; try --kernel 6.12-builtin")
    built_in = kernel.module is None
    # Counting instructions lets an interrupt arrive at any of them.  It
    # allows one CPU only, so the kernels with modules go without.
    with harness.boot(kernel, icount=built_in, load=False, append=CMDLINE,
                      mem=min(kernel.machine.mem, 512),
                      allow_warnings=True) as booted:
        if not built_in:
            booted.load("backtrace=1")
            insert(booted, "dwunwind_kunit", allow_warnings=True)
        yield booted


def expect_passed(guest, suite):
    report = guest.get(f"{RESULTS}/dwunwind_{suite}/results").decode()
    cases = re.findall(r"^ +(ok|not ok) \d+ (\w+)( # SKIP)?", report, re.M)
    planned = int(re.search(r"^ +1\.\.(\d+)", report, re.M)[1])
    excused = [name for name, applies in EXCUSES.items()
               if applies(guest.kernel.config)]
    bad = [name for verdict, name, skip in cases
           if verdict != "ok" or skip and name not in excused]
    if bad or len(cases) != planned:
        pytest.fail(f"{bad} did not pass:\n{report}", pytrace=False)
    return report


def test_builds_without_a_warning(guest):
    assert guest.kernel.build_log == ""


@pytest.mark.parametrize("suite", SUITES)
def test_suite(guest, suite):
    if suite == "probe" and "KRETPROBES" not in guest.kernel.config:
        pytest.skip("this kernel has no probes")
    expect_passed(guest, suite)


def test_interrupts_reached_most_instructions(guest):
    if guest.kernel.module:
        pytest.skip("this guest takes interrupts only between blocks")
    report = expect_passed(guest, "sample")
    assert int(re.search(r"at (\d+) places", report)[1]) >= 100


def test_only_the_intended_warnings(guest):
    """The boot and the insmod were allowed to warn, but only so."""
    intended = re.compile(r"cut here|warn_leaf|trouble_test\.c"
                          r"|NULL pointer dereference|Oops.*\[#1\]")
    assert [line for line in guest.log.splitlines()
            if WARNING.match(line) and not intended.search(line)] == []


def test_module_comes_and_goes(guest):
    if "MODULES" not in guest.kernel.config:
        pytest.skip("this kernel has no modules")

    def has_table():
        tables = guest.get("/dev/dwunwind").decode().splitlines()
        return any(line.startswith("table module ") and line.endswith(VISITOR)
                   for line in tables)

    insert(guest, VISITOR)
    assert has_table()
    guest.rmmod(VISITOR)
    assert not has_table()
    # The second load checks what the first saw as it left.
    insert(guest, VISITOR)
    expect_passed(guest, "visitor")


def test_under_function_graph_tracing(guest):
    """Now every return address of the chain is replaced."""
    if "FUNCTION_GRAPH_TRACER" not in guest.kernel.config:
        pytest.skip("this kernel has no function-graph tracer")
    tracing = "/sys/kernel/tracing"
    guest.write(f"{tracing}/set_ftrace_filter", b"chain_level_*")
    guest.write(f"{tracing}/buffer_size_kb", b"8")
    guest.write(f"{tracing}/current_tracer", b"function_graph")
    # The oops switched it off.
    guest.write(f"{tracing}/tracing_on", b"1")
    suites = ["api", "context", "probe"]
    for suite in suites:
        guest.write(f"{RESULTS}/dwunwind_{suite}/run", b"1")
    assert b"chain_level_saves" in guest.get(f"{tracing}/trace")
    guest.write(f"{tracing}/current_tracer", b"nop")
    for suite in suites:
        expect_passed(guest, suite)
