# SPDX-License-Identifier: GPL-2.0
"""The options and fixtures that all tests share."""

import os
from contextlib import closing

import pytest

import harness
from harness.resume import Resume

DEFAULT_KERNEL = "6.12"

# With this set, the tool, perf and elfutils would reach out to the network.
os.environ.pop("DEBUGINFOD_URLS", None)


def pytest_addoption(parser):
    parser.addoption("--kernel", action="append", metavar="NAME",
                     choices=list(harness.KERNELS),
                     help="a kernel for the guest tests; may be repeated "
                          f"(default: {DEFAULT_KERNEL})")
    parser.addoption("--cross-section", action="store_true",
                     help="only the tests marked cross_section")
    parser.addoption("--no-repeats", action="store_true",
                     help="leave out what a longer test, or the same on "
                          "another kernel, covers")
    parser.addoption("--resume", action="store_true",
                     help="leave out the files that have passed, with this "
                          "option, on the same sources")


def pytest_configure(config):
    if config.getoption("resume"):
        config.pluginmanager.register(Resume(config))


def pytest_generate_tests(metafunc):
    if "kernel" not in metafunc.fixturenames:
        return
    names = metafunc.config.getoption("kernel") or [DEFAULT_KERNEL]
    if marker := metafunc.definition.get_closest_marker("kernels"):
        names = marker.args
    metafunc.parametrize("kernel", names, indirect=True, scope="module")


def in_cross_section(item):
    marker = item.get_closest_marker("cross_section")
    return marker and (not marker.args or any(
        value in marker.args for value in item.callspec.params.values()))


def kernel_name(item):
    callspec = getattr(item, "callspec", None)
    return callspec and callspec.params.get("kernel")


def is_covered_on_another_kernel(item):
    marker = item.get_closest_marker("enough_on")
    return (marker and kernel_name(item) not in marker.args
            and (item.get_closest_marker("slow") or not in_cross_section(item)))


def without_repeats(items):
    items = [item for item in items if not is_covered_on_another_kernel(item)]
    long = {(item.function, kernel_name(item))
            for item in items if item.get_closest_marker("slow")}
    return [item for item in items if not item.get_closest_marker("short")
            or (item.function, kernel_name(item)) not in long]


def pytest_collection_modifyitems(config, items):
    if config.getoption("cross_section"):
        items[:] = filter(in_cross_section, items)
    if config.getoption("no_repeats"):
        items[:] = without_repeats(items)


@pytest.fixture(scope="module")
def kernel(request):
    """Each kernel chosen with --kernel, or by the test's `kernels` marker."""
    return harness.find_kernel(request.param)


@pytest.fixture(autouse=True)
def needs(request):
    for marker in request.node.iter_markers("needs"):
        for option in marker.args:
            if option not in request.getfixturevalue("kernel").config:
                pytest.skip(f"this kernel has no CONFIG_{option}")


@pytest.fixture(scope="session")
def shared_guests():
    with closing(harness.SharedGuests()) as guests:
        yield guests


@pytest.fixture(scope="module")
def guest(kernel, shared_guests):
    """A guest with dwunwind newly inserted, for the tests of one file."""
    with shared_guests.borrow(kernel) as borrowed:
        yield borrowed


@pytest.fixture
def own_guest(kernel):
    """For a test that does what cannot be undone."""
    with harness.boot(kernel) as booted:
        yield booted
