import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotation.causes.rounds import close_round, open_round
from annotation.corpus.importing import import_corpus
from annotation.corpus.parsing import parse_corpus
from annotation.files.table import Table
from annotation.models import Dataset, Project, Rater
from annotation.names import REFERENCE
from annotation.projects import create_project
from annotation.studies.drafting import save_draft
from annotation.studies.lifecycle import launch
from annotation.studies.spec import StudySpec
from empathy_site.demo.simulation import simulate

GUEST = "guest"
PRIMARY = {"a": "Warm", "b": "Practical", "criterion": "empathy"}


@transaction.atomic
def load_demo(owner: User) -> None:
    """Does nothing the second time."""
    if Rater.objects.filter(simulated=True).exists():
        return
    project = create_project("Demo", owner)
    written = _read("dialogues.toml")
    rows = [[f"d{number:02}", *row] for number, row in enumerate(written["rows"], 1)]
    dialogues = _import(project, "demo-dialogues", ["item_id", *written["columns"]], rows)
    threads = _read("posts.toml")["posts"]
    rows = [
        [f"p{n}", post["text"], reply["text"]]
        for n, post in enumerate(threads, 1)
        for reply in post["replies"]
    ]
    posts = _import(project, "demo-posts", ["item_id", "post", "reference"], rows)
    causes = {reply["text"]: reply["causes"] for post in threads for reply in post["replies"]}

    styles = ["Warm", "Practical", "Generic"]
    designs: list[tuple[Dataset, int, dict[str, Any]]] = [
        (posts, 3, {"protocol": "cause", "rounds": [{"kind": "shared", "posts": 3}, {"kind": "shared"}]}),
        (dialogues, 8, {"protocol": "ab", "systems": styles, "primary": PRIMARY}),
        (dialogues, 8, {"protocol": "rating", "systems": [*styles, REFERENCE], "primary": PRIMARY}),
    ]
    for dataset, simulated, design in designs:
        raters = [GUEST, *(f"simulated-{number + 1}" for number in range(simulated))]
        spec = StudySpec(name=f"demo-{design['protocol']}", dataset=dataset.name, raters=raters, **design)
        launch(study := save_draft(dataset, spec))
        study.raters.exclude(name=GUEST).update(simulated=True)
        for rater in study.raters.filter(simulated=True):
            simulate(rater, causes)
        if spec.rounds:  # the first is left to settle, and the guest joins the second
            close_round(study, 1)
            open_round(study, 2)
            for rater in study.raters.filter(simulated=True):
                simulate(rater, causes)


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files("empathy_site.demo") / name).read_text("utf-8"))


def _import(project: Project, name: str, columns: list[str], rows: Sequence[Sequence[str]]) -> Dataset:
    table = Table("the demo", columns, list(enumerate(rows, 2)))
    return import_corpus(project, name, parse_corpus(table, {})).dataset
