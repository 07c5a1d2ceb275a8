"""A table of causes as answers: spans in a post, whose text comes from wherever it can."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import orjson

from annotation.bulk import as_json
from annotation.causes.marks import labels, parse_spans
from annotation.corpus.sentences import split_sentences
from annotation.errors import InputError, counted, quoted
from annotation.files.building import MAX_CELL
from evaluation.analysis.cells import Columns
from evaluation.analysis.judgments import Judgments
from evaluation.importing.drafts import Answer, Draft, Screen, counts, differ, flags
from evaluation.stats.basics import Codes, combine

NUMBER = re.compile(r"(\d{1,9})(?:\.0)?")


@dataclass(slots=True)
class Sentence:
    row: int
    text: str
    span: tuple[int, int] | None


@dataclass(slots=True)
class Post:
    row: int
    text: str = ""
    sentences: dict[int | str, Sentence] = field(default_factory=dict)  # by the table's number, or words


def _number(cell: str) -> int | str:
    return int(found[1]) if (found := NUMBER.fullmatch(cell.strip())) else cell.strip()


def _assembled(sentences: Sequence[tuple[int | str, Sentence]]) -> str:
    """A post from its sentences. Spaces stand for what lay between them, and a number for missing words."""
    parts, length = list[str](), 0
    for key, one in sentences:
        placed = one.text and one.span and length <= one.span[0] <= MAX_CELL
        gap = one.span[0] - length if one.span and placed else int(bool(parts))
        one.text, one.span = one.text or sys.intern(f"[sentence {key}]"), one.span if placed else None
        parts += [" " * gap, one.text]
        length += gap + len(one.text)
    return "".join(parts)


def _place(post: Post, key: str) -> dict[int | str, tuple[int, int]]:
    """Each sentence's offsets, in order. Raises ValueError with the row and the cause."""
    ordered = list(post.sentences.items())
    if all(isinstance(number, int) for number in post.sentences):
        ordered.sort(key=lambda entry: entry[0])
    post.text = post.text or _assembled(ordered)
    split = [] if all(one.text or one.span for _, one in ordered) else split_sentences(post.text)
    places, at = {}, 0
    for number, one in ordered:
        span, words = one.span, one.text.split()
        if words and not (span and post.text[span[0] : span[1]].split() == words):
            found = re.compile(r"\s+".join(map(re.escape, words))).search(post.text, at)
            span = found.span() if found else None
        elif not span and isinstance(number, int) and number < len(split):
            span = split[number]
        if not span or not at <= span[0] < span[1] <= len(post.text):
            what = quoted(one.text) if words else f"sentence {number}, counted from 0,"
            has = f", which has {counted(len(split), 'sentence')}" * bool(split)
            raise ValueError(one.row, f"{what} is not at its place in the text of item {quoted(key)}{has}")
        places[number], at = span, span[1]
    return places


def _posts(columns: Columns, judgments: Judgments, usable: Iterable[int]) -> dict[int, Post]:
    at, posts, problems = columns.index, dict[int, Post](), list[tuple[int, str]]()
    starts, ends = columns.optional("start"), columns.optional("end")
    for index in usable:
        (row, cells), item = columns.table.rows[index], int(judgments.rows.item[index])
        post, number = posts.get(item) or posts.setdefault(item, Post(row)), _number(cells[at["sentence"]])
        text = str(cells[at["text"]]) if "text" in at else number if isinstance(number, str) else ""
        span = (int(starts[index]), int(ends[index])) if 0 <= starts[index] < ends[index] else None
        known = post.sentences.setdefault(number, Sentence(row, "", span))
        if text.strip() and not known.text:  # an empty cell may stand for the text in another row
            known.row, known.text = row, text
        context = str(cells[at["context"]]) if "context" in at else ""
        post.text = post.text or context * bool(context.strip())
        if (other := text.strip() and differ(text, known.text)) or (context.strip() and context != post.text):
            what = f"another sentence {number}" if other else "another context"
            where = columns.table.place(known.row if other else post.row)
            problems.append((row, f"item {quoted(judgments.items[item])} has {what} in {where}"))
    if problems:
        raise columns.table.refusal(problems)
    return posts


def draft_causes(columns: Columns, judgments: Judgments, stored: Mapping[int, str]) -> Draft:
    """`stored` holds the items' texts, if they are in a dataset."""
    if len(judgments.criteria) > 1:
        raise InputError(f"{columns.table.name} marks causes on several criteria. Import one at a time.")
    at, rows, table = columns.index, judgments.rows, columns.table
    usable = np.flatnonzero((flags(columns, "counted") != 0) & (flags(columns, "model_labelled") != 1))
    posts, places, problems = _posts(columns, judgments, map(int, usable)), {}, list[tuple[int, str]]()
    for item, post in posts.items():
        post.text = stored.get(item) or post.text
        try:
            places[item] = _place(post, judgments.items[item])
        except ValueError as error:
            problems.append((error.args[0], error.args[1]))
    if problems:
        raise table.refusal(problems)
    reply, replies = (
        columns.parse(["reply_id"], str) if "reply_id" in at else (np.zeros_like(rows.item), [""])
    )
    flagged, rounds = flags(columns, "flagged") == 1, counts(columns, "round")

    def body(own: list[int], item: int) -> dict[str, Any] | None:
        text, spans, marked = posts[item].text, list[Any](), dict[int | str, bool]()
        for index in (index for index in own if not np.isnan(rows.value[index])):
            cells = table.rows[index][1]
            marked[number := _number(cells[at["sentence"]])] = bool(rows.value[index])
            if marked[number]:
                exact = "spans" in at and posts[item].sentences[number].span == places[item][number]
                spans += (exact and orjson.loads(str(cells[at["spans"]]) or "[]")) or [
                    list(places[item][number])
                ]
        spans = parse_spans(text, list({str(span): span for span in spans}.values()))
        found = dict(zip(places[item], labels(list(places[item].values()), spans), strict=True))
        if any(found[number] != value for number, value in marked.items()):
            raise InputError("its spans and its causes are not on the same sentences")
        notes = {
            "no_cause": bool(marked) and not spans,
            "flagged": bool(flagged[own].any()),
            "comment": str(table.rows[own[0]][1][at["comment"]]).strip() if "comment" in at else "",
            "gaps": [place for place, number in enumerate(found) if marked and number not in marked],
        }
        given = {"spans": spans} | {name: value for name, value in notes.items() if value}
        return given if marked or notes["flagged"] else None

    draft = Draft(judgments.items, [], lambda: iter(answers), seats := list[int]())
    answers, units = list[Answer](), dict[tuple[int, str], int]()
    for own in _groups(usable, combine(rows.item[usable], reply[usable], rows.rater[usable])):
        item, reply_id, (row, cells) = int(rows.item[own[0]]), replies[reply[own[0]]], table.rows[own[0]]
        try:
            if (given := body(own, item)) is None:
                continue
        except orjson.JSONDecodeError, TypeError:
            problems.append((row, "spans must be like [[0, 41], [88, 120]]"))
            continue
        except InputError as error:
            problems.append((row, str(error).rstrip(".")))
            continue
        if (unit := units.setdefault((item, reply_id), len(units))) == len(seats):
            words = str(cells[at["reply"]]) if "reply" in at else ""
            shown = (reply_id or "0",) * bool(reply_id or words.strip())
            draft.screens.append(
                Screen(item, shown, {"sentences": [*places[item].values()]}, int(rounds[own[0]]))
            )
            draft.contexts[item] = posts[item].text
            draft.texts |= {(item, one): words for one in shown}
            seats.append(0)
        seats[unit] += 1
        answers.append(Answer(unit, int(rows.rater[own[0]]), own[0], as_json(given)))
    if problems:
        raise table.refusal(problems)
    return draft


def _groups(indexes: Codes, codes: Codes) -> Iterator[list[int]]:
    """The indexes of each code, in the order in which the codes first come."""
    first = np.unique(codes, return_index=True)[1][codes]
    order = np.argsort(first, kind="stable")
    edges = np.flatnonzero(np.diff(first[order], prepend=-1, append=-1))
    return (indexes[order[start:end]].tolist() for start, end in pairwise(edges))
