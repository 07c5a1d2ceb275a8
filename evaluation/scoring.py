"""Scores systems with automatic metrics, on the items that all of them answered."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field, field_validator

from annotation.corpus.filters import ALL_SPLITS, ItemFilter, Selection, Settings
from annotation.corpus.parsing import ParsedFile
from annotation.corpus.selecting import answered_by, matching, select_items, splits, system_ids
from annotation.errors import InputError, listed, quoted
from annotation.models import Dataset, Response
from annotation.names import REFERENCE
from evaluation.metrics import METRICS
from evaluation.metrics.base import Metric
from evaluation.metrics.tokens import Tokenizer
from generation.jobs import Attempt
from generation.models import Job

Json = dict[str, Any]
Report = Callable[[int, int], None]


class ScoringSpec(Settings):
    metrics: list[str] = Field(list(METRICS), min_length=1)
    systems: list[str] = []  # all when empty
    tokenize: Tokenizer = "normalized"
    selection: Selection = Selection()

    @field_validator("metrics")
    @classmethod
    def _known(cls, names: list[str]) -> list[str]:
        if unknown := [name for name in names if name not in METRICS]:
            raise ValueError(f"{listed(unknown)} is not one of {listed(METRICS)}")
        return list(dict.fromkeys(names))

    def build_metrics(self) -> list[Metric]:
        """Each metric takes those of these settings that it has a field for."""
        classes = (METRICS[name] for name in self.metrics)
        return [metric(**self.model_dump(include=set(metric.model_fields))) for metric in classes]

    @property
    def needed(self) -> list[str]:
        """The systems that an item must have a response from."""
        with_references = any(METRICS[name].needs_references for name in self.metrics)
        return self.systems + [REFERENCE] * with_references


@dataclass
class Texts:
    references: list[str] = field(default_factory=list)
    responses: dict[str, str] = field(default_factory=dict)


def _with_defaults(
    spec: ScoringSpec, systems: Sequence[str], known_splits: Sequence[str], name: str
) -> ScoringSpec:
    chosen = spec.systems or [system for system in systems if system != REFERENCE]
    if not chosen or REFERENCE in chosen:
        raise InputError(f"{name} has no system's responses to score; the references are not scored.")
    spec = spec.model_copy(update={"systems": chosen, "selection": spec.selection.held_out(known_splits)})
    if REFERENCE in spec.needed and REFERENCE not in systems:
        raise InputError(f"{name} has no references, which BLEU needs. Distinct works without them.")
    return spec


def _score(spec: ScoringSpec, items: Sequence[Texts], left_out: int, report: Report) -> Json:
    metrics, references = spec.build_metrics(), [item.references for item in items]
    scorers = [metric.scorer(references) for metric in metrics]
    systems = {}
    for done, system in enumerate(spec.systems):
        report(done, len(spec.systems))
        outputs = [item.responses[system] for item in items]
        values = {name: value for score in scorers for name, value in score(outputs).items()}
        systems[system] = values | {"empty": sum(not output.strip() for output in outputs)}
    lacking = f", less {left_out:,} that lack a response or a reference" if left_out else ""
    return {
        "systems": systems,
        "signatures": {metric.key: metric.signature() for metric in metrics},
        "columns": [column for metric in metrics for column in metric.columns],
        "items": len(items),
        "left_out": left_out,
        "selection": spec.selection.describe() + lacking,
    }


def score_file(parsed: ParsedFile, spec: ScoringSpec, report: Report) -> Json:
    rows, name = list(parsed.items.values()), parsed.table.name
    if spec.selection != Selection(filter=ItemFilter(split=spec.selection.filter.split)):
        raise InputError("A file can be narrowed by --split only. Import it to use the other filters.")
    if unknown := [system for system in spec.systems if system not in parsed.systems]:
        raise InputError(f"{name} has no system {listed(unknown)}. It has {listed(parsed.systems)}.")
    systems = parsed.systems + [REFERENCE] * any(row.references for row in rows)
    spec = _with_defaults(spec, systems, [row.fields.get("split", "") for row in rows], name)
    if (split := spec.selection.filter.split.casefold()) not in ("", ALL_SPLITS):
        rows = [row for row in rows if row.fields.get("split", "").casefold() == split]
    needed = set(spec.needed)
    items = [
        Texts([text for _, text in row.references], row.responses)
        for row in rows
        if needed <= {*row.responses, *[REFERENCE] * bool(row.references)}
    ]
    if not items:
        raise InputError(
            f"{name} has no item ({spec.selection.describe()}) with each of {listed(spec.needed)}."
        )
    return _score(spec, items, len(rows) - len(items), report)


def prepare(dataset: Dataset, spec: ScoringSpec) -> tuple[ScoringSpec, list[int]]:
    """The spec with its defaults filled in, and the items to score."""
    spec = _with_defaults(spec, list(dataset.system_ids()), splits(dataset), quoted(dataset.name))
    return spec, select_items(dataset, spec.selection, spec.needed)


def score_dataset(dataset: Dataset, spec: ScoringSpec, ids: Sequence[int], report: Report) -> Json:
    names: Mapping[int, str] = {pk: name for name, pk in system_ids(dataset, spec.needed).items()}
    items: dict[int, Texts] = defaultdict(Texts)
    found = Response.objects.filter(system__in=names).order_by("number").values_list("item", "system", "text")
    for item, system, text in found.iterator():
        if names[system] == REFERENCE:
            items[item].references.append(text)
        else:
            items[item].responses[names[system]] = text
    pool = matching(dataset, spec.selection)
    left_out = pool.count() - answered_by(pool, names).count()
    return _score(spec, [items[pk] for pk in ids], left_out, report)


def create_scoring_job(dataset: Dataset, spec: ScoringSpec) -> Job:
    spec, ids = prepare(dataset, spec)
    title = "Score with " + " and ".join(METRICS[name].title for name in spec.metrics)
    fields = {"title": title, "spec": spec.model_dump(mode="json"), "items": ids, "total": len(spec.systems)}
    return Job.objects.create(dataset=dataset, kind="score", **fields)


def perform(attempt: Attempt) -> None:
    job = attempt.job
    spec = ScoringSpec.model_validate(job.spec)
    scores = score_dataset(job.dataset, spec, job.items, lambda done, _: attempt.update(done=done))
    # Lists, since PostgreSQL does not keep the order of an object's keys.
    headings = [heading for metric in spec.build_metrics() for heading in metric.columns.values()]
    table = [[name, [v[c] for c in scores["columns"]], v["empty"]] for name, v in scores["systems"].items()]
    attempt.finish(scores | {"headings": headings, "table": table})
