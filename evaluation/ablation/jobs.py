"""Starts an ablation, and takes it through its steps. Each step is a job, so it resumes from any of them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from annotation.corpus.selecting import answered_by
from annotation.errors import InputError, quoted
from annotation.models import Dataset
from annotation.names import REFERENCE
from evaluation.ablation.spec import Ablation, AblationSpec
from evaluation.ablation.tables import paper_tables
from evaluation.experiments import draft_once, own_sample, require_free_name
from evaluation.metrics.lexicons import Lexicon, read_lexicon
from evaluation.metrics.words import WordCategories
from evaluation.scoring.datasets import create_scoring_job, lexicon_of
from evaluation.scoring.spec import ScoringSpec
from generation.causes.sources import CauseChoice, marked_causes
from generation.figurative.counts import count_figures
from generation.figurative.detection import create_detection
from generation.jobs.attempt import Attempt
from generation.jobs.creating import create_job, stored_spec
from generation.jobs.steps import expect_steps, run_step
from generation.lora.recipes import LORA_RECIPES, LoraCombined, LoraPlain, items_of
from generation.methods.registry import METHODS
from generation.methods.zero_shot import ZeroShot
from generation.models import Job
from generation.presets import settings_for
from generation.requirements import require_memory
from generation.runs import RunSpec, create_run

KIND = "ablation"
RATED_SHARE = 0.1  # of all posts with a reply
# As the paper computes them: Distinct divides by tokens.
PAPER_METRICS: dict[str, dict[str, Any]] = {
    "perplexity": {},
    "sentence-bleu": {},
    "response-distinct": {"over": "tokens"},
    "length": {},
}


def create_ablation(
    dataset: Dataset, spec: AblationSpec, dictionary: Sequence[tuple[str, Path]], categories: str, queue: str
) -> Job:
    """Whatever can be checked is checked now, and not hours into the work."""
    settings = spec.settings.with_causes(dataset).with_detector(dataset.project)
    stored = (spec := spec.model_copy(update={"settings": settings})).model_dump(mode="json")
    if lexicon := next((read_lexicon(path, name) for name, path in dictionary), None):
        if lexicon.rated:
            raise InputError(
                f"{lexicon.name} is LIWC's output, which cannot cover responses that are yet to be written. "
                "Give a .dic or .dicx file, or score with LIWC's output afterwards."
            )
        stored["categories"] = ",".join(WordCategories(categories=categories).chosen(lexicon))
    require_free_name(dataset, KIND, stored, spec.systems().values())
    posts = settings.parts(dataset).test
    settings.recipes()[LoraPlain.key].training_pairs(dataset)
    if settings.test_causes == "predicted":
        CauseChoice(causes="predicted").with_causes(dataset)
    elif settings.causes != "predicted":
        marked = marked_causes(dataset, settings.causes)
        posts = [post for post in posts if post.key in marked]
    if not posts:
        raise InputError(
            f"No held-out post of {quoted(dataset.name)} has a reply and {settings.causes} causes."
        )
    fields = {"title": f"Ablate the LoRA methods: {spec.name}", "spec": stored, "kind": KIND}
    items = [post.pk for post in posts[: settings.test_posts]]
    return create_job(dataset.project, queue, lexicon, dataset=dataset, items=items, **fields)


def perform(attempt: Attempt) -> None:
    job, dataset = attempt.job, attempt.job.dataset
    assert dataset
    spec = AblationSpec.model_validate(settings_for(AblationSpec, stored_spec(job)))
    settings, names, recipes = spec.settings, spec.systems(), spec.settings.recipes()
    require_memory(settings.model, settings.four_bit, attempt)
    drawn = settings.held_out(dataset).model_copy(
        update={"items": len(job.items), "seed": settings.split_seed}
    )
    items = own_sample(job, drawn)

    expect_steps(attempt, 2 + len(recipes) + len(names))
    run_step(attempt, "Detect figurative language", partial(_detection, dataset, settings, job.queue))
    adapters = {
        label: run_step(attempt, f"Train {label}", partial(recipe.job_for, dataset, job.queue))
        for label, recipe in recipes.items()
    }
    # The remaining steps run in this process, so that they load the base model once.
    runs = {}
    for label, name in names.items():
        kind = METHODS[recipes[label].key] if label in recipes else ZeroShot
        own = settings.generating() | ({"trained": adapters[label].pk} if label in adapters else {})
        chosen = {"settings": settings_for(kind, own), "selection": items, "sampling_seed": settings.seed}
        run = RunSpec(system=name, method=kind.key, **chosen)
        runs[label] = run_step(attempt, f"Generate {label}", partial(create_run, dataset, run), here=True)
    lexicon: Lexicon | None = lexicon_of(job)
    metrics = PAPER_METRICS | (
        {WordCategories.key: {"categories": job.spec["categories"]}} if lexicon else {}
    )
    scoring = ScoringSpec(
        metrics=list(metrics), settings=metrics, systems=list(names.values()), selection=items
    )
    board = run_step(attempt, "Score", partial(create_scoring_job, dataset, scoring, lexicon), here=True)

    result = paper_tables(names, adapters, runs, board) | {"figure_counts": count_figures(dataset)}
    with attempt.finishing(result | {"study": _draft_study(job, spec)}):
        job.bundles.all().delete()


def _detection(dataset: Dataset, settings: Ablation, queue: str) -> Job:
    """Of all replies, unless only a sample is trained on."""
    pairs = settings.recipes()[LoraPlain.key].training_pairs(dataset)
    items = items_of(pairs) if settings.examples else []
    return create_detection(dataset, settings.detection(), [REFERENCE], queue, items)


def _draft_study(job: Job, spec: AblationSpec) -> dict[str, Any]:
    assert job.dataset
    posts = answered_by(job.dataset.items.all(), [job.dataset.system_ids()[REFERENCE]]).count()
    wanted, names = max(1, round(RATED_SHARE * posts)), spec.systems()
    study = draft_once(
        job.dataset,
        name=f"{spec.name}: the four adapters",
        protocol="rating",
        systems=[names[key] for key in LORA_RECIPES],
        primary={"a": names[LoraCombined.key], "b": names[LoraPlain.key], "criterion": "empathy"},
        sample=spec.name,
        items=(size := min(wanted, len(job.items))),
        seed=spec.settings.split_seed,
    )
    return {"pk": study.pk, "name": study.name, "posts": size, "wanted": wanted, "of": posts}
