"""Items with their texts and every rater's answers, for the page behind a figure."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from annotation.corpus.browsing import ItemView, item_views
from annotation.models import Round, Study
from annotation.names import REFERENCE
from annotation.studies.exporting import export_study
from annotation.studies.spec import MOST_SUPPORTIVE
from evaluation.dashboard.trace import Trace


@dataclass
class Block:
    """One table of an item: some responses, then a line per question with a column per rater."""

    responses: list[tuple[str, str | None]]  # label, and the text unless it was not imported
    raters: dict[str, None] = field(default_factory=dict)
    answers: dict[tuple[int, str], dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))

    def lines(self) -> list[tuple[str, list[Any]]]:
        return [
            (label, [given.get(r, "") for r in self.raters]) for (_, label), given in self.answers.items()
        ]


def evidence(study: Study, keys: list[str], trace: Trace) -> list[tuple[ItemView, list[Block]]]:
    spec = study.spec
    views = {
        view.item.key: view for view in item_views(study.dataset, study.dataset.items.filter(key__in=keys))
    }
    names = spec.names
    blocks: dict[str, dict[tuple[str, ...], Block]] = defaultdict(dict)
    # The lead may be an annotator too.
    hidden = {r.number for r in study.rounds.filter(state=Round.State.OPEN)} if spec.rounds else set()
    export = export_study(study, items=keys)
    for values in export.rows:
        row = dict(zip(export.columns, values, strict=True))
        replies = views[row["item_id"]].responses
        if spec.protocol == "cause":
            if row["round"] in hidden:
                continue
            subject: tuple[str, ...] = (row["reply_id"],)
            shown: list[tuple[str, str | None]] = [
                ("Reply", r.text) for r in replies if r.system.name == REFERENCE and r.reply_id in subject
            ]
            line, answer = (
                (row["sentence"], row["text"]),
                {1: "●", 0: "–", None: "flagged" * row["flagged"]}[row["cause"]],
            )
        else:
            subject = (row["system_a"], row["system_b"]) if spec.protocol == "ab" else (row["system"],)
            if trace.system and not set(subject) <= set(trace.system):
                continue
            texts = {response.system.name: response.text for response in replies if not response.number}
            shown = [(system, texts.get(system)) for system in subject]
            line, answer = (0, names[row["criterion"]]), row["winner" if spec.protocol == "ab" else "score"]
            if row["criterion"] == MOST_SUPPORTIVE:
                answer = "●" if answer else "–"
        block = blocks[row["item_id"]].setdefault(subject, Block(shown))
        block.raters[row["rater"]] = None
        block.answers[line][row["rater"]] = answer
    return [(views[key], list(blocks[key].values())) for key in keys]
