# SPDX-License-Identifier: GPL-2.0
"""pytest --resume: leave out the test files that passed on the same sources.

A file counts as a whole, as a guest's log is checked after its last test.
"""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from .cache import CACHE, NOT_SOURCE, ROOT, SOURCE, digest, snapshot

# No test file reads another, and one that reads a page of the manual names it.
_NOT_SHARED = NOT_SOURCE + r"|(^|/)test_[^/]*\.py$|\.(md|rst)$"
_PAGE = r"[\w/-]+\.(?:md|rst)\b"
_TOPS = [ROOT] if SOURCE == ROOT else [ROOT, SOURCE]


def _shared_sources() -> str:
    return digest(*(snapshot(top, ".", but=_NOT_SHARED) for top in _TOPS))


def _own_sources(test: Path) -> str:
    text = test.read_text()
    return digest(text, *(snapshot(top, *re.findall(_PAGE, text))
                          for top in _TOPS))


def _file(node_id: str) -> str:
    return node_id.partition("::")[0]


class Resume:
    def __init__(self, config: pytest.Config) -> None:
        self._sources = _shared_sources()
        self._root = config.rootpath
        self._records: dict[str, Path] = {}
        self._to_run: Counter[str] = Counter()
        self._outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        self._earlier: Counter[str] = Counter()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        items = session.items
        chosen = defaultdict(list)
        for item in items:
            chosen[_file(item.nodeid)].append(item.nodeid)
        for file, tests in chosen.items():
            record = CACHE / "passed" / digest(
                self._sources, _own_sources(self._root / file), *sorted(tests))
            if record.exists():
                self._earlier.update(json.loads(record.read_text()))
            else:
                self._records[file] = record
                self._to_run[file] = len(tests)
        items[:] = [item for item in items if self._to_run[_file(item.nodeid)]]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        file = _file(report.nodeid)
        outcomes = self._outcomes[file]
        if report.when == "call" or not report.passed:
            outcomes[report.outcome] += 1
        if report.when != "teardown":
            return
        self._to_run[file] -= 1
        if (not self._to_run[file] and not outcomes["failed"] and
                _shared_sources() == self._sources):
            self._records[file].parent.mkdir(parents=True, exist_ok=True)
            self._records[file].write_text(json.dumps(outcomes))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._earlier:
            return
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
        print(f"\nbefore, on the same sources: {self._earlier['passed']} "
              f"passed, {self._earlier['skipped']} skipped")
