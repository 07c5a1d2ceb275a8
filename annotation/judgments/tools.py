"""Spans in the JSON of INCEpTION, Label Studio and doccano, and in RECCON's."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from annotation.causes.span_files import GOLD
from annotation.errors import InputError, quoted, validated
from annotation.files.table import row_error
from annotation.files.text import with_lf
from annotation.judgments.spans import Mark, Marked, from_utf16
from annotation.judgments.webanno import MACHINE_LAYERS

Records = Iterable[tuple[int, Any]]

NOT_MARKS = ("uima.", ".segmentation.", ".metadata.", ".webanno.api.", ".syntax.")
SENTENCES = TypeAdapter(list[tuple[int, int]])


class Loose(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="allow")


def parsed[Model: BaseModel](name: str, row: int, model: type[Model], record: Any) -> Model:
    try:
        return validated(model, record)
    except InputError as error:
        raise row_error(name, row, str(error).rstrip(".")) from None


class Structure(Loose):
    type: str = Field(alias="%TYPE")
    begin: int = 0
    end: int = 0
    text: str | None = Field(None, alias="sofaString")


class Cas(Loose):
    structures: list[Structure] = Field(alias="%FEATURE_STRUCTURES")


def read_cas(name: str, document: Any, rater: str, item: str) -> Marked:
    """UIMA counts UTF-16 units. Relations, which also have offsets, are left out."""
    structures = parsed(name, 1, Cas, document).structures
    if len(texts := [one.text for one in structures if one.text is not None]) != 1:
        raise InputError(f"{name} has {len(texts)} texts (sofaString), and needs exactly one.")
    point, marks, sentences = from_utf16(texts[0]), list[Mark](), []
    for one in structures:
        extra, span = one.model_extra or {}, (point(one.begin), point(one.end))
        if one.type.endswith(".segmentation.type.Sentence"):
            sentences.append(span)
        elif "documentTitle" in extra:
            item = item or str(extra["documentTitle"])
        elif not (any(part in one.type for part in NOT_MARKS) or MACHINE_LAYERS.search(one.type)):
            labels = [value for key, value in extra.items() if isinstance(value, str) and key[:1] not in "%@"]
            if one.end and "@Governor" not in extra and ".pos." not in one.type:
                marks += [(*span, label) for label in labels or [one.type.rpartition(".")[2]]]
    return Marked(1, rater, texts[0], marks, item, sentences=sentences)


class Region(Loose):
    start: int
    end: int
    text: str | None = None
    labels: list[str] = []


class Result(Loose):
    type: str = ""
    to_name: str = "text"
    value: dict[str, Any] = {}


class Annotator(Loose):
    id: str = ""


class Annotation(Loose):
    result: list[Result] = []
    completed_by: Annotator | str | None = None
    annotator: str = ""
    was_cancelled: bool = False
    ground_truth: bool = False


class Task(Loose):
    id: str = ""
    data: dict[str, Any]
    annotations: list[Annotation] = Field(validation_alias=AliasChoices("annotations", "completions"))


def _located(name: str, row: int, text: str, region: Region) -> tuple[int, int]:
    """Label Studio counts code points, and once counted UTF-16 units. The region's own text says which."""
    words = with_lf(region.text or "").replace("\\n", "\n").split()
    if region.text is None or with_lf(text[region.start : region.end]).replace("\\n", "\n").split() == words:
        return region.start, region.end
    start, end = map(from_utf16(text), (region.start, region.end))
    if text[start:end].split() != words:
        there = quoted(text[region.start : region.end])
        raise row_error(
            name, row, f"the span {region.start}-{region.end} is {there}, not {quoted(region.text)}"
        )
    return start, end


def _our_sentences(task: Task) -> list[tuple[int, int]]:
    """As this site exports them. Another project's data of that name is something else."""
    try:
        return SENTENCES.validate_python(task.data.get("sentences"))
    except ValidationError:
        return []


def read_label_studio(name: str, records: Records, rater: str) -> Iterator[Marked]:
    """Drafts, predictions, skipped tasks and this site's own gold are not annotators' answers."""
    for row, record in records:
        task = parsed(name, row, Task, record)
        texts = {key: value for key, value in task.data.items() if isinstance(value, str)}
        item, reply_id = (str(task.data.get(key, "")) for key in ("item_id", "reply_id"))
        targets = {r.to_name for one in task.annotations for r in one.result if r.type == "labels"}
        keys = [key for key in (*sorted(targets), "text") if key in texts] or list(texts)[:2]
        if len(targets) > 1 or not keys or (len(keys) > 1 and keys[0] not in (*targets, "text")):
            raise row_error(
                name, row, "it is unclear which of its data is the marked text. Call that one text"
            )
        for one in task.annotations:
            if one.was_cancelled or (one.ground_truth and one.annotator == GOLD):
                continue
            regions = [parsed(name, row, Region, own.value) for own in one.result if own.type == "labels"]
            marks = [
                (*_located(name, row, texts[keys[0]], region), label)
                for region in regions
                for label in region.labels or [""]
            ]
            user = one.completed_by.id if isinstance(one.completed_by, Annotator) else one.completed_by
            who = one.annotator or (f"user {user}" if user else rater)
            about = item or task.id, reply_id, texts.get("reply", "")
            yield Marked(row, who, texts[keys[0]], marks, *about, _our_sentences(task))


class Entity(Loose):
    start_offset: int
    end_offset: int
    label: str = ""
    user: str = ""


class Example(Loose):
    id: str = ""
    text: str = Field(validation_alias=AliasChoices("text", "data"))
    spans: list[tuple[int, int, str] | Entity] = Field(
        validation_alias=AliasChoices("entities", "annotations", "label", "labels")
    )


def read_doccano(name: str, records: Records, rater: str) -> Iterator[Marked]:
    """It counts UTF-16 units. Only its older layout names the users; otherwise a file is one annotator's."""
    for row, record in records:
        example = parsed(name, row, Example, record)
        point, by_user = from_utf16(example.text), dict[str, list[Mark]]()
        for one in example.spans:
            start, end, label = (
                one if isinstance(one, tuple) else (one.start_offset, one.end_offset, one.label)
            )
            who = f"user {one.user}" if isinstance(one, Entity) and one.user else rater
            by_user.setdefault(who, []).append((point(start), point(end), label))
        for who, marks in (by_user or ({} if "annotations" in record else {rater: []})).items():
            yield Marked(row, who, example.text, marks, example.id)


class Turn(Loose):
    turn: int
    utterance: str
    evidence: list[int | str] = Field([], alias="expanded emotion cause evidence")
    quotes: list[str] = Field([], alias="expanded emotion cause span")


class Dialogue(Loose):
    turns: tuple[list[Turn]]


def read_reccon(name: str, document: dict[str, Any]) -> Iterator[Marked]:
    """A dialogue is the post, its turns are the sentences, and each turn that has causes is a reply."""
    for row, (key, value) in enumerate(document.items(), 1):
        (turns,) = parsed(name, row, Dialogue, {"turns": value}).turns
        starts = accumulate((len(one.utterance) + 1 for one in turns), initial=0)
        places = {one.turn: (at, at + len(one.utterance)) for one, at in zip(turns, starts, strict=False)}
        text = "\n".join(one.utterance for one in turns)
        for one in (one for one in turns if one.evidence):
            marks = list[Mark]()
            for cited, words in zip(one.evidence, one.quotes, strict=False):
                if isinstance(cited, str):  # "b": the cause is not in the text
                    continue
                if cited not in places or (start := text.find(words, *places[cited])) < 0:
                    raise row_error(name, row, f"turn {cited} of {quoted(key)} does not hold {quoted(words)}")
                marks.append((start, start + len(words), ""))
            yield Marked(row, "merged", text, marks, key, str(one.turn), one.utterance, list(places.values()))
