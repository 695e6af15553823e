# SPDX-License-Identifier: GPL-2.0
"""The three formats of profile and symbolize, as their readers see them."""

import re
import resource
import subprocess
from xml.etree import ElementTree

import pytest

from browser import Browser
from harness.programs import tool
from symbolizing import HEADER, build, marked, output_of, script, symbolize

ODD = ["</script><b>", "a;b", "]]><img src=x onerror=alert(1)>&amp;\"'",
       "caf\u00e9 \U0001f525"]
SVG = "{http://www.w3.org/2000/svg}"


def stack(count, *frames):
    """Frames are outermost first, and may end in their object."""
    return count * (HEADER + "".join(
        f"\t{0x10:16x} {name}+0x1 ({place or '/no/such'})\n"
        for name, _, place in (frame.partition("|") for frame in frames[::-1])
    ) + "\n")


def write(tmp_path, name, text):
    assert symbolize("-o", tmp_path / name, text=text)[0] == ""
    return tmp_path / name


def odd_names():
    return "".join(stack(1, name) for name in ODD) + stack(1, "no\x1b\uffff")


def pprof(*args):
    return output_of("go", "tool", "pprof", *args)


def test_odd_names_stay_text(tmp_path):
    names = {*ODD, "no\\x1b\\xef\\xbf\\xbf"}
    assert set(write(tmp_path, "a.folded", odd_names()).read_text()
               .splitlines()) == {f"prog;{name.replace(';', ':')} 1"
                                  for name in names}
    traces = pprof("-traces", write(tmp_path, "a.pb.gz", odd_names()))
    assert set(re.findall(r"^ +1   (.*)", traces, re.MULTILINE)) == names
    picture = ElementTree.parse(write(tmp_path, "a.svg", odd_names()))
    assert {title.text for title in picture.iter(f"{SVG}title")} > {
        f"{name} (1 samples, 20.00%)" for name in names}


def test_pprof_has_lines_and_inlined_frames(tmp_path):
    file = write(tmp_path, "cpu.pb.gz", 3 * script(build(), "inlined"))
    found = re.findall(r"(\w+) \S*stacks\.c:(\d+)( \(inline\))?",
                       pprof("-traces", "-lines", file))
    assert found == [
        (name, str(marked("stacks.c", name)),
         " (inline)" * (name in ("inner", "middle")))
        for name in ("report", "inner", "middle", "ends_inlined", "main")]
    assert re.search(r"(?m)^ +3 +100% .* report$", pprof("-top", file))


@pytest.mark.parametrize("name", ["a.svg", "a.folded", "a.pb.gz"])
def test_a_failed_write_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    done = subprocess.run(
        [tool(), "symbolize", "-o", tmp_path / name], input=odd_names(),
        text=True, capture_output=True, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (20, 20)))
    assert done.returncode == 2 and "File too large" in done.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        (name, "old")]


@pytest.mark.parametrize("name", ["a.svg", "a.folded", "a.pb.gz"])
def test_a_very_deep_stack(tmp_path, name):
    assert write(tmp_path, name, stack(1, *200_000 * ["f"])).stat().st_size


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def page(browser, tmp_path):
    file = write(tmp_path, "flame.svg", (
        stack(6000, "main", "parse", "scan") +
        stack(2000, "main", "parse", "parse", "vfs_read|[kernel.kallsyms]") +
        stack(1000, "main", "run", "JS:scan|/tmp/perf-77.map") +
        stack(1, "main", "run", "rare") + 199 * odd_names() +
        3 * stack(1, "main") + script(build(), "inlined")))
    browser.open(file)
    yield browser
    happened = [(event["method"], event["params"]) for event in browser.events]
    assert [what["request"]["url"] for kind, what in happened
            if kind == "Network.requestWillBeSent"] == [file.as_uri()]
    assert [what for kind, what in happened if kind in (
        "Runtime.exceptionThrown", "Page.javascriptDialogOpening")] == []


def boxes(page):
    """The first box of each name on the screen."""
    return {box["tip"].rpartition(" (")[0]: box for box in page.evaluate("""
        [...document.querySelectorAll("#boxes g")].map(g => ({
            tip: g.querySelector("title").textContent,
            fill: g.querySelector("rect").getAttribute("fill"),
            ...g.querySelector("rect").getBoundingClientRect().toJSON()}))
        """)[::-1]}


def point(page, name, click=False):
    box = boxes(page)[name]
    page.point(box["x"] + box["width"] / 2, box["y"] + 5, click)


def text_of(page, name):
    return page.evaluate(f"document.getElementById('{name}').textContent")


def test_zoom(page):
    before = boxes(page)
    whole = before["all"]["width"]
    assert before["run"]["width"] == pytest.approx(whole / 10, .01)
    assert "rare" not in before

    point(page, "run", click=True)
    zoomed = boxes(page)
    assert set(zoomed) == {"all", "prog", "main", "run", "JS:scan", "rare"}
    assert zoomed["run"]["width"] == whole
    point(page, "all", click=True)
    assert boxes(page) == before
    point(page, "scan", click=True)
    page.press("Escape")
    assert boxes(page) == before


@pytest.mark.parametrize("keys, names, amount", [
    ("scan", {"scan", "JS:scan"}, "7,000 samples, 70.00%"),
    ("^(parse|vfs)", {"parse", "vfs_read"}, "8,000 samples, 80.00%"),
    ("rare", set(), "1 samples, 0.01%"),
    ("alert(1", {ODD[2]}, "199 samples, 1.99%")])
def test_search(page, keys, names, amount):
    before = boxes(page)
    page.press("/", *keys)
    assert {name for name, box in boxes(page).items()
            if box != before[name]} == names
    assert text_of(page, "matched") == f"Matched: {amount}"
    page.press("Escape")
    assert boxes(page) == before


def test_tooltips_tell_the_kinds_apart(page):
    for name, rest in {"scan": "native, 6,000 samples, 60.00%",
                       "vfs_read": "kernel, 2,000 samples, 20.00%",
                       "JS:scan": "generated, 1,000 samples, 10.00%",
                       ODD[0]: "native, 199 samples, 1.99%"}.items():
        point(page, name)
        assert text_of(page, "details") == f"{name} ({rest})"
    assert page.evaluate("document.querySelectorAll('b, img').length") == 0
    assert "inlined middle\n" in text_of(page, "tree")
