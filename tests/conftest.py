# SPDX-License-Identifier: GPL-2.0
"""The options and fixtures that all tests share."""

import pytest

import harness

DEFAULT_KERNELS = ["6.1", "6.12"]


def pytest_addoption(parser):
    parser.addoption("--kernel", action="append", metavar="NAME",
                     choices=list(harness.KERNELS),
                     help="a kernel for the guest tests; may be repeated "
                          f"(default: {' and '.join(DEFAULT_KERNELS)})")


def pytest_generate_tests(metafunc):
    if "kernel" not in metafunc.fixturenames:
        return
    names = metafunc.config.getoption("kernel") or DEFAULT_KERNELS
    if marker := metafunc.definition.get_closest_marker("kernels"):
        names = marker.args
    metafunc.parametrize("kernel", names, indirect=True, scope="module")


@pytest.fixture(scope="module")
def kernel(request):
    """Each kernel chosen with --kernel, or by the test's `kernels` marker."""
    return harness.find_kernel(request.param)


@pytest.fixture(scope="module")
def guest(kernel):
    """A guest with dwunwind loaded, which the tests of one file share."""
    with harness.boot(kernel) as booted:
        yield booted
