"""A report's content, in no format yet. Importing this loads SciPy and Matplotlib."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Any

from annotation.errors import InputError, counted
from annotation.files.writing import Export
from annotation.models import Study
from annotation.studies.amending import RULES, frozen_plan
from annotation.studies.caveats import caveats_in_words
from annotation.studies.progress import is_running
from evaluation.analysis.stored import analysis_of
from evaluation.dashboard.charts import Placed, study_charts
from evaluation.dashboard.layout import contrasts_of
from evaluation.judges.jobs import export_judge, judges_of
from evaluation.judges.results import assessed
from evaluation.judges.tables import judge_tables
from evaluation.report import imported, paper_tables
from evaluation.report.causes import consensus_in_words, rounds_table
from evaluation.report.data import Pseudonyms
from evaluation.report.facts import Facts
from evaluation.report.notes import NOT_RECORDED, Notes
from evaluation.report.people import People
from evaluation.report.prose import sentences
from evaluation.tables import Grid, agreement_table, supporting_tables
from generation.models import Job

Datasheet = list[tuple[str, list[str]]]  # a question, and its answer's paragraphs


@dataclass(frozen=True)
class Report:
    title: str
    warnings: list[str]
    conclusions: list[str]
    tables: list[Grid]
    charts: list[Placed]
    methods: str
    datasheet: Datasheet
    analysis: dict[str, Any]
    data: dict[str, Callable[[], Export]]  # by file name
    pseudonyms: Pseudonyms


def _methods(facts: Facts, people: People) -> str:
    if facts.study.imported:
        return imported.methods(facts, people)
    changed = facts.deviations and "The study departed from its plan; the datasheet lists how."
    return sentences(
        *(
            facts.task(),
            facts.rewriting(),
            caveats_in_words(facts.analysis["caveats"]),
            facts.sampling(),
            facts.assignment(),
            people.recruitment(),
            people.preparation(),
        ),
        *(
            people.consent(),
            people.pay(),
            people.exclusions(),
            facts.power(),
            facts.testing(),
            facts.stopping(),
        ),
        *(facts.agreement(), consensus_in_words(facts.study), changed),
    )


def _datasheet(facts: Facts, people: People, judges: list[str]) -> Datasheet:
    """It follows the topics of the Human Evaluation Datasheet (HEDS)."""
    study, spec, notes = facts.study, facts.spec, Notes.model_validate(facts.study.datasheet)
    if study.imported:
        return [one for one in imported.datasheet(facts, people, version("empathy-site")).items() if one[1]]
    closed = f", and closed on {study.closed:%Y-%m-%d}" if study.closed else ""
    entries = {
        "Task": [facts.task()],
        "Systems": facts.systems(),
        "Items": [facts.sampling()],
        "Pre-launch check": (facts.open_findings() or ["It finds nothing."]) if spec.systems else [],
        "Raters": [sentences(people.recruitment(), notes.raters)],
        "Training and checks": [people.preparation()],
        "Consent": [people.consent() or "The site showed no consent form."],
        "Pay": [sentences(people.pay(), notes.pay) or NOT_RECORDED],
        "Ethics review": [notes.ethics or NOT_RECORDED],
        "Exact wording": list(facts.wording()),
        "Assignment": [sentences(facts.assignment(), people.workload(), f"The seed was {spec.seed}.")],
        "Missing data": [people.missing()],
        "Exclusions": [f"Rules: {frozen_plan(spec)[RULES]}. {people.exclusions()}"],
        "Planned power": [facts.power() or NOT_RECORDED] if spec.systems else [],
        "Tests": [facts.testing()] if spec.systems else [],
        "Stopping rule": [facts.stopping()],
        "Changes of plan": facts.deviations or ["None."],
        "Agreement": [facts.agreement()],
        "Gold set": list(filter(None, [consensus_in_words(study)])),
        "Model judges": judges,
        "Record": [
            f"Launched on {study.launched:%Y-%m-%d}{closed}. Analysed by Empathy Site "
            f"{version('empathy-site')}."
        ],
    }
    return [(question, answer) for question, answer in entries.items() if answer]


def build_report(study: Study) -> Report:
    spec, running, pseudonyms = study.spec, is_running(study), Pseudonyms.of(study)
    data: dict[str, Callable[[], Export]] = {"judgments.csv": pseudonyms.export}
    if (people := pseudonyms.judgments()) is None:
        raise InputError("This study has no answers to report yet.")
    analysis = analysis_of(study, people, running).as_plain_data()
    main = (
        paper_tables.win_loss_tie,
        paper_tables.mean_ratings,
        paper_tables.tests,
        paper_tables.winners_and_others,
    )
    caveats = caveats_in_words(analysis["caveats"])
    tables = [
        replace(one, note=sentences(one.note, caveats)) for make in main for one in make(spec, analysis)
    ]
    tables += [*agreement_table(analysis, spec.names), *supporting_tables(analysis, spec.names)]
    tables += rounds_table(study) if spec.protocol == "cause" else []
    if study.raters.exclude(exclusion="").exists():
        data["judgments-with-excluded.csv"] = partial(pseudonyms.export, with_excluded=True)
        others = analysis_of(study, pseudonyms.judgments(with_excluded=True), running).as_plain_data()
        tables += paper_tables.both_ways(analysis, others)
    judges = []
    for number, job in enumerate(judges_of(study).filter(state=Job.State.DONE).reverse(), 1):
        found, data[f"judge-{number}.csv"] = assessed(job, people), partial(export_judge, job)
        judges.append(
            f"{found['model']} did the task in both orders on {found['items']:,} items; {found['unread']:,} "
            f"of its {found['screens']:,} replies could not be read. Its answers are model-labelled, and "
            "not pooled with people's."
        )
        for table in judge_tables(found["criteria"], spec.names):
            title = f"{table.title} ({found['model']}, model-labelled)"
            tables.append(replace(table, key=f"{table.key}-{number}", title=title))
    facts, raters = Facts(study, spec, analysis), People(study, spec)
    warnings = ["Provisional: the study is still running, so there are no verdicts."] * analysis[
        "provisional"
    ]
    warnings += ["It includes simulated raters, and says nothing about real systems."] * analysis["simulated"]
    warnings += filter(None, [caveats])
    # The tables hold the secondary comparisons that reach no verdict.
    contrasts = contrasts_of(analysis)
    told = [one for one in contrasts if one["primary"] or one["verdict"] in ("a", "b", "these_raters")]
    conclusions = ["Primary comparison: " * one["primary"] + one["conclusion"] for one in told]
    if not analysis["provisional"] and (rest := len(contrasts) - len(told)):
        conclusions.append(
            f"{counted(rest, 'further comparison' if told else 'comparison')} could not be decided. That "
            "does not mean that the systems are equal."
        )
    charts = list(study_charts(None, spec, analysis))
    return Report(
        study.name,
        warnings,
        conclusions,
        tables,
        charts,
        _methods(facts, raters),
        _datasheet(facts, raters, judges),
        analysis,
        data,
        pseudonyms,
    )
