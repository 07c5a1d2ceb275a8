"""What a study found: its analysis, tables and report."""

from typing import Any, Literal

from django.http import FileResponse
from pydantic import Field

from annotation.causes.span_files import SPAN_WRITERS
from annotation.corpus.filters import Settings
from annotation.files.writing import WRITERS
from annotation.models import Study
from annotation.studies.tables import TableName
from annotation.views.downloads import download_study
from empathy_site.api.operations import DOCUMENT, FILE, get, put
from empathy_site.api.resources import Operations
from empathy_site.api.studies import StudySerializer
from evaluation.dashboard import work
from evaluation.judges.work import assessments
from evaluation.quality.work import quality
from evaluation.report import FORMATS
from evaluation.report.notes import Notes
from evaluation.report.sharing import share
from evaluation.report.views import send_report


class ResultsQuery(Settings):
    level: Literal["nominal", "ordinal", "interval"] = Field("ordinal", description="Alpha's, for ratings.")
    with_excluded: bool = Field(False, description="Count excluded raters too.")


class BreakdownQuery(Settings):
    by: str = Field(min_length=1, description="An item column, such as emotion.")


class ExportQuery(Settings):
    table: TableName = "judgments"
    format: Literal[*WRITERS, *SPAN_WRITERS] = "csv"  # type: ignore[valid-type]
    all: bool = Field(False, description="Add answers that do not count, marked as such.")
    platform_ids: bool = Field(False, description="Add crowd raters' platform ids. For owners.")
    criterion: str = Field("", description="For pairs. By default the primary one, or the first.")
    columns: list[str] = Field([], description="Add the items' own, such as emotion.")


class ReportQuery(Settings):
    format: Literal[*FORMATS] = Field("html", description="zip has all, with the charts and data.")  # type: ignore[valid-type]


class Sharing(Settings):
    shared: bool


class Results(Operations):
    serializer_class = StudySerializer

    @get(DOCUMENT)
    def results(self, study: Study, query: ResultsQuery) -> dict[str, Any]:
        """Agreement, means, win/loss/tie and tests: the document of `analyze --format json`."""
        return work.results(study, query.with_excluded, query.level)

    @get(DOCUMENT)
    def breakdown(self, study: Study, query: BreakdownQuery) -> dict[str, Any]:
        """The comparisons within each value of an item column."""
        return work.breakdown(study, query.by)

    @get(DOCUMENT)
    def quality(self, study: Study) -> dict[str, Any]:
        """Each rater's checks, speed and agreement with the others."""
        return quality(study)

    @get(DOCUMENT)
    def judges(self, study: Study) -> dict[str, Any]:
        """How each finished model judge compares with the raters."""
        return {"judges": assessments(study)}

    @get(FILE)
    def export(self, study: Study, query: ExportQuery) -> FileResponse:
        """A table, with every rater's answer. `webanno` and `label-studio` give a cause study's spans."""
        chosen = query.all, query.platform_ids, query.criterion, query.columns
        return download_study(self.request, study, query.table, *chosen)

    @get(FILE)
    def report(self, study: Study, query: ReportQuery) -> FileResponse:
        """The study written up."""
        return send_report(self.request, study, query.format)

    @put(StudySerializer)
    def datasheet(self, study: Study, body: Notes) -> Study:
        """Say for the report what only you know."""
        body.store(study)
        return study

    @put(StudySerializer)
    def sharing(self, study: Study, body: Sharing) -> Study:
        """Make a new `report_link`, which anyone can read, or revoke it."""
        share(study, body.shared, self.actor)
        return study
