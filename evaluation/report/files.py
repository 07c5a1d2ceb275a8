"""A report as one file, or as the bundle of all."""

import io
import shlex
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import orjson
import tomli_w
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from annotation.corpus.exporting import export_dataset
from annotation.files.writing import write_csv
from annotation.models import Study
from annotation.snapshot import snapshot
from evaluation.report.data import rerun_name
from evaluation.report.document import Report, build_report
from evaluation.report.latex import escaped, report_latex, table_latex
from evaluation.report.markdown import report_markdown
from evaluation.stats.bradley_terry import RESAMPLES as RANKING_RESAMPLES
from evaluation.stats.resampling import RESAMPLES


def report_body(report: Report) -> str:
    charts = [(one, one.chart.inline()) for one in report.charts]
    return render_to_string("evaluation/report/body.html", {"report": report, "charts": charts})


def report_html(report: Report) -> str:
    style = Path(str(finders.find("site.css"))).read_text(encoding="utf-8")
    page = {"title": report.title, "style": style, "body": report_body(report)}
    return render_to_string("evaluation/report/document.html", page)


def _readme(study: Study, report: Report) -> str:
    judges = "".join(f" --judge data/{name}" for name in report.data if name.startswith("judge-"))
    dataset = shlex.quote(f"--dataset={rerun_name(study)}")
    rerun = f"""\
This runs the study again, on the same items and in the same orders. Put your own raters, consent form and
completion codes into data/study.toml first.

    empathy-site import_data data/responses.csv {dataset} --kind {study.dataset.kind}
    empathy-site create_study data/study.toml --launch

Seeds: {study.spec.seed} for the sample, the assignment and the display orders."""
    return f"""\
report.html holds the whole report. report.md and report.tex use charts/. Each file in tables/ goes into a
paper with \\input, and needs the packages booktabs and graphicx.

With Empathy Site installed, this prints the numbers of data/results.json:

    empathy-site analyze data/judgments.csv{judges} --format json

{"Seed:" if study.imported else rerun} 0 for the intervals'
resamples: {RESAMPLES:,} for agreement, and {RANKING_RESAMPLES:,} for rankings.

Raters have pseudonyms. data/responses.csv holds the items' own text: check its licence before you pass it on.
"""


def bundle_files(study: Study) -> list[tuple[str, bytes]]:
    """From one snapshot, so that the data give the report's numbers even if raters are at work."""
    with snapshot():
        return list(_bundle(study))


def _bundle(study: Study) -> Iterator[tuple[str, bytes]]:
    report = build_report(study)
    texts = {
        "README.txt": _readme(study, report),
        "report.html": report_html(report),
        "report.md": report_markdown(report, charts=True),
        "report.tex": report_latex(report, charts=True),
        "methods.tex": escaped(report.methods) + "\n",
        **{f"tables/{table.key}.tex": table_latex(table) for table in report.tables},
    }
    if not study.imported:
        texts["data/study.toml"] = tomli_w.dumps(report.pseudonyms.spec(), multiline_strings=True)
    yield from ((name, text.encode()) for name, text in texts.items())
    yield "data/results.json", orjson.dumps(report.analysis, option=orjson.OPT_INDENT_2)
    for name, export in (
        report.data | {"responses.csv": partial(export_dataset, study.dataset, study)}
    ).items():
        write_csv(export(), buffer := io.BytesIO())
        yield f"data/{name}", buffer.getvalue()
    for one in report.charts:
        yield from ((f"charts/{one.place}.{kind}", content) for kind, content in one.chart.files(one.legend))


def report_file(study: Study, kind: str) -> bytes:
    if kind != "zip":
        write = {"html": report_html, "md": report_markdown, "tex": report_latex}[kind]
        return write(build_report(study)).encode()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in bundle_files(study):
            archive.writestr(name, content)
    return buffer.getvalue()
