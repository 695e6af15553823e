# SPDX-License-Identifier: GPL-2.0
"""Enough of the kernel-doc directive to build with no kernel source at hand."""
import re
from pathlib import Path
from typing import Any, Iterator

from docutils import nodes
from docutils.statemachine import StringList
from sphinx.util.docutils import SphinxDirective

COMMENT = re.compile(r"^/\*\*\n(.*?)\n \*/\n(.*?)[;{]", re.M | re.S)


def markup(text: str) -> str:
    text = re.sub(r"@(\w+)", r"**\1**", text)
    text = re.sub(r"%(\w+)|\b(\w+\(\))", r"``\1\2``", text)
    return re.sub(r"^Return:", "**Return:**", text)


def entry(comment: str, declaration: str) -> Iterator[str]:
    text = re.sub(r"^ \* ?", "", comment, flags=re.M).replace("\n\t", " ")
    head, _, body = text.partition("\n\n")
    title, *members = head.splitlines()
    name, _, summary = title.partition(" - ")

    if name.endswith("()"):
        yield f".. c:function:: {' '.join(declaration.split())}"
    else:
        yield ".. c:{}:: {}".format(*name.split())
    yield from ("", f"   {markup(summary)}", "")
    for member in members:
        word, _, meaning = member.partition(": ")
        yield from (f"   ``{word[1:]}``", f"      {markup(meaning)}", "")
    yield from (f"   {markup(line)}" for line in body.splitlines())
    yield ""


class KernelDoc(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[Any]:
        path = Path(self.env.srcdir).parent / self.arguments[0]
        self.env.note_dependency(str(path))
        lines = [line for match in COMMENT.finditer(path.read_text())
                 for line in entry(*match.groups())]
        section = nodes.section()
        self.state.nested_parse(StringList(lines, str(path)), 0, section)
        return list(section.children)


def setup(app: Any) -> dict[str, bool]:
    app.add_directive("kernel-doc", KernelDoc)
    return {"parallel_read_safe": True}
