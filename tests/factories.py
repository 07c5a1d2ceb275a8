import csv
import io

from django.test import Client

from annotation.corpus.importing import import_corpus
from annotation.corpus.layouts import read_corpus_table
from annotation.corpus.parsing import parse_corpus
from annotation.errors import validated
from annotation.files.table import Table
from annotation.studies.drafting import save_draft
from annotation.studies.exporting import export_study
from annotation.studies.lifecycle import launch
from annotation.studies.spec import StudySpec
from generation.jobs import states
from generation.jobs.execution import perform

# A reply's first word says which system wrote it, without being that system's name.
STYLES = {"sysA": "warm", "sysB": "plain", "sysC": "cold", "sysD": "odd", "sysE": "long", "sysF": "brief"}
ERF = ("empathy", "relevance", "fluency")
AB = ("empathy", "coherence", "informativeness")


def corpus_rows(items, systems=3):
    header = ["item_id", "context", "reference", *list(STYLES)[:systems]]
    styles = list(STYLES.values())[:systems]
    return [header] + [
        [
            f"i{n}",
            f"Bad week {n}. No sleep. I lost my job.",
            f"human reply {n}",
            *(f"{s} reply {n}" for s in styles),
        ]
        for n in range(items)
    ]


def write_csv(path, rows):
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    path.write_text(buffer.getvalue(), encoding="utf-8", newline="")
    return path


def make_dataset(project, rows=None, name="data"):
    header, *body = ([str(cell) for cell in row] for row in rows or corpus_rows(6))
    return import_corpus(
        project, name, parse_corpus(Table("rows", header, list(enumerate(body, 2))), {})
    ).dataset


def import_file(project, path, name="data", chosen=None):
    return import_corpus(project, name, parse_corpus(read_corpus_table(path, chosen or {}), chosen or {}))


def make_study(dataset, protocol="ab", launched=True, **settings):
    systems = {} if protocol == "cause" else {"systems": ["sysA", "sysB"]}
    spec = {"name": f"{protocol} study", "dataset": dataset.name, "protocol": protocol, **systems, **settings}
    study = save_draft(dataset, validated(StudySpec, spec))
    if launched:
        launch(study)
    return study


def run_job(job):
    perform(states.claim(job.pk))
    job.refresh_from_db()
    return job


def emotion_rows(count=90):
    """Each situation names its emotion, so even a tiny model learns them. Half are sad."""
    emotions = ["sad", "glad", "sad", "angry"]
    rows = ([f"c{n}", emotions[n % 4], f"i felt {emotions[n % 4]} today {n}"] for n in range(count))
    return [["conv_id", "emotion", "situation"], *rows]


def epitome_rows(count=90):
    """Two replies to each post. A question is level 2, an apology level 1."""
    replies = [
        ("that sounds hard", 0, ""),
        ("i am so sorry", 1, "so sorry|"),
        ("what happened next", 2, "what|"),
    ]
    rows = (
        [f"s{n // 2}", f"post {n // 2}", f"{replies[n % 3][0]} {n}", *replies[n % 3][1:]]
        for n in range(count)
    )
    return [["sp_id", "seeker_post", "response_post", "level", "rationales"], *rows]


TOPICS = ["glad", "sad", "angry", "sorry", "hard", "post"]


def dialogue_rows():
    """EmpatheticDialogues' layout, with a split. Conversation n is about topic n % 6, and has four turns."""
    rows = [["conv_id", "utterance_idx", "context", "prompt", "utterance", "split"]]
    for n, split in enumerate(["train"] * 6 + ["valid"] * 2 + ["test"] * 2):
        topic = TOPICS[n % 6]
        said = [f"i felt {topic} today", f"{topic} to hear that", f"so {topic}", f"what happened {topic} {n}"]
        rows += [[f"c{n}", turn, topic, f"i am {topic}", text, split] for turn, text in enumerate(said, 1)]
    return rows


def import_changed_dialogues(project, folder):
    """The dataset "changed": `dialogue_rows`, with another last turn in each test conversation."""
    rows = [
        [*row[:4], "something else", row[5]] if row[1] == 4 and row[5] == "test" else row
        for row in dialogue_rows()
    ]
    import_file(project, write_csv(folder / "changed.csv", rows), "changed")


def exported(study, **options):
    export = export_study(study, **options)
    return [dict(zip(export.columns, row, strict=True)) for row in export.rows]


def answer_for(protocol, task, noise=0):
    """Prefers warm to plain to the rest, wherever they are shown. `noise` varies the answer."""
    if protocol == "cause":
        sentence = task["sentences"][-1 if noise % 4 else 0]
        return {"spans": [[sentence["start"], sentence["end"]]]}
    merit = [{"warm": 5, "plain": 3}.get(response["text"].split(" ")[0], 2) for response in task["responses"]]
    best = merit.index(max(merit))
    if protocol == "ab":
        return {
            "choices": {
                "empathy": "tie" if noise % 5 == 4 else best,
                "coherence": "tie",
                "informativeness": noise % 2,
            }
        }
    scores = [
        {"empathy": m - (noise + m) % 3 // 2, "relevance": 1 + (noise * m) % 5, "fluency": 4} for m in merit
    ]
    return {"scores": scores, "best": best}


class RaterClient:
    def __init__(self, rater):
        self.rater, self.protocol = rater, rater.study.settings["protocol"]
        self.client = Client(headers={"Authorization": f"Bearer {rater.token}"})

    def get(self, path=""):
        return self.client.get(f"/api/v1/task/{path}")

    def task(self):
        return self.get().json()["task"]

    def put(self, task, body, path=""):
        return self.client.put(f"/api/v1/task/{task['id']}/{path}", body, content_type="application/json")

    def answer(self, count=10**6):
        """Returns the last reply."""
        reply = self.get().json()
        while reply["task"] and count:
            task, count = reply["task"], count - 1
            response = self.put(
                task,
                answer_for(
                    self.protocol, task, task["number"] + len(self.rater.name) + ord(self.rater.name[-1])
                ),
            )
            assert response.status_code == 200, response.json()
            reply = response.json()
        return reply


def raters_of(study):
    return [RaterClient(rater) for rater in study.raters.order_by("pk")]


def finish(study):
    for rater in raters_of(study):
        rater.answer()
    return study


POST = "I moved in May. Nobody calls. The flat is cold."
SENTENCES = [[0, 15], [16, 29], [30, 47]]


def team_study(
    project, posts=6, replies=1, rounds=({"kind": "shared", "posts": 2}, {"kind": "split"}), **settings
):
    rows = [
        ["id", "post", "reference"],
        *([f"p{p}", POST, f"reply {r}"] for p in range(posts) for r in range(replies)),
    ]
    return make_study(
        make_dataset(project, rows), "cause", rounds=list(rounds), **{"raters": list("abc")} | settings
    )


def mark_all(rater, *sentences, count=10**6, **body):
    """Answers the rater's open tasks with these sentences of POST."""
    while count and (task := rater.task()):
        response, count = rater.put(task, {"spans": [SENTENCES[n] for n in sentences], **body}), count - 1
        assert response.status_code == 200, response.json()
