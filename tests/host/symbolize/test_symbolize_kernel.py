# SPDX-License-Identifier: GPL-2.0
"""dwunwind symbolize on the files of a kernel that is not running."""

import lzma
import re

import pytest

from symbolizing import (HEADER, HERE, Frame, frames, marked, output_of,
                         symbolize, symbols)

pytestmark = pytest.mark.kernels("6.12")

SLIDE = 0x1c600000
SOURCE = "module/many-sections.c"


@pytest.fixture(scope="module")
def module(kernel):
    return kernel.build_module(HERE / "module")


def returns_from_printk(module):
    """(function, offset) after each call, as objdump sees them."""
    for function, start, body in (
            (name, int(start, 16), body) for start, name, body in re.findall(
                r"^(\w+) <(\w+)>:\n(.*?)(?:\n\n|\Z)",
                output_of("objdump", "-dr", module), re.MULTILINE | re.DOTALL)):
        for site in re.findall(r"(\w+): R_X86_64_PLT32\s+_printk", body):
            yield function, int(site, 16) + 4 - start


@pytest.mark.parametrize("place", [
    "([many_sections])", "(/lib/modules/6/kernel/many-sections.ko.xz)",
    "[many_sections]"])
def test_inlined_several_times_in_several_sections(module, tmp_path, place):
    packed = tmp_path / "many-sections.ko.xz"
    packed.write_bytes(lzma.compress(module.read_bytes(), preset=0))
    text = "".join(f"\tffffffffc0a01{offset:03x} {function}+{offset:#x} "
                   f"{place}\n"
                   for function, offset in returns_from_printk(module))
    output, notes = symbolize("--returns", "--file", packed,
                              text=HEADER + text)
    found = frames(output)
    assert found[::2] == 5 * [
        Frame("announce", marked(SOURCE, "announce"), True)]
    assert sorted(frame.line for frame in found[1::2]) == [
        marked(SOURCE, mark)
        for mark in ("first", "second", "apart", "start", "stop")]
    assert notes == ""


def test_static_functions_with_one_name(module):
    twins = [int(address, 16) for address in re.findall(
        r"^(\w+) t twin$", output_of("nm", "-n", module), re.MULTILINE)]
    text = "".join(f"{HEADER}\t{0xffffffffc0a01000 + start:x} twin+0x0 "
                   "([many_sections])\n\n" for start in twins)
    output, notes = symbolize("--file", module, text=text)
    assert re.findall(r"([\w-]+\.c):", output) == ["many-sections.c", "twin.c"]
    assert notes == ""


def test_moved_kernel_agrees_with_addr2line(kernel):
    start = symbols(kernel.debug_vmlinux)
    # Name, offset, and how far back the frame is to be looked up.
    stack = [("handle_softirqs", 0x80, 0), ("irq_exit_rcu", 0x5, 1),
             ("asm_sysvec_apic_timer_interrupt", 0x1a, 1), ("vfs_read", 0, 0),
             ("ksys_read", 0x6d, 1), ("do_syscall_64", 0x82, 1)]
    text = "".join(f"\t{start[name] + offset + SLIDE:x} {name}+{offset:#x} "
                   "([kernel.kallsyms])\n" for name, offset, _ in stack)
    text = re.sub(r"ksys_read\+\w+", "[unknown]", text)
    output, notes = symbolize("--file", kernel.debug_vmlinux,
                              text=HEADER + text)
    wanted = output_of("eu-addr2line", "-i", "-e", kernel.debug_vmlinux, *(
        hex(start[name] + offset - back) for name, offset, back in stack))
    assert [frame.line for frame in frames(output)] == [
        int(line) for line in re.findall(r"^[^:]+:(\d+)", wanted, re.MULTILINE)]
    assert [frame.function for frame in frames(output)
            if not frame.inlined] == [name for name, _, _ in stack]
    assert notes == ""


def test_hidden_addresses():
    text = f"# os release : 1.2.3\n{HEADER}" + 2 * (
        "\tffffffff9e6f12ab [unknown] ([unknown])\n")
    output, notes = symbolize(text=text)
    assert frames(output) == 2 * [Frame("[unknown]", None)]
    assert output.count("ffffffff9e6f12ab") == 2
    assert notes.count("kernel addresses are hidden") == 1


@pytest.mark.parametrize("release, package", [
    ("1.2.3-4-cloud-amd64", "linux-image-1.2.3-4-cloud-amd64-dbg,"),
    ("5.15.0-91-generic", "linux-image-5.15.0-91-generic-dbgsym "),
    ("6.8.0-1021-aws", "linux-image-6.8.0-1021-aws-dbgsym "),
    ("6.8.12-4-pve", "proxmox-kernel-6.8.12-4-pve-dbgsym"),
    ("6.11.4-301.fc41.x86_64", "kernel-debuginfo-6.11.4-301.fc41.x86_64 "),
    ("5.14.0-503.el9_5.aarch64+64k",
     "kernel-64k-debuginfo-5.14.0-503.el9_5.aarch64 ")])
def test_no_debug_package(release, package):
    output, notes = symbolize(text=f"# os release : {release}\n{HEADER}" + 2 * (
        "\tffffffff9e6f12ab vfs_read+0x1b ([kernel.kallsyms])\n"))
    assert frames(output) == 2 * [Frame("vfs_read", None)]
    [note] = notes.splitlines()
    assert "no debug information" in note and f"install {package}" in note
