# SPDX-License-Identifier: GPL-2.0
"""`dwunwind load`, `status` and `doctor`, on a running stock kernel."""

import json
import re
from pathlib import Path

import pytest

from callchains import kallsyms_hidden
from harness import debuginfod
from harness.cache import run
from harness.programs import tool
from perfdata import Recording

EXTRACTED = "/var/lib/dwunwind/$(uname -r)"
NO_DEBUG_FILES = "--debug-dir=/nowhere"
NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"


@pytest.fixture(scope="module")
def xfs(stock, guest):
    guest.mount_xfs()


@pytest.fixture
def fresh(xfs, guest):
    """The guest, with no table."""
    guest.rmmod("dwunwind")
    guest.load()
    return guest


@pytest.fixture(scope="module")
def debug_module(kernel):
    return lambda name: next(kernel.files.debug_modules.rglob(f"{name}.ko"))


def tables(guest):
    return {table["name"]: table for table in guest.status()["tables"]
            if table["kind"] != "user"}


def has_orc_table(guest):
    return guest.status()["orc"]["kernel_bytes"] > 0


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path))[1]


def stacks(guest):
    """The kernel stacks of a file's creation on xfs, and who found them."""
    before = guest.status()["frames"]["kernel"]
    with kallsyms_hidden(guest):
        guest.run("perf record -qBN --no-bpf-event --synth=no -g -o data "
                  "--kernel-callchains -e xfs:xfs_create -- touch /mnt/$$")
    chains = [s.kernel for s in Recording(guest.get("/tmp/data")).samples]
    after = guest.status()["frames"]["kernel"]
    return chains, {key: after[key] - before[key] for key in after}


def test_extracted_files_give_the_same_stacks(fresh, kernel, debug_module,
                                              tmp_path):
    result = fresh.run("dwunwind load")
    assert "xfs: " in result.stdout and "vmlinux: " in result.stdout
    assert "already has a table" in fresh.run("dwunwind load").stdout
    whole, (frames, sources) = tables(fresh), stacks(fresh)
    assert len(frames[0]) > 6
    assert sources["dwarf"] >= 6 and sources["dwarf"] > sources["fallback"]

    run(tool(), "extract", kernel.debug_vmlinux, debug_module("xfs"), tmp_path)
    run("xz", tmp_path / "xfs.ko")
    fresh.rmmod("dwunwind")
    fresh.load()
    assert stacks(fresh)[1]["dwarf"] == 0
    fresh.run(f"mkdir -p {EXTRACTED} && cp {fresh.put(tmp_path)}/* {EXTRACTED}")
    try:
        result = fresh.run("sysctl -q kernel.kptr_restrict=2 && "
                           f"dwunwind load {NO_DEBUG_FILES}")
    finally:
        fresh.run("rm -r /var/lib/dwunwind; sysctl -q kernel.kptr_restrict=0")
    assert result.stdout.count("from /var/lib/dwunwind/") == 2
    assert tables(fresh)["vmlinux"] == whole["vmlinux"]
    assert tables(fresh)["xfs"] == whole["xfs"]
    assert stacks(fresh) == (frames, sources)


def test_missing_files_get_one_hint(fresh, kernel):
    result = fresh.run(f"dwunwind load {NO_DEBUG_FILES}")
    [hint] = result.stderr.splitlines()
    assert "vmlinux" in hint and f"linux-image-{kernel.release}-dbg" in hint
    advised = "run 'dwunwind load'" in fresh.run("dwunwind status").stdout
    assert advised != has_orc_table(fresh)


@pytest.mark.needs("DEBUG_INFO")
def test_debuginfod_serves_files_split_as_for_an_rpm(fresh, debug_module,
                                                     tmp_path):
    files = tmp_path / "buildid" / build_id(debug_module("xfs"))
    files.mkdir(parents=True)
    run("eu-strip", "-g", "-f", files / "debuginfo", "-o", tmp_path / "xfs.ko",
        debug_module("xfs"))
    www = fresh.put(tmp_path)
    fresh.write("/tmp/serve.py", Path(debuginfod.__file__).read_bytes())
    url, pid = fresh.run(
        f"ip link set lo up && python3 /tmp/serve.py {www}").stdout.split()
    load = f"DEBUGINFOD_URLS={url} dwunwind load {NO_DEBUG_FILES}"
    try:
        result = fresh.run(f"{load} --module=xfs")
    finally:
        fresh.run(f"kill {pid}")
    assert "asking debuginfod for the debug file of" in result.stderr
    assert "/debuginfo" in result.stdout
    assert tables(fresh)["xfs"]["rows"] > 10000
    assert fresh.run(load).stderr.count("going on without it") == 1


@pytest.mark.needs("BLK_DEV_DM")
def test_one_module(fresh):
    fresh.run("modprobe dm-mod && dwunwind load --module=dm-mod")
    assert set(tables(fresh)) - {"dwunwind"} == {"dm_mod"}
    result = fresh.run("dwunwind load --module=absent", check=False)
    assert result.returncode == 2 and "not loaded" in result.stderr


def test_a_refusal_leaves_the_table(fresh, debug_module, tmp_path):
    small, forged = tmp_path / "small", tmp_path / "forged"
    run(tool(), "extract", debug_module("xfs"), small)
    run(tool(), "extract", debug_module("loop"), tmp_path / "loop")
    real = build_id(small)
    forged.write_bytes(small.read_bytes().replace(bytes.fromhex(real),
                                                  bytes(range(20))))
    (tmp_path / "renamed").write_bytes(small.read_bytes().replace(
        b"cleanup_module", b"no_such_symbol"))
    files = fresh.put(tmp_path)
    fresh.run(f"dwunwind load {files}/small")
    before = tables(fresh)

    for status, name, *words in [
            (1, "forged", real, bytes(range(20)).hex()),
            (1, "renamed", "the module refused it", "symbol"),
            (1, "loop", "modprobe loop"), (2, "missing", "No such file"),
            (2, "../../../../bin/sh", "neither a vmlinux nor")]:
        result = fresh.run(f"dwunwind load {files}/{name}", check=False)
        [line] = result.stderr.splitlines()
        assert result.returncode == status
        assert all(word in line for word in words)
    assert tables(fresh) == before and before["xfs"]["rows"] > 10000


def test_no_access_to_the_module(fresh, tmp_path):
    def refusal(command):
        result = fresh.run(command, check=False)
        assert result.returncode == 2
        return result.stderr

    version = fresh.status()["version"].encode()
    other = b"9" * len(version)
    fresh.write("/tmp/other", tool().read_bytes().replace(version, other))
    for command in "status", "load":
        assert "sudo" in refusal(f"{NOBODY} dwunwind {command}")
        message = refusal(f"/tmp/other {command}")
        assert version.decode() in message and other.decode() in message
    fresh.rmmod("dwunwind")
    try:
        assert "modprobe dwunwind" in refusal("dwunwind status")
    finally:
        fresh.load()


def doctor(guest, setup="true", options=""):
    """The problems by topic. Mounts made by `setup` end with the command."""
    result = guest.execute(["unshare", "-m", "sh", "-ec",
                            f"{setup}; dwunwind doctor {options}"], check=False)
    problems = dict(re.findall(r"^PROBLEM +(\w+): (.*)", result.stdout,
                               re.MULTILINE))
    assert (result.returncode, result.stderr) == (bool(problems), "")
    return problems


def pretend(path, text):
    """Shell commands that make a file under /sys or /proc/sys read so."""
    top = re.match(r"/sys/firmware|/sys/kernel|/proc/sys/kernel|/boot", path)[0]
    return (f"mount -t tmpfs none {top}; mkdir -p $(dirname {path}); "
            f"printf '{text}' > {path}")


@pytest.mark.cross_section
def test_a_healthy_machine(guest):
    assert doctor(guest) == doctor(guest, options=NO_DEBUG_FILES) == {}
    during = json.loads(guest.run("dwunwind status --json -- true").stdout)
    assert during["orc"] == guest.status()["orc"]
    text = guest.run("dwunwind status -- true").stdout
    assert ("The kernel has no table" in text) != bool(
        has_orc_table(guest) or "vmlinux" in tables(guest))


def test_doctor_with_the_module(fresh, kernel):
    assert re.search("tables: .*'dwunwind load'",
                     fresh.run("dwunwind doctor").stdout)
    assert re.search("tables: .*-dbg", fresh.run(
        f"dwunwind doctor {NO_DEBUG_FILES}").stdout)
    fresh.run("dwunwind load")
    assert doctor(fresh) == {}

    assert "=512" in doctor(fresh, "echo 8 > stack; mount --bind stack "
                            "/proc/sys/kernel/perf_event_max_stack")["depth"]
    assert "confidentiality" in doctor(fresh, pretend(
        "/sys/kernel/security/lockdown", "none [confidentiality]"))["lockdown"]
    options = ("X86 MODULES KALLSYMS PERF_EVENTS TRACEPOINTS "
               "DYNAMIC_FTRACE_WITH_REGS UNWINDER_FRAME_POINTER").split()
    assert "kernel" not in doctor(fresh, pretend(
        f"/boot/config-{kernel.release}",
        "".join(rf"\nCONFIG_{name}=y\n" for name in options)))
    assert "CONFIG_TRACEPOINTS" in doctor(fresh, pretend(
        f"/boot/config-{kernel.release}", r"\nCONFIG_MODULES=y\n"))["kernel"]
    with fresh.setting("/proc/sys/kernel/perf_event_paranoid", "3"):
        result = fresh.run(f"{NOBODY} dwunwind doctor", check=False)
    assert re.search("PROBLEM +perf: perf_event_paranoid is 3", result.stdout)

    fresh.run("echo N > /sys/module/dwunwind/parameters/perf_hook")
    assert "echo Y" in doctor(fresh)["hook"]


def test_doctor_without_the_module(fresh):
    fresh.rmmod("dwunwind")
    try:
        assert list(doctor(fresh)) == ["module"]
        assert "Secure Boot" in doctor(fresh, pretend(
            "/sys/firmware/efi/efivars/SecureBoot-"
            "8be4df61-93ca-11d2-aa0d-00e098032b8c", r"\6\0\0\0\1"))["signing"]
        assert "livepatch fix has taken perf_callchain_user()" in doctor(
            fresh, pretend("/sys/kernel/livepatch/fix/vmlinux/"
                           "perf_callchain_user,1", ""))["hook"]
        assert "redirects perf_callchain_kernel()" in doctor(fresh, pretend(
            "/sys/kernel/tracing/enabled_functions",
            "perf_callchain_kernel (1) R I  \\n"))["hook"]
        assert "ftrace_enabled=1" in doctor(fresh, pretend(
            "/proc/sys/kernel/ftrace_enabled", "0"))["hook"]
    finally:
        fresh.load()
