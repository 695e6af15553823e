# SPDX-License-Identifier: GPL-2.0
"""Sphinx settings for `make htmldocs`."""
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent / "sphinx"))

project = "dwunwind"
extensions = ["kerneldoc"]
primary_domain = "c"
highlight_language = "none"
html_show_copyright = False
