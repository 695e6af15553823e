# SPDX-License-Identifier: GPL-2.0
"""What dwunwind does for a SuperH kernel in place of its own unwinder."""

import bisect
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import harness

pytestmark = pytest.mark.kernels("6.12-sh4")

HERE = Path(__file__).parent
CALL = re.compile(r"^([0-9a-f]{8}):\t(?:jsr|bsrf?)\t", re.M)
# What the entry code makes its handlers return to, with no call.
RETURNS = {"ret_from_irq", "ret_from_exception", "resume_userspace"}
# How the call trace begins, for each kind of trouble.
TOPS = {
    "warn": "trouble_warn",
    "store": "trouble_store",
    "memset": "memset trouble_memset",
    "call": "0x0 trouble_call",
    "no_cfi": "trouble_warn trouble_no_cfi",
    "interrupt": r"trouble_in_timer .* do_IRQ ret_from_\w+ trouble_interrupt",
}


@pytest.fixture(scope="module")
def guest(kernel):
    with harness.boot(kernel, icount=True, append="kunit.enable=1 "
                      "kunit.filter_glob=dwunwind_sh") as booted:
        yield booted


def counters(guest):
    status = guest.get("/dev/dwunwind").decode()
    return Counter({key: int(value) for key, value in
                    re.findall(r"^count (\S+) (\d+)$", status, re.M)})


def test_kunit(guest):
    report = guest.get("/sys/kernel/debug/kunit/dwunwind_sh/results").decode()
    assert "pass:5 fail:0 skip:0" in report, report


def test_every_record_of_the_kernel_compiles(guest):
    status = guest.get("/dev/dwunwind").decode()
    assert re.search(r"^table kernel [1-9]\d+ \d+ 0 ok ", status, re.M), status


class Code:
    """The kernel's code, as binutils see it."""

    def __init__(self, kernel):
        def output(tool, *options):
            return subprocess.check_output(
                [kernel.machine.cross + tool, *options, kernel.debug_vmlinux],
                text=True)

        listed = re.findall(r"^(\w+) [tTW] (\S+)$", output("nm", "-n"), re.M)
        self.symbols = [(int(address, 16), name) for address, name in listed]
        self.at = {name: address for address, name in self.symbols}
        # The return address is past the delay slot.
        self.returns = {self.at[name] for name in RETURNS} | {
            int(address, 16) + 4 for address in
            CALL.findall(output("objdump", "-d", "--no-show-raw-insn"))}

    def name(self, address):
        return self.symbols[bisect.bisect(self.symbols, (address, "~")) - 1][1]

    def is_entry(self, address):
        return self.at["tlb_miss_load"] <= address <= self.at["exception_none"]

    def is_whole(self, chain):
        return self.is_entry(chain[-1]) or self.name(chain[-1]) == "rest_init"

    def show(self, chains):
        return "\n".join(" ".join(f"{self.name(pc)}@{pc:x}" for pc in chain)
                         for chain in chains[:20])


@pytest.fixture(scope="module")
def code(kernel):
    return Code(kernel)


@pytest.fixture(scope="module")
def profile(guest, code, tmp_path_factory):
    """Gives an event's callchains, none of which has an invented frame."""
    program = tmp_path_factory.mktemp("sh") / "profile"
    subprocess.run([guest.kernel.cc, *guest.kernel.machine.cc_args(), "-static",
                    "-s", "-Wall", "-Werror", "-o", program,
                    HERE / "profile.c"], check=True)
    path = guest.put(program)

    def record(event):
        before = counters(guest)
        chains = [[int(word, 16) for word in line.split()] for line in
                  guest.execute([path, event]).stdout.splitlines()]
        counted = counters(guest) - before
        assert counted["frames.kernel.dwarf"] > 3 * len(chains) > 0
        # Only what entry code has interrupted follows no call.
        invented = [chain for chain in chains if any(
            caller not in code.returns and not code.is_entry(callee)
            for callee, caller in zip(chain, chain[1:]))]
        assert not invented, code.show(invented)
        return chains

    return record


def test_perf_samples(profile, code):
    chains = profile("clock")
    cut = [chain for chain in chains if not code.is_whole(chain)]
    print(f"{len(cut)} of {len(chains)} are cut:\n{code.show(cut)}")
    assert len(chains) > 2000
    assert len(cut) <= len(chains) / 100
    assert any(code.is_entry(pc) for chain in chains for pc in chain[:-2]), (
        "no callchain crosses an exception")


def test_perf_context_switches(profile, code):
    chains = profile("switches")
    assert all(map(code.is_whole, chains)), code.show(chains)
    assert any("kernel_wait4" in map(code.name, chain) for chain in chains)
    assert not any(code.name(pc).startswith(("perf_", "dwu"))
                   for chain in chains for pc in chain), code.show(chains)


@pytest.fixture(scope="module")
def provoke(guest):
    """Gives the names in the kernel's own call trace, and what was counted."""
    module = guest.put(guest.kernel.build_module(HERE / "trouble"))

    def call_trace(cause):
        before = counters(guest)
        log = guest.insmod(module, f"cause={cause}", allow_warnings=True).log
        guest.rmmod("trouble")
        print(log)
        names = re.findall(r"\[<\w+>\] ((?:\? )?\w+)",
                           log.partition("Call trace:")[2])
        return " ".join(names), counters(guest) - before

    return call_trace


@pytest.mark.parametrize("cause", TOPS)
def test_call_trace_from_a_module(provoke, cause):
    names, counted = provoke(cause)
    assert re.fullmatch(f"{TOPS[cause]} trouble_inner trouble_thread kthread "
                        "ret_from_kernel_thread", names)
    assert counted["frames.kernel.dwarf"] >= 4
    assert counted["walks.kernel.complete"] == 1


def test_guesses_follow_a_cut_call_trace(provoke):
    names, counted = provoke("hidden")
    assert re.fullmatch(r"trouble_warn trouble_hidden( \? \w+)+", names)
    assert "? trouble_thread" in names
    assert counted["walks.kernel.no_cfi"] == 1
