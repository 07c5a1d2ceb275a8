"""What a report can say of judgments that were made elsewhere: only what their files show."""

from annotation.errors import counted
from evaluation.report.causes import consensus_in_words
from evaluation.report.facts import Facts
from evaluation.report.notes import NOT_RECORDED, Notes
from evaluation.report.people import People
from evaluation.report.prose import joined, sentences

UNKNOWN = (
    "The judgments were collected with another tool and imported, so the sampling, blinding, instructions "
    "and stopping rule are not on record here."
)


def _task(facts: Facts) -> str:
    spec = facts.spec
    if spec.protocol == "cause":
        return "Annotators marked parts of each text, which are analysed by sentence."
    if spec.protocol == "ab":
        criteria = joined(criterion.name for criterion in spec.criteria)
        return f"Raters compared pairs of responses from {joined(spec.systems)} on {criteria}."
    scales = [f"{one.name} (scores from {one.low} to {one.high})" for one in spec.criteria]
    return (
        f"Raters judged {joined(spec.systems)} on "
        f"{joined(scales + ['Most Supportive'] * spec.most_supportive)}."
    )


def _size(facts: Facts, people: People) -> str:
    found, simulated = facts.analysis, sum(rater.simulated for rater in people.raters)
    return sentences(
        f"The analysis has {counted(found['judgments'], 'judgment')} by "
        f"{counted(len(found['raters']), 'rater')} on {counted(found['items'], 'item')}.",
        simulated and f"Simulated raters: {simulated:,}.",
    )


def methods(facts: Facts, people: People) -> str:
    excluded = any(rater.exclusion for rater in people.raters) and people.exclusions()
    return sentences(
        _task(facts),
        _size(facts, people),
        UNKNOWN,
        excluded,
        facts.testing(),
        facts.agreement(),
        consensus_in_words(facts.study),
    )


def datasheet(facts: Facts, people: People, version: str) -> dict[str, list[str]]:
    study, notes = facts.study, Notes.model_validate(facts.study.datasheet)
    return {
        "Task": [_task(facts)],
        "Source": [UNKNOWN],
        "Raters": [sentences(_size(facts, people), people.workload(), notes.raters)],
        "Pay": [notes.pay or NOT_RECORDED],
        "Ethics review": [notes.ethics or NOT_RECORDED],
        "Exclusions": [f"Since the import: {people.exclusions()}"],
        "Tests": [facts.testing()] if facts.spec.systems else [],
        "Agreement": [facts.agreement()],
        "Record": [f"Imported on {study.launched:%Y-%m-%d}. Analysed by Empathy Site {version}."],
    }
