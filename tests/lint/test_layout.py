# SPDX-License-Identifier: GPL-2.0
"""The module's files depend on each other in one direction only."""

import graphlib
import re
from pathlib import Path

import pytest

KERNEL = Path(__file__).resolve().parents[2] / "kernel"
ARCHES = ["x86", "arm64", "riscv", "sh"]

# A file may include from its own layer and from those before it. The longest
# prefix that matches names its layer.
LAYERS = [
    ("include/", "version.h"),
    ("core/", "core/isa/abi.h"),
    ("core/isa/",),
    ("core/table/",),
    ("core/source/",),
    ("core/interp/",),
    ("core/code/",),
    ("core/walk/",),
    ("compat/",),
    ("common/",),
    ("percpu/",),
    ("arch/",),
    ("kstack/",),
    ("ustack/",),
    ("front/",),
]

# The first line of a function's definition, up to its opening brace.
DEFINITION = re.compile(r"^(?:\w[^(;\n]*[ *])?(\w*dwu\w+)\([^;{]*\)\n\{", re.M)


def sources(arch):
    """The text, less comments, of each file in a build for `arch`."""
    others = set(ARCHES) - {arch}
    return {
        str(path.relative_to(KERNEL)):
        re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
        for path in KERNEL.rglob("*.[chS]")
        if not others & set(path.relative_to(KERNEL).parts)
        and not (path.parent.match("arch/common") and arch in ("x86", "sh"))}


def layer(name):
    return max((len(prefix), number) for number, prefixes in enumerate(LAYERS)
               for prefix in prefixes if name.startswith(prefix))[1]


def includes(name, files, arch):
    for wanted in re.findall(r'^#\s*include "(.*)"', files[name], re.M):
        places = [wanted, f"{Path(name).parent}/{wanted}",
                  f"arch/{arch}/{wanted}"]
        # Anything from outside kernel/ counts as above all of it.
        unknown = (places[-1] if wanted.startswith("arch_")
                   else f"front/../{wanted}")
        yield next((place for place in places if place in files), unknown)


def upward_includes(files, arch):
    return [(name, target) for name in files
            for target in includes(name, files, arch)
            if layer(target) > layer(name)]


def find_cycle(files, arch):
    """A source file and its header count as one. Calls count as includes do."""
    def unit(name):
        return name.rpartition(".")[0]

    homes = {}
    for name, text in files.items():
        for function in DEFINITION.findall(text):
            homes.setdefault(function, set()).add(unit(name))

    needs = {unit(name): set() for name in files}
    for name, text in files.items():
        bodies = "".join(re.findall(r"\{$.*?^\}", text, re.M | re.S))
        used = {unit(target) for target in includes(name, files, arch)}
        for word in set(re.findall(r"\w+", bodies)) & homes.keys():
            if unit(name) not in homes[word]:
                used |= homes[word]
        needs[unit(name)] |= used - {unit(name)}
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


@pytest.mark.parametrize("arch", ARCHES)
def test_no_include_points_up(arch):
    assert upward_includes(sources(arch), arch) == []


@pytest.mark.parametrize("arch", ARCHES)
def test_no_cycle_between_files(arch):
    assert find_cycle(sources(arch), arch) is None


@pytest.mark.parametrize("target", ["front/status.h", "../tools/host.h"])
def test_a_planted_upward_include_is_found(target):
    files = {"core/rule.h": f'#include "{target}"\n', "front/status.h": ""}
    assert list(dict(upward_includes(files, "x86"))) == ["core/rule.h"]


@pytest.mark.parametrize("a, b", [
    ('#include "ustack/b.h"\n', '#include "ustack/a.h"\n'),
    ("void dwu_a(void)\n{\n\tdwu_b();\n}\n",
     "static int\ndwu_b(int x,\n      int y)\n{\n\tdwu_a();\n}\n"),
], ids=["includes", "calls"])
def test_a_planted_cycle_is_found(a, b):
    files = {"ustack/a.c": a, "ustack/a.h": "",
             "ustack/b.c": b, "ustack/b.h": ""}
    assert set(find_cycle(files, "x86")) == {"ustack/a", "ustack/b"}
