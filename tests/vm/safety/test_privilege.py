# SPDX-License-Identifier: GPL-2.0
"""Who may change and learn what."""
import re

import pytest

from callchains import Profiler
from checks import PARAMETERS, as_user, assert_healthy, module

LOCKDOWN = "/sys/kernel/security/lockdown"
SETTINGS = {"perf_hook": "0", "backtrace": "1", "user_budget_kb": "1"}
OUTSIDERS = {
    "user": as_user(1000),
    "root-without-capability": "setpriv --bounding-set -sys_admin",
    "root-of-a-namespace": "unshare -Ur",
}


@pytest.fixture(scope="module")
def bystander(guest):
    path = module(guest, "bystander")
    guest.insmod(path)
    return path


def assert_cannot_change(guest, prefix, bystander):
    before = guest.run(f"cat {PARAMETERS}/*").stdout
    for name, value in SETTINGS.items():
        assert guest.run(f"{prefix} sh -c 'echo {value} > {PARAMETERS}/{name}'",
                         check=False).returncode
    assert guest.run(f"cat {PARAMETERS}/*").stdout == before
    assert guest.run(f"{prefix} dwunwind load {bystander}",
                     check=False).returncode


@pytest.mark.cross_section("user")
@pytest.mark.parametrize("who", OUTSIDERS)
def test_needs_cap_sys_admin(guest, bystander, who):
    guest.run(f"dwunwind load {bystander}; chmod 666 /dev/dwunwind")
    assert_cannot_change(guest, OUTSIDERS[who], bystander)
    read = guest.run(f"{OUTSIDERS[who]} cat /dev/dwunwind", check=False)
    assert read.returncode and not read.stdout


def test_status_has_no_kernel_address(profiler):
    assert_healthy(profiler)
    text = profiler.guest.run("cat /dev/dwunwind").stdout
    assert "table user" in text
    assert not re.search(r"ffff[0-9a-f]{12}|1844674\d{13}", text)


def test_perf_event_paranoid_still_holds(profiler):
    profiler.install("stacks")
    profiler.run("mkdir -p -m 777 own")
    with profiler.guest.setting("/proc/sys/kernel/perf_event_paranoid", "2"):
        refused = profiler.run(
            f"! {as_user(1000)} ./record -a -e clock -o own/out true 2>&1")
    assert "Permission denied" in refused


def test_rule_cannot_read_outside_the_stack(guest):
    log = guest.insmod(module(guest, "liar")).log
    # The first lie is believed, which shows that the rule is in force.
    log = log.replace("from init_module", "from liar_init")  # its alias
    assert re.findall(r"liar: called from (\w+)", log) == [
        "schedule", "liar_init", "liar_init"]


@pytest.mark.needs("SECURITY_LOCKDOWN_LSM")
def test_lockdown(own_guest, profiler):
    guest = own_guest
    bystander = module(guest, "bystander")
    guest.insmod(bystander)
    guest.run(f"dwunwind load {bystander}; echo integrity > {LOCKDOWN}")
    assert_cannot_change(guest, "", bystander)
    assert "lockdown" in guest.run(f"dwunwind load {bystander}",
                                   check=False).stderr.lower()
    assert_healthy(Profiler(guest, profiler.programs))
