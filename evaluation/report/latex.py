"""LaTeX that pdflatex compiles whatever the names in it."""

import re
from collections.abc import Iterator, Sequence

from pylatexenc.latexencode import unicode_to_latex

from evaluation.report.document import Report
from evaluation.tables import Bold, Grid

PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2.5cm]{geometry}
\usepackage{amssymb,booktabs,graphicx}
\emergencystretch=3em"""
# Latin and Greek letters and usual punctuation. Other scripts need fonts that a paper's template may lack.
UNPRINTABLE = re.compile(r"[^ -~¡-£§©«®°±·»¿-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žα-ωΓΔΘΛΞΠΣΦΨΩ–—‘’“”„†•…€−≤≥]")
PICTURE = r"width=0.7\linewidth,height=0.8\textheight,keepaspectratio"
FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def escaped(text: str) -> str:
    plain = UNPRINTABLE.sub(lambda other: f"[U+{ord(other[0]):04X}]", " ".join(text.split()))
    # Two hyphens or commas would join into another sign.
    return re.sub(
        r"(?<=[-,])(?=[-,])", "{}", unicode_to_latex(plain, replacement_latex_protection="braces-all")
    )


def _row(cells: Sequence[str]) -> str:
    written = " & ".join(
        rf"\textbf{{{escaped(cell)}}}" if isinstance(cell, Bold) else escaped(cell) for cell in cells
    )
    return "{}" * written.startswith(("[", "*")) + written + r" \\"  # either would be the last line's option


def table_latex(table: Grid) -> str:
    columns = "l" * table.labels + "r" * (len(table.headers) - table.labels)
    lines = [
        *(r"\begin{table}[htbp]", r"\centering", FIT, rf"\begin{{tabular}}{{{columns}}}", r"\toprule"),
        *(_row(table.headers), r"\midrule", *map(_row, table.rows), r"\bottomrule"),
        *(r"\end{tabular}}", rf"\caption{{{escaped(f'{table.title}. {table.note}')}}}"),
        *(rf"\label{{tab:{table.key}}}", r"\end{table}"),
    ]
    return "\n".join(lines) + "\n"


def _parts(report: Report, charts: bool) -> Iterator[str]:
    yield from (PREAMBLE, r"\begin{document}", rf"\section*{{{escaped(report.title)}}}")
    yield from (rf"\noindent\textbf{{{escaped(warning)}}}" for warning in report.warnings)
    yield from (rf"\noindent {escaped(sentence)}" for sentence in report.conclusions)
    yield from (r"\subsection*{Methods}", escaped(report.methods))
    yield from map(table_latex, report.tables)
    for one in report.charts if charts else ():
        picture = rf"\includegraphics[{PICTURE}]{{charts/{one.place}.pdf}}"
        yield "\n".join(
            [
                r"\begin{figure}[htbp]",
                r"\centering",
                picture,
                rf"\caption{{{escaped(one.title)}}}",
                r"\end{figure}",
            ]
        )
    yield from (r"\clearpage", r"\subsection*{Human-evaluation datasheet}")
    for question, answer in report.datasheet:
        yield rf"\paragraph{{{escaped(question)}}} " + "\n\n".join(map(escaped, answer))
    yield r"\end{document}"


def report_latex(report: Report, charts: bool = False) -> str:
    return "\n\n".join(_parts(report, charts)) + "\n"
