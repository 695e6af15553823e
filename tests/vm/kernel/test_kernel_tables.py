# SPDX-License-Identifier: GPL-2.0
"""How kernel code gets its tables, as the `backtrace` parameter shows them."""

import re
from pathlib import Path

import pytest

from harness import cache, programs

PARAMETERS = "/sys/module/dwunwind/parameters"
WARN = "echo warn > /sys/module/subject/parameters/now"
CHAIN = ["subject_inner", "subject_outer"]
# Small, and loaded in every guest.
DRIVER = "kernel/drivers/block/loop.ko"


def put_subject(guest):
    return guest.put(
        guest.kernel.build_module(Path(__file__).with_name("subject")))


@pytest.fixture(scope="module")
def subject(guest):
    return put_subject(guest)


@pytest.fixture(autouse=True)
def afresh(kernel, request):
    if not kernel.module:
        pytest.skip("dwunwind is built in")
    guest = request.getfixturevalue("guest")
    guest.run("! grep -q '^subject .* Live' /proc/modules || rmmod subject")
    guest.rmmod("dwunwind")
    guest.load("backtrace=1")


def backtrace(guest, command):
    """Each function from subject_inner() up, and whether CFI led out of it."""
    log = guest.run(command, check=False, allow_warnings=True).log
    found = re.search(r"dwunwind: backtrace:\n(.*)"
                      r"dwunwind: end of backtrace: complete", log, re.S)
    assert found, log
    frames = re.findall(r"^ (\w+)\S*\+0x(.*)", found[1], re.M)
    # Which of the two names kallsyms has first depends on the linker.
    names = [re.sub("^init_module", "subject_init", name)
             for name, _ in frames]
    by_dwarf = ["(fallback)" not in rest for _, rest in frames[1:]]
    return dict(list(zip(names, by_dwarf))[names.index(CHAIN[0]):])


def assert_begins_by_dwarf(frames, caller):
    assert list(frames.items())[:3] == [(name, True)
                                        for name in (*CHAIN, caller)]


def tables(guest):
    return {table["name"]: table["rows"] for table in guest.status()["tables"]
            if table["kind"] != "user"}


@pytest.mark.cross_section
def test_module_inserted_after_ours(guest, subject):
    frames = backtrace(guest, f"insmod {subject} on_init=warn")
    assert_begins_by_dwarf(frames, "subject_init")
    assert "do_one_initcall" in frames
    assert "subject" in tables(guest) and "subject (init)" not in tables(guest)
    assert_begins_by_dwarf(backtrace(guest, WARN), "subject_set")
    guest.rmmod("subject")
    assert "subject" not in tables(guest)


@pytest.mark.cross_section
def test_module_inserted_before_ours(guest, subject):
    guest.rmmod("dwunwind")
    guest.insmod(subject)
    guest.load("backtrace=1")
    frames = backtrace(guest, WARN)
    assert_begins_by_dwarf(frames, "subject_set")
    assert frames["vfs_write"] == guest.kernel.patched


def test_backtraces_are_opt_in(guest, subject):
    guest.rmmod("dwunwind")
    guest.load()
    guest.insmod(subject)
    log = guest.run(WARN, allow_warnings=True).log
    assert "WARNING" in log and "dwunwind: backtrace" not in log
    guest.run(f"echo 1 > {PARAMETERS}/backtrace")
    assert_begins_by_dwarf(backtrace(guest, WARN), "subject_set")


@pytest.mark.parametrize("compress, suffix", [
    ("xz -0", "xz"), ("zstd", "zst"), ("gzip -1", "gz")])
def test_load_finds_compressed_files(stock, guest, compress, suffix):
    guest.run("modprobe loop")
    place = f"lib/modules/{guest.kernel.release}/{DRIVER}"
    guest.run(f"mkdir -p $(dirname {suffix}/{place}) && {compress} "
              f"< /usr/lib/debug/{place} > {suffix}/{place}.{suffix}")
    result = guest.run(
        f"dwunwind load --debug-dir=/tmp/{suffix} --module=loop")
    assert f"{DRIVER}.{suffix}" in result.stdout
    assert tables(guest)["loop"]


def test_a_refused_vmlinux_leaves_the_table(stock, guest, subject, tmp_path):
    small = tmp_path / "vmlinux"
    cache.run(programs.tool(), "extract", guest.kernel.debug_vmlinux, small)
    content = small.read_bytes()
    right = re.search(r"Build ID: (\w+)", cache.run("readelf", "-n", small))[1]
    wrong = right[::-1]
    guest.insmod(subject)
    guest.run(f"dwunwind load {guest.put(small)}")
    before = tables(guest)

    guest.write("/tmp/other", content.replace(bytes.fromhex(right),
                                              bytes.fromhex(wrong)))
    result = guest.run("dwunwind load other", check=False)
    assert result.returncode == 1
    assert right in result.stderr and wrong in result.stderr
    guest.write("/tmp/short", content[:len(content) // 2])
    result = guest.run("dwunwind load short", check=False)
    assert result.returncode == 2 and "truncated" in result.stderr

    assert tables(guest) == before
    assert backtrace(guest, WARN)["vfs_write"]


def test_oops(own_guest):
    own_guest.write(f"{PARAMETERS}/backtrace", b"1")
    frames = backtrace(own_guest,
                       f"insmod {put_subject(own_guest)} on_init=oops")
    assert_begins_by_dwarf(frames, "subject_init")
