# SPDX-License-Identifier: GPL-2.0
"""The packages, and a clone, on a real Debian system over several boots."""

import json
import re

import pytest

import debianroot
import harness
from harness import ROOT
from harness.cache import run
from harness.programs import tool

pytestmark = pytest.mark.slow
needs_git = pytest.mark.skipif(not (ROOT / ".git").exists(),
                               reason="not a git checkout")

# A module of both kernels that nothing loads at boot.
LATER = "dummy"
RELEASED = "6329c9a"  # version 0.1.0
PROFILE = """
systemctl is-active dwunwind
head -c 1000000 /usr/bin/perf >data
perf record -q -g -F 99 -- xz data
perf script | dwunwind symbolize --folded >folded
sed 's/^/stack /' folded
echo status $(dwunwind status --json)
"""
NOTHING_LEFT = """
test ! -e /sys/module/dwunwind
rm -rf /var/lib/dwunwind
find / -xdev -path /var/log -prune -o -name '*dwunwind*' -printf 'left %p\\n'
grep -l dwunwind /lib/modules/*/modules.* | sed 's/^/left /'
"""


def lines(output, tag):
    return re.findall(rf"^{tag} (.*)$", output, re.MULTILINE)


def status(output):
    return json.loads(lines(output, "status")[-1])


def left_behind(output):
    """perf keeps its own copy of each file that it has sampled."""
    return [path for path in lines(output, "left")
            if not path.startswith("/root/.debug/")]


def assert_whole_stacks(output):
    stacks = [line.rsplit(" ", 1) for line in lines(output, "stack")]
    counted = [(stack, int(count)) for stack, count in stacks
               if stack.startswith("xz;") and
               not re.search("execve|do_exit|;ld-linux|;_dl_", stack)]
    total = sum(count for _, count in counted)
    # Plain perf script does not say which xz ran, so _start keeps perf's name.
    whole = sum(count for stack, count in counted if re.match(
        r"xz;(xz\+0x\w+|\[xz\]);__libc_start_main;", stack))
    print(f"{whole} of {total} stacks are whole")
    assert total >= 50 and whole >= 0.99 * total
    frames = status(output)["frames"]["user"]
    assert frames["dwarf"] > 4 * total > 10 * frames["fallback"]


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("packages")
    run("make", "-C", ROOT, "deb", f"DEBDIR={directory}")
    return directory


def test_lintian(packages):
    run(ROOT / "scripts/setup", "install")
    # The project has a name, but no mail address.
    run("lintian", "--fail-on=error,warning",
        "--suppress-tags=malformed-contact,bogus-mail-host-in-debian-changelog",
        *packages.glob("*.changes"))


@pytest.fixture
def machine(tmp_path):
    run(ROOT / "scripts/setup", "install")
    yield debianroot.machine(tmp_path)
    (tmp_path / "disk").unlink()


def extracted_tables(release, directory):
    stock = harness.find_kernel("6.1")
    assert stock.release == release, (
        f"Debian has moved on; delete {harness.CACHE}/stock/6.1 and debian")
    directory.mkdir()
    run(tool(), "extract", "-o", directory, stock.debug_vmlinux,
        *stock.files.debug_modules.rglob(f"{LATER}.ko"))
    return {f"tables/{path.name}": path.read_bytes()
            for path in directory.iterdir()}


def readme_commands():
    """What the README has a user do with the packages."""
    return re.search(r"^    make deb\n((?:    .*\n)+)",
                     (ROOT / "README.md").read_text(), re.MULTILINE)[1]


def test_packages(packages, machine, tmp_path):
    files = extracted_tables(machine.first, tmp_path / "tables")
    files |= {f"build/{path.name}": path.read_bytes()
              for path in packages.glob("*.deb")}
    files["readme"] = readme_commands().encode()
    output = machine.boot(machine.first, f"""
        useradd -m user
        echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/user
        echo 'APT::Get::Assume-Yes "true";' >/etc/apt/apt.conf.d/yes
        runuser -u user -- sh -ex readme >report || (tail report; false)
        grep -q '^Wrote profile.svg' report
        grep -F '[k] ' report | head -n 5 | sed 's/^/report /'
        dwunwind doctor | sed 's/^/doctor /'
        journalctl -u dwunwind -o cat | sed 's/^/journal /'
        mkdir /var/lib/dwunwind
        cp -r tables /var/lib/dwunwind/{machine.first}
        """, files)
    assert any(f"linux-image-{machine.first}-dbg" in line
               for line in lines(output, "journal"))
    assert lines(output, "report")
    doctor = "\n".join(lines(output, "doctor"))
    assert "the kernel's is made of its ORC" in doctor
    assert "PROBLEM" not in doctor

    output = machine.boot(machine.first, PROFILE + f"""
        modprobe {LATER}
        udevadm settle
        echo status $(dwunwind status --json)
        cp -r /usr/share/doc/dwunwind-dkms/examples .
        make -C examples
        insmod examples/whereami.ko
        dmesg -t | grep ^whereami:
        rmmod whereami
        dpkg --install /opt/*.deb
        """)
    assert_whole_stacks(output)
    assert status(output)["frames"]["kernel"]["dwarf"] > 0
    assert {"vmlinux", LATER} <= {
        table["name"] for table in status(output)["tables"] if table["rows"]}
    assert "the stack is complete" in lines(output, "whereami:")

    output = machine.boot(machine.second, PROFILE + """
        apt-get -y purge dwunwind dwunwind-dkms
        """ + NOTHING_LEFT)
    assert_whole_stacks(output)
    assert left_behind(output) == []


def prebuilt(packages, directory):
    """The files for a guest whose DKMS is to copy its module, not compile it.

    That takes many minutes under emulation, and test_packages does it.
    """
    [package] = packages.glob("dwunwind-dkms_*.deb")
    run("dpkg-deb", "--extract", package, directory)
    [source] = directory.glob("usr/src/*")
    harness.find_kernel("6.1").make_modules(source)
    name = directory.name
    files = [*packages.glob("*.deb"), source / "dwunwind.ko",
             source / "Module.symvers"]
    return {f"{name}/{path.name}": path.read_bytes() for path in files} | {
        f"dkms/{source.name}.conf":
        f"MAKE[0]='cp -t . /run/job/{name}/dwunwind.ko"
        f" /run/job/{name}/Module.symvers; true'\n".encode()}


@needs_git
def test_upgrade(packages, machine, tmp_path):
    run("sh", "-c", f"mkdir tree; git -C '{ROOT}' archive {RELEASED} |"
        " tar -xC tree; make -C tree deb", cwd=tmp_path)
    files = extracted_tables(machine.first, tmp_path / "tables")
    files |= prebuilt(tmp_path / "tree/build", tmp_path / "old")
    files |= prebuilt(packages, tmp_path / "new")
    output = machine.boot(machine.first, f"""
        cp dkms/* /etc/dkms
        mkdir /var/lib/dwunwind
        cp -r tables /var/lib/dwunwind/{machine.first}
        echo options dwunwind backtrace=Y >/etc/modprobe.d/local.conf
        apt-get -y install ./old/*.deb
        echo before $(cat /sys/module/dwunwind/version)
        echo 50000 >/sys/module/dwunwind/parameters/user_budget_kb

        apt-get -y install ./new/*.deb
        systemctl is-active dwunwind
        echo parameters $(grep -r . /sys/module/dwunwind/parameters)
        head -c 1000000 /usr/bin/perf >data
        dwunwind profile -F 99 -o xz.folded -- xz data
        sed 's/^/stack /' xz.folded
        echo status $(dwunwind status --json)

        rmmod dwunwind
        insmod old/dwunwind.ko
        dpkg --install new/*.deb 3</dev/dwunwind
        """, files)
    [package] = packages.glob("dwunwind-dkms_*.deb")
    assert lines(output, "before") == ["0.1.0"]
    assert status(output)["version"] == package.name.split("_")[1]
    assert {"backtrace:Y", "user_budget_kb:50000"} <= {
        word.rpartition("/")[2]
        for word in lines(output, "parameters")[0].split()}
    assert "vmlinux" in {table["name"] for table in status(output)["tables"]
                         if table["rows"]}
    assert_whole_stacks(output)
    assert any("0.1.0 stays loaded, as it is in use" in line
               for line in lines(output, "dwunwind:"))


@needs_git
def test_clone(machine, tmp_path):
    run("git", "clone", "--bare", "--depth=1", ROOT.as_uri(), "origin.git",
        cwd=tmp_path)
    run("tar", "--owner=0", "-cf", "origin.tar", "origin.git", cwd=tmp_path)
    # Unoptimised, as the compiler is emulated too.
    machine.boot(machine.first, """
        tar -xf origin.tar
        git clone file://$PWD/origin.git /root/clone
        cd /root/clone
        make install CFLAGS=-O0
        dkms install .
        systemctl enable dwunwind
        mv /root/clone /root/moved
        """, {"origin.tar": (tmp_path / "origin.tar").read_bytes()})

    output = machine.boot(machine.first, PROFILE + """
        version=$(dwunwind --version | cut -d ' ' -f 2)
        systemctl disable --now dwunwind
        dkms remove --all dwunwind/$version
        make -C /root/moved uninstall
        rm -r /usr/src/dwunwind-$version /root/moved
        """ + NOTHING_LEFT)
    assert_whole_stacks(output)
    assert left_behind(output) == []
