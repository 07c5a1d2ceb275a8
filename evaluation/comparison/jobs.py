"""Starts a comparison, and takes it through its steps. Each step is a job, so it resumes from any of them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from annotation.corpus.filters import ItemFilter, Selection
from annotation.corpus.selecting import answered_by, matching, select_items, splits
from annotation.corpus.splits import TRAIN
from annotation.errors import InputError, listed
from annotation.models import Dataset
from annotation.names import REFERENCE
from evaluation.comparison import published
from evaluation.comparison.requests import requests_of
from evaluation.comparison.spec import CHAT_METHODS, ComparisonSpec
from evaluation.comparison.tables import paper_tables
from evaluation.experiments import draft_once, own_sample, require_free_name
from evaluation.metrics import METRICS
from evaluation.metrics.bertscore import BertScore
from evaluation.scoring.datasets import available_in, create_scoring_job
from evaluation.scoring.spec import ScoringSpec
from generation.causality.atomic import Commonsense, read_rows
from generation.causality.commonsense import Knowledge
from generation.causality.retrieval import references_in
from generation.causality.t5_training import T5_RECIPES
from generation.chat.base import token_count
from generation.jobs.attempt import Attempt
from generation.jobs.creating import create_job, job_data, stored_spec
from generation.jobs.steps import run_step
from generation.methods.registry import METHODS
from generation.models import Job
from generation.presets import configure, settings_for
from generation.runs import RunSpec, create_run

KIND = "comparison"
WANTED = ["bleu", "distinct", "length", "bertscore", "emotion", "epitome", "perplexity", "reasoning"]
VIEWS = {"all": "all items", "single": "single-turn items", "multi": "multi-turn items"}


def create_comparison(
    dataset: Dataset,
    spec: ComparisonSpec,
    atomic: Sequence[tuple[str, Path]],
    queue: str,
    count: bool = False,
) -> Job:
    """Whatever can be checked is checked now, and not hours into the work."""
    references_in(dataset, TRAIN)
    spec = spec.model_copy(update={"selection": spec.selection.held_out(splits(dataset))})
    chosen, stored = spec.settings, spec.model_dump(mode="json")
    BertScore(model=chosen.bertscore_model, layer=chosen.bertscore_layer).settled(
        available_in(dataset, [], False)
    )
    if not atomic:
        chosen.with_source(dataset.project, chosen)
    elif chosen.commonsense not in ("auto", "trained") or any(
        [chosen.commonsense_model, chosen.commonsense_api, chosen.commonsense_number]
    ):
        raise InputError(
            "The ATOMIC rows are for training a commonsense model. Give them or name one, not both."
        )
    require_free_name(dataset, KIND, stored, [spec.system(label) for label in spec.runs()])
    rows = [row for name, path in atomic for row in read_rows(name, path)]
    fields = {
        "title": f"Compare the causality methods: {spec.name}",
        "items": select_items(dataset, spec.selection, [REFERENCE]),
    }
    if count:
        fields["title"], stored["trains_commonsense"] = f"Count the tokens of {spec.name}", bool(rows)
        return create_job(dataset.project, queue, dataset=dataset, kind="count-all", spec=stored, **fields)
    return create_job(dataset.project, queue, rows or None, dataset=dataset, kind=KIND, spec=stored, **fields)


def perform(attempt: Attempt) -> None:
    job, dataset = attempt.job, attempt.job.dataset
    assert dataset
    spec = ComparisonSpec.model_validate(stored_spec(job))
    items = own_sample(job, spec.selection)
    if rows := job_data(job):
        recipe = configure(Commonsense, spec.preset, {})
        trained = run_step(
            attempt, "Train the commonsense model", partial(recipe.job_for, job.project, rows, [], job.queue)
        )
        spec.settings.commonsense, spec.settings.commonsense_number = "trained", trained.pk
    settings = spec.settings.with_source(job.project, spec.settings)
    # A model that someone trains meanwhile must not change the source between two steps.
    knowledge = settings.model_dump(include=set(Knowledge.model_fields))
    settings = settings.model_copy(update=attempt.provenance.setdefault("knowledge", knowledge))

    runs = {}
    for label, (key, k) in spec.runs().items():
        own = settings.model_dump() | {"k": k}
        if key in T5_RECIPES:
            create = partial(settings.t5_recipe(key, items.seed).job_for, dataset, job.queue)
            own["trained"] = run_step(attempt, f"Train {key}", create).pk
        run = RunSpec(
            system=spec.system(label), method=key, settings=settings_for(METHODS[key], own), selection=items
        )
        runs[label] = run_step(attempt, f"Generate {label}", partial(create_run, dataset, run))

    baselines, lacking = _baselines(dataset, items)
    names = {label: spec.system(label) for label in runs} | baselines
    boards = {}
    for view, title in VIEWS.items():
        part = items.model_copy(update={"filter": ItemFilter(turns="" if view == "all" else view)})
        if matching(dataset, part).exists():
            scoring = _scoring(dataset, spec, list(names.values()), part)
            boards[view] = run_step(attempt, f"Score {title}", partial(create_scoring_job, dataset, scoring))
    result: dict[str, Any] = paper_tables(spec, names, runs, boards) | {
        "studies": _draft_studies(dataset, spec, names)
    }
    if lacking:
        result["notes"].append(f"Left out, for lacking a response to some of these items: {listed(lacking)}.")
    with attempt.finishing(result):
        job.bundles.all().delete()


def count(attempt: Attempt) -> None:
    job, stored = attempt.job, dict(attempt.job.spec)
    assert job.dataset
    trains_commonsense = stored.pop("trains_commonsense")
    spec = ComparisonSpec.model_validate(stored)
    if trains_commonsense:
        spec.settings.commonsense = "trained"
    else:
        spec.settings = spec.settings.with_source(job.project, spec.settings)
    attempt.finish(token_count(requests_of(job.dataset, spec, job.items, attempt)))


def _baselines(dataset: Dataset, items: Selection) -> tuple[dict[str, str], list[str]]:
    """Of the paper's baselines in the dataset: those that answered every item, by label, and the others."""
    known = {name.casefold(): (name, pk) for name, pk in dataset.system_ids().items()}
    pool = matching(dataset, items)
    found = {label: known[label.casefold()] for label in published.BASELINES if label.casefold() in known}
    whole = {
        label: name for label, (name, pk) in found.items() if answered_by(pool, [pk]).count() == pool.count()
    }
    return whole, [name for label, (name, _) in found.items() if label not in whole]


def _scoring(dataset: Dataset, spec: ComparisonSpec, systems: list[str], items: Selection) -> ScoringSpec:
    """With those of the paper's metrics that the project can compute."""
    encoder = {"model": spec.settings.bertscore_model, "layer": spec.settings.bertscore_layer}
    available, settings = available_in(dataset, systems, False), {}
    for key in WANTED:
        with suppress(InputError):
            own = encoder if key in ("bertscore", "reasoning") else {}
            METRICS[key].model_validate(own).settled(available)
            settings[key] = own
    return ScoringSpec(metrics=list(settings), settings=settings, systems=systems, selection=items)


def _draft_studies(dataset: Dataset, spec: ComparisonSpec, names: dict[str, str]) -> list[dict[str, Any]]:
    """The paper's pairs (its Tables 5 and 7). Without its baselines, the full T5 meets the plain one."""
    plain, causal = CHAT_METHODS
    rivals: list[str] = [label for label in published.BASELINES[-2:] if label in names] or ["t5"]
    pairs = [(f"{causal} k={k}", f"{plain} k={k}") for k in spec.ks] + [("t5-user-system", b) for b in rivals]
    drafts = []
    for a, b in ((a, b) for a, b in pairs if a in names and b in names):
        primary = {"a": names[a], "b": names[b], "criterion": "empathy"}
        asked = {"systems": [names[a], names[b]], "sample": spec.name, "seed": spec.selection.seed}
        study = draft_once(
            dataset, name=f"{spec.name}: {a} against {b}", protocol="ab", primary=primary, **asked
        )
        drafts.append(
            {"pk": study.pk, "name": study.name, "published": published.PREFERENCES.get((a, b), "")}
        )
    return drafts
