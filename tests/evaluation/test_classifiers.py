import json

import numpy as np
import pytest
from django.core.management import CommandError
from sklearn.metrics import accuracy_score, f1_score

from annotation.errors import InputError
from evaluation.classifiers.data import read_data
from evaluation.classifiers.emotion import Emotion
from evaluation.classifiers.epitome import Epitome
from evaluation.stats.classification import quality
from generation import storage
from generation.models import Bundle, Job, TrainedModel
from tests.factories import emotion_rows, epitome_rows, make_dataset, write_csv


@pytest.fixture
def train(project, as_json, tiny_encoder, tmp_path):
    def train(method, name, rows, *options, epochs=12):
        settings = [f"--set={one}" for one in (f"epochs={epochs}", "learning_rate=0.004", "batch_size=8")]
        path = write_csv(tmp_path / name, rows)
        return as_json("train", "--method", method, path, "--model", tiny_encoder, *settings, *options)[
            "models"
        ][0]

    return train


def read(recipe, *paths):
    return read_data(recipe(model="m"), [(path.name, path) for path in paths], {})


def test_quality_is_scikit_learns():
    truth, predicted = np.random.default_rng(0).integers(4, size=(2, 200))
    found = quality(np.arange(200) // 2, truth, predicted % 3, labels=5)
    assert found.accuracy.value == pytest.approx(accuracy_score(truth, predicted % 3))
    assert found.macro_f1.value == pytest.approx(f1_score(truth, predicted % 3, average="macro"))
    assert found.accuracy.ci[0] < found.accuracy.value < found.accuracy.ci[1]


def test_a_rare_label_does_not_drop_out_of_macro_f1s_interval():
    truth = np.array([0] * 24 + [1])
    assert quality(np.arange(25), truth, truth * 0, labels=3).macro_f1.ci[1] <= 0.5


def test_no_post_is_on_both_sides_of_a_split(tmp_path):
    rows = epitome_rows(200)
    rows += [[f"again{n}", *row[1:]] for n, row in enumerate(rows[1:])]  # the same posts under other ids
    (task, data), *others = read(Epitome, write_csv(tmp_path / "explorations-reddit.csv", rows)).items()
    posts = [{example.context for example in part} for part in data.parts.values()]
    assert (task, others, sum(map(len, posts))) == ("epitome-ex", [], len(set.union(*posts)))
    assert all(posts)
    assert data.dropped


def test_empathetic_dialogues_are_read_as_published(public_data):
    folder = public_data / "empatheticdialogues"
    data = read(Emotion, folder / "train_half.jsonl", folder / "valid.csv", folder / "test.csv")["emotion"]
    assert len({example.group for example in data.parts["test"]}) == 2547
    assert sum(map(len, data.parts.values())) + data.dropped >= 2547 + 2770 + 9762
    assert (len(data.labels), any("_comma_" in example.text for example in data.parts["test"])) == (32, False)


def test_an_unbalanced_quote_and_a_ninth_field_lose_no_row(tmp_path):
    lines = [
        f'c{n},1,{"sad" if n % 2 else "glad"},"Well_comma_ {n},0,Hi,5|5,{",a|b" * (n % 2)}' for n in range(30)
    ]
    header = "conv_id,utterance_idx,context,prompt,speaker_idx,utterance,selfeval,tags"
    (path := tmp_path / "ed.csv").write_text("\n".join([header, *lines]))
    texts = {example.text for part in read(Emotion, path)["emotion"].parts.values() for example in part}
    assert texts == {f'"Well, {n}' for n in range(30)}


@pytest.mark.parametrize(
    ("recipe", "name", "rows", "message"),
    [
        (Epitome, "data.csv", epitome_rows(), "does not say which mechanism"),
        (Epitome, "er.csv", [*epitome_rows(), ["s", "p", "r", 3, ""]], "row 92: level “3” is not one of"),
        (Emotion, "a.csv", epitome_rows(), "no column for text"),
        (Emotion, "a.csv", [*emotion_rows(), ["c", "", "text"]], "row 92: emotion is empty"),
        (Emotion, "a.csv", emotion_rows(19), "needs 20 different conversations"),
        (Emotion, "a.csv", [["text", "label"], *([n, "sad"] for n in range(30))], "has 1 label to train on"),
    ],
)
def test_unusable_data_is_refused_with_its_cause(tmp_path, recipe, name, rows, message):
    with pytest.raises(InputError, match=message):
        read(recipe, write_csv(tmp_path / name, rows))


def test_an_emotion_classifier_is_trained_measured_and_used(researcher, project, train, as_json):
    found = train("emotion", "a.csv", emotion_rows(200))
    held_out = found["held_out"]
    assert held_out["classifier"]["macro_f1"]["value"] == 1 > held_out["majority"]["accuracy"]["value"]
    assert (found["examples"], held_out["majority_label"]) == (
        {"train": 160, "validation": 20, "test": 20},
        "sad",
    )
    assert "transformers" in found["provenance"]["libraries"]
    assert [bundle.role for bundle in Bundle.objects.all()] == ["output"]
    page = researcher.get(f"/jobs/{found['number']}/").text
    assert all(words in page for words in ("<svg", "Majority baseline", "Epoch 12: validation loss"))

    rows = [["id", "context", "emotion", "reference", "ours"]]
    rows += [
        [1, "x", "Sad", "i felt sad today 1", "I FELT SAD TODAY 1"],
        [2, "x", "glad", "i felt glad today 1", "i felt sad today 1"],
    ]
    rows += [[3, "x", "sad", "i felt sad today 1", ""], [4, "x", "proud", "i felt sad today 1", "x"]]
    dataset = make_dataset(project, rows)
    scores = as_json("score", "--dataset", "data", "--metrics", "emotion")
    assert scores["systems"]["ours"] == {"emotion_accuracy": pytest.approx(1 / 3), "empty": 1}
    assert scores["references"]["values"] == {"emotion_accuracy": 1}
    assert "leaves out 1 item whose emotion the classifier lacks: “proud”" in scores["notes"]["emotion"][0]
    assert scores["about"]["emotion_accuracy"]["classifier"]["held_out"] == held_out
    assert (
        "Accuracy 100.0% and macro-F1 100.0%, against"
        in researcher.get(f"/datasets/{dataset.pk}/leaderboard/").text
    )


def test_epitome_ranks_by_closeness_to_the_references(project, train, as_json):
    assert (
        train("epitome", "explorations.csv", epitome_rows(200))["held_out"]["classifier"]["accuracy"]["value"]
        == 1
    )
    none, weak, strong = "that sounds hard 1", "i am so sorry 1", "what happened next 1"
    rows = [["id", "context", "reference", "most", "near", "silent"]]
    rows += [
        [n, "post 1", weak if n % 2 else none, strong, none if n % 4 else strong, "" if n else none]
        for n in range(40)
    ]
    make_dataset(project, rows)
    scores = as_json("score", "--dataset", "data", "--metrics", "epitome")
    levels = {
        name: (own["epitome_ex"], scores["ranks"][name]["epitome_ex"])
        for name, own in scores["systems"].items()
    }
    assert levels == {"most": (2, 3), "near": (0.5, 1), "silent": (0, 2)}
    assert scores["references"]["values"] == {"epitome_ex": 0.5}
    assert {(test["a"], test["b"]): test["difference"] for test in scores["comparisons"]}[
        "near", "most"
    ] == -1.5
    assert len(scores["notes"]["epitome"]) == 2


def test_training_that_was_stopped_ends_with_the_same_weights(
    train, monkeypatch, django_capture_on_commit_callbacks
):
    from generation.training.checkpoints import State

    def stopping(state, *arguments):
        steps.append(state.step)
        if len(steps) == 22:
            raise KeyboardInterrupt
        update(state, *arguments)

    whole, steps, update = train("epitome", "er.csv", epitome_rows(), epochs=4), [], State.update
    monkeypatch.setattr(State, "update", stopping)
    with django_capture_on_commit_callbacks(execute=True):
        with pytest.raises(CommandError, match="Stopped"):
            train("epitome", "er.csv", epitome_rows(), epochs=4)
        checkpoint = Bundle.objects.get(role="checkpoint")
        assert TrainedModel.objects.count() == 1
        resumed = train("epitome", "er.csv", epitome_rows(), epochs=4)
    assert steps == [*range(22), *range(20, 40)]
    first, second = (TrainedModel.objects.get(pk=found["number"]) for found in (whole, resumed))
    assert (first.bundle.files, first.job.losses) == (second.bundle.files, second.job.losses)
    assert not storage.shared().exists(checkpoint.key)


def test_with_less_memory_a_training_batch_is_summed_in_parts(train, monkeypatch):
    import torch

    from generation.classifiers.base import Classifier

    def tight(classifier, batch):
        if len(batch) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return loss(classifier, batch)

    switch = torch.nn.Module.train
    # No dropout.
    monkeypatch.setattr(torch.nn.Module, "train", lambda module, mode=True: switch(module, False))
    loss, roomy = Classifier.loss, train("emotion", "a.csv", emotion_rows(), epochs=2)
    monkeypatch.setattr(Classifier, "loss", tight)
    first, second = (
        Job.objects.get(pk=found["number"])
        for found in (roomy, train("emotion", "a.csv", emotion_rows(), epochs=2))
    )
    assert second.halvings == 2
    assert [point[1] for point in second.losses] == pytest.approx(
        [point[1] for point in first.losses], rel=1e-3
    )


def test_a_users_own_checkpoint_loads_and_is_measured(
    researcher, project, train, as_json, tiny_encoder, tmp_path
):
    def add(folder, *files):
        return as_json("train", "--method", "emotion", "--checkpoint", folder, *files)["models"][0]

    folder = storage.fetch(
        TrainedModel.objects.get(pk=train("emotion", "a.csv", emotion_rows(200))["number"]).bundle, tmp_path
    )
    with pytest.raises(CommandError, match="trained for emotion, not for epitome-ex"):
        as_json("train", "--method", "epitome", "--checkpoint", folder, "--set", "mechanism=ex")
    (folder / "classifier.json").unlink()  # what is left is a plain Hugging Face classifier
    measured = add(folder, tmp_path / "a.csv")
    assert (measured["held_out"]["classifier"]["accuracy"]["value"], measured["examples"]["test"]) == (1, 200)
    assert add(folder)["held_out"] is None
    dataset = make_dataset(
        project, [["id", "context", "emotion", "ours"], [1, "x", "sad", "i felt sad today 1"]]
    )
    assert (
        as_json("score", "--dataset", "data", "--metrics", "emotion")["systems"]["ours"]["emotion_accuracy"]
        == 1
    )
    assert "Its quality is unknown" in researcher.get(f"/datasets/{dataset.pk}/leaderboard/").text

    with pytest.raises(CommandError, match="is not a trained classifier: it lacks"):
        add(tiny_encoder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(
        json.dumps(config | {"id2label": {n: f"LABEL_{n}" for n in range(3)}})
    )
    with pytest.raises(CommandError, match="Name the emotions under id2label"):
        add(folder)
    assert as_json("train", "--method", "epitome", "--checkpoint", folder, "--set", "mechanism=ip")["models"][
        0
    ]["labels"] == list("012")
