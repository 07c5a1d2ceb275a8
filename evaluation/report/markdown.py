"""GitHub's Markdown, in which every name stays text."""

import re
from collections.abc import Iterator

from tabulate import tabulate

from evaluation.report.document import Report
from evaluation.tables import Bold, Grid

SPECIAL = re.compile(r"[\\`*_<|~&$#]|\](?=[(\[:])|\A[-+>=]|(?<=\A\d)[.)](?= )|(?<=\A\d\d)[.)](?= )")


def escaped(text: str) -> str:
    plain = SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))
    return f"**{plain}**" if isinstance(text, Bold) else plain


def _table(table: Grid) -> Iterator[str]:
    aligned = ["left"] * table.labels + ["right"] * (len(table.headers) - table.labels)
    # A minus sign starts no list inside a cell.
    rows = [[escaped(cell).replace("\\-", "-", cell.startswith("-")) for cell in row] for row in table.rows]
    yield f"### {escaped(table.title)}"
    yield tabulate(rows, list(map(escaped, table.headers)), "pipe", disable_numparse=True, colalign=aligned)
    yield escaped(table.note)


def _parts(report: Report, charts: bool) -> Iterator[str]:
    yield f"# {escaped(report.title)}"
    yield from (f"> {escaped(warning)}" for warning in report.warnings)
    yield "\n".join(f"- {escaped(sentence)}" for sentence in report.conclusions)
    yield from ("## Methods", escaped(report.methods), "## Results")
    yield from (part for table in report.tables for part in _table(table))
    for one in report.charts if charts else ():
        yield from (f"### {escaped(one.title)}", f"![Chart](charts/{one.place}.svg)")
    yield "## Human-evaluation datasheet"
    for question, answer in report.datasheet:
        yield from (f"### {question}", *map(escaped, answer))


def report_markdown(report: Report, charts: bool = False) -> str:
    return "\n\n".join(filter(None, _parts(report, charts))) + "\n"
