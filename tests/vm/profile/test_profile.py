# SPDX-License-Identifier: GPL-2.0
"""dwunwind profile: its stacks, names and weights, and how it ends."""
import re

import pytest

from callchains import UNTIL_UNTRACKED
from harness.cache import run
from profiling import LIMIT, Profile, busy, profile

MAIN = r"_start;__libc_start_main;libc\.so\.6\+0x\w+;main;"
WORK = r"split;(three_parts|one_part);spin"
SPIN = r";spin\b"  # not the kernel's spin_lock()
NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"


@pytest.fixture
def adjustable_depth(guest):
    """On a busy host the module's last check can outlast the tool's wait."""
    if "UNIX" not in guest.kernel.config:
        pytest.skip("max-stack-guard needs CONFIG_UNIX")
    guest.run(UNTIL_UNTRACKED)


def dwarf_frames(guest):
    return guest.status()["frames"]["user"]["dwarf"]


@pytest.mark.cross_section
def test_a_command(guest):
    before = dwarf_frames(guest)
    found = profile(guest, "./busy split 1000")
    found.assert_all(f"^busy;{MAIN}{WORK}", of=SPIN)
    assert found.share(";three_parts;", of=SPIN) == pytest.approx(.75, .15)
    assert dwarf_frames(guest) - before > 5 * found.count(SPIN)
    assert re.search(r"Function\n +\d+\.\d% +\d+\.\d%  count in busy\n",
                     found.report)
    assert f"\n{found.count()} samples, 0 lost.\n" in found.report
    assert float(re.search(r"([\d.]+)% of the user", found.report)[1]) > 90


@pytest.mark.cross_section
def test_kernel_frames_follow_the_user_ones(guest):
    before = dwarf_frames(guest)
    found = profile(guest, "./busy reads 300")
    reading = r";reads;.*;vfs_read\b"
    found.assert_all(rf"^busy;{MAIN}reads;(goes_on;)?[^;]+;entry_SYSCALL_64\w*;"
                     r"do_syscall_64\b.*;vfs_read\b", of=reading)
    assert dwarf_frames(guest) - before > 3 * found.count(reading)


def test_counts_agree_with_perf(guest):
    """Both watch one run. perf's depth is the default, so it gets no marks."""
    ours = profile(guest, "-F 499 perf record -qgo data -F 499 -e cpu-clock "
                          "./busy split 2000")
    assert not re.search(r"\bdf00\w{12}\b", guest.run(
        "perf script -i data --no-inline | tee script").stdout)
    perfs = Profile(guest.run("dwunwind symbolize --folded script").stdout)
    for stack in "^busy;", ";three_parts;", ";one_part;":
        assert ours.count(stack) == pytest.approx(
            perfs.count(stack), abs=4 * perfs.count(stack) ** .5)


def test_a_stripped_program_keeps_its_functions_apart(guest):
    start = {name: f"stripped\\+{int(address, 16):#x}" for address, name
             in re.findall(r"(\w+) [tT] (\w+)", run("nm", busy()))}
    found = profile(guest, "./stripped split 500")
    assert found.share(";{split};{three_parts};{spin}".format(**start),
                       of=start["spin"]) == pytest.approx(.75, .2)
    assert re.search(r"lack names:\n *\d+\.\d%  stripped, in /tmp/stripped: "
                     "install its debug symbols", found.report)


@pytest.mark.cross_section
def test_a_cut_stack_has_a_root_that_says_so(guest):
    found = profile(guest, "./busy cut 300")
    found.assert_all(rf"^busy;\[cut: \w+\];(.*;)?misleads;{WORK}", of=SPIN)


def test_deep_stacks_need_no_setting(guest, adjustable_depth):
    found = profile(guest, "-F 199 sh -c './busy 600 500; ./busy 2000 500'")
    assert found.count(f"^busy;{MAIN}(descend;){{601}}{WORK}") > 30
    assert found.count(r"^busy;\[cut: depth_limit\];(descend;){900}") > 30
    assert "over the limit of 1017 frames" in found.report
    assert guest.run(f"cat {LIMIT}").stdout == "127\n"


def test_an_interrupted_frame_is_not_taken_for_a_return_address(guest):
    found = profile(guest, "./busy signal 300")
    found.assert_all(f";main;traps;[^;]*;handler;{WORK}", of=SPIN)


def test_a_signal_at_a_return_address_changes_no_other_stack(guest):
    before = dwarf_frames(guest)
    found = profile(guest, "./busy returns 600")
    assert dwarf_frames(guest) - before > 5 * found.count(SPIN)
    found.assert_all(f";main;calls_last;first_half;{WORK}",
                     of=f"first_half;.*{SPIN}")
    found.assert_all(f";main;follows;[^;]*;handler;{WORK}",
                     of=f";handler;.*{SPIN}")


def test_a_thread_that_outlives_the_main_one(guest):
    found = profile(guest, "-p $!", before="./busy orphan 3000 & sleep 1;")
    found.assert_all(f"^busy;(libc[^;]*;)+{WORK}", of=SPIN)


# Its /tmp/twin is an empty file with the inode number of its program.
CONTAINER = """cat >container <<'END'
mount -t tmpfs none /mnt; cd /mnt; mkdir lower upper work root
cp /tmp/busy lower/app; cp --parents $(ldd /tmp/busy | grep -o '/[^ ]*') lower
mkdir lower/tmp
if modprobe overlay; then
    mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none root
else
    mount --bind lower root
fi
mount -t tmpfs none root/tmp
until [ "$last" = $(stat -c %i lower/app) ]; do
    rm -f root/tmp/twin; : >root/tmp/twin; last=$(stat -c %i root/tmp/twin)
done
exec chroot root /app generate 600 $1
END
"""
GENERATED = rf"^app;{MAIN}generate;Made::AtRunTime\(\);{WORK}"


def test_names_outlive_files_processes_and_containers(guest):
    found = profile(guest, "-a sh -c 'unshare -mpf sh container;"
                    " for i in 1 2 3; do cp busy gone; ./gone split 200;"
                    " rm gone; done; sleep .5'", before=CONTAINER)
    assert found.share(GENERATED, of="^app;.*;split;.*_part") > .95
    assert found.share(f"^gone;{MAIN}{WORK}", of="^gone;") > .5
    assert found.count(r"^(app|gone);.*\[(app|gone)\]") == 0
    assert "of idle CPUs left out" in found.report
    assert found.count("^swapper;") == found.count("^swapper;.*;asm_")


@pytest.mark.needs("OVERLAY_FS")
def test_a_file_with_the_inode_number_of_the_program(guest):
    before = dwarf_frames(guest)
    found = profile(guest, "unshare -mpf sh container /tmp/twin",
                    before=CONTAINER)
    assert found.share(GENERATED, of="^app;.*;split;.*_part") > .95
    assert dwarf_frames(guest) - before > 3 * found.count("^app;.*;split;")


def test_a_file_that_is_written_over_gives_no_wrong_names(guest):
    found = profile(guest, "sh -c 'cp stripped twice; ./twice split 300;"
                           " sleep .1; cp busy twice; ./twice 3 300'")
    assert found.count(";main;split") == 0
    assert found.count(f";descend;{WORK}") > 50
    assert "written over" in found.report


@pytest.mark.cross_section
@pytest.mark.parametrize("scope", ["", "-a"])
def test_off_cpu(guest, scope):
    found = profile(guest, f"--off-cpu {scope} ./busy naps 800")
    long, short, last = (found.count(f"^busy;.*;{name}_nap;.*;schedule")
                         for name in ("long", "short", "last"))
    # The kernel's own clock decides, so a loaded host can only add to these.
    assert long > 500_000 and short > 150_000 and last > .9 * (long + short)
    assert "waits, 0 lost" in found.report


def test_a_wait_that_has_not_ended_counts(guest):
    found = profile(guest, "--off-cpu -d 2 sleep 60")
    assert found.count("nanosleep;.*;schedule") > 500_000


@pytest.mark.parametrize("signal", ["INT", "TERM", "KILL"])
def test_the_setting_goes_back_after_a_signal(guest, adjustable_depth, signal):
    output = guest.run(f"""rm -f profile.svg; mkfifo said
        dwunwind profile >report 2>said & read line <said; rm said
        cat {LIMIT}; kill -{signal} $!; wait $!; echo $?
        while pgrep -xr RSD max-stack-guard >/dev/null; do sleep .1; done
        cat {LIMIT}; ls -A | grep -e svg -e dwunwind; true""").stdout
    assert output.split() == (["1024", "137", "127"] if signal == "KILL" else
                              ["1024", "0", "127", "profile.svg"])


def test_beside_another_profiler(guest, adjustable_depth):
    found = profile(guest, "./busy 200 300",
                    before="perf record -qgo data -F 1 --")
    found.assert_all(r"^busy;\[cut: depth_limit\];.*;spin", of=SPIN)
    assert "while another profiler runs" in found.report


def test_without_root(guest):
    with guest.setting("/proc/sys/kernel/perf_event_paranoid", "2"):
        found = profile(guest, "./busy split 300", before=NOBODY)
        refused = guest.run(f"{NOBODY} dwunwind profile -o /tmp/no.svg",
                            check=False)
    found.assert_all(f"^busy;{MAIN}{WORK}", of=SPIN)
    assert "Time in the kernel is left out" in found.report
    assert refused.returncode == 2 and "with sudo" in refused.stderr


@pytest.mark.parametrize("arguments, status, says", [
    ("-o out.txt true", 2, ".svg, .folded or .pb.gz"),
    ("-o /no/out.svg true", 2, "cannot write /no/out.svg"),
    ("-p 999999", 2, "No such process"),
    ("-d 0", 2, "not a number of seconds"),
    ("./no-such", 2, "cannot run ./no-such"),
    ("sh -c 'exit 7'", 7, "sampling sh -c exit 7")])
def test_statuses(guest, arguments, status, says):
    done = guest.run(f"dwunwind profile {arguments}", check=False)
    assert done.returncode == status and says in done.stderr


def test_without_the_module(guest):
    guest.rmmod("dwunwind")
    try:
        refused = guest.run("dwunwind profile true", check=False)
        found = profile(guest, "--frame-pointers ./busy split 300")
    finally:
        guest.load()
    assert refused.returncode == 2 and "modprobe dwunwind" in refused.stderr
    assert found.share(";main;split;", of=SPIN) == 0
    assert "whole" not in found.report
