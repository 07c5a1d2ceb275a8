"""The items that judgments are about: found in a dataset, or made from what the file says of them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from annotation.corpus.columns import OF_ITEM
from annotation.corpus.parsing import ParsedItem
from annotation.errors import InputError, listed, quoted
from annotation.files.table import header_key
from annotation.judgments.roles import IGNORE, MTURK, TRACES, Tidy
from annotation.models import Dataset, Response
from annotation.models.corpus import reply_id
from annotation.names import MAX_NAME, REFERENCE, clean_system_name, name_key
from evaluation.analysis.cells import Columns
from evaluation.analysis.judgments import Judgments
from evaluation.importing.drafts import Draft, differ
from evaluation.stats.basics import Codes

MAX_VALUES = 50  # of a column that is kept to break results down by
FIELDS = ("emotion", "split", "situation")


def first_rows(judgments: Judgments) -> Codes:
    """For each item, the index of its first row."""
    return np.unique(judgments.rows.item, return_index=True)[1]


def find_items(dataset: Dataset, columns: Columns, judgments: Judgments) -> dict[int, tuple[int, str, str]]:
    """By item, its number, id and text in the dataset. One whose id is not there is found by its text."""
    rows, wanted = dataset.items.values_list("pk", "key", "context").iterator(), set(judgments.items)
    stored = {row[1]: row for row in rows if "context" in columns or row[1] in wanted}
    by_text: dict[str, list[tuple[int, str, str]]] = {}
    for row in stored.values() if "context" in columns else ():
        by_text.setdefault(" ".join(row[2].split()), []).append(row)
    found, problems, taken = {}, list[tuple[int, str]](), set[int]()
    for index in np.sort(first_rows(judgments)).tolist():
        item = int(judgments.rows.item[index])
        (number, cells), key = columns.table.rows[index], judgments.items[item]
        text = " ".join(cells[columns.index["context"]].split()) if "context" in columns else ""
        alike = by_text.get(text, []) if text else []
        own = stored.get(key)
        if len(alike) == 1 and own not in alike:
            own = alike[0]
        if own is None:
            problems.append((number, f"{quoted(dataset.name)} has no item {quoted(key)}"))
        elif text and own[2] and own not in alike:
            problems.append((number, f"item {quoted(key)} has another context in {quoted(dataset.name)}"))
        elif own[0] in taken:
            problems.append((number, f"item {quoted(key)} has the same text as an earlier item"))
        else:
            found[item] = own
            taken.add(own[0])
    if problems:
        raise columns.table.refusal(problems)
    return found


def system_names(dataset: Dataset | None, systems: Sequence[str]) -> dict[str, str]:
    """As the dataset spells them. One that holds no outputs at all can stand for the items alone."""
    known = {name_key(name): name for name in (dataset.system_ids() if dataset else ())}
    unknown = [name for name in systems if name_key(name) not in known]
    if dataset and unknown and known.keys() - {REFERENCE}:
        raise InputError(
            f"{quoted(dataset.name)} has no system {listed(unknown)}. It has {listed(known.values())}."
        )
    return {name: known.get(name_key(name)) or clean_system_name(name) for name in systems}


def responses_in(dataset: Dataset, causes: bool) -> Iterator[tuple[tuple[int, str], tuple[int, str]]]:
    """By item and by system, or for causes by reply id: each response's number and text."""
    own = Response.objects.filter(system__dataset=dataset)
    own = own.filter(system__name=REFERENCE) if causes else own.filter(number=0)
    fields = own.values_list("pk", "item", "system__name", "key", "number", "text")
    for pk, item, system, key, number, text in fields.iterator():
        yield (item, reply_id(key, number) if causes else system), (pk, text)


def check_responses(
    dataset: Dataset,
    columns: Columns,
    judgments: Judgments,
    draft: Draft,
    ids: Mapping[int, int],
    names: Mapping[str, str],
) -> None:
    """What the file says was judged must be what the dataset holds."""
    if not draft.texts:
        return
    causes, rows, problems = judgments.kind == "cause", first_rows(judgments), []
    stored = {key: text for key, (_, text) in responses_in(dataset, causes)}
    for (item, name), text in draft.texts.items():
        known = stored.get((ids[item], name if causes else names[name]))
        if known is None or (text.strip() and differ(known, text)):
            what = f"reply {quoted(name)}" if causes else f"response of {quoted(name)}"
            cause = f"{quoted(dataset.name)} has {'no' if known is None else 'another'} {what} to item"
            problems.append((columns.table.rows[rows[item]][0], f"{cause} {quoted(draft.keys[item])}"))
    if problems:
        raise columns.table.refusal(problems)


def item_columns(table: Tidy, columns: Columns, judgments: Judgments) -> tuple[dict[str, int], list[str]]:
    """The user's other columns: by name those that describe the item, and the rest."""
    kept, left = dict[str, int](), []
    item = judgments.rows.item
    first = first_rows(judgments)
    for index, column in enumerate(table.columns):
        if index in columns.index.values() or table.settled.get(index) == IGNORE:
            continue
        name = MTURK.sub("", column.removeprefix(OF_ITEM))
        name = header_key(name) if header_key(name) in FIELDS else name
        codes, values = Columns(table, {index: name}).parse([name], str)
        few = (name in FIELDS or 1 < len(values) <= MAX_VALUES) and header_key(name) not in TRACES
        if few and 0 < len(name) <= MAX_NAME and name not in kept and (codes == codes[first][item]).all():
            kept[name] = index
        else:
            left.append(column)
    return kept, left


def new_items(
    columns: Columns,
    judgments: Judgments,
    draft: Draft,
    order: Codes,
    described: Mapping[str, int],
    names: Mapping[str, str],
) -> Iterator[ParsedItem]:
    texts: dict[int, list[str]] = {}
    for item, name in draft.texts:
        texts.setdefault(item, []).append(name)
    firsts = first_rows(judgments)
    for item in map(int, order):
        number, cells = columns.table.rows[firsts[item]]
        made = ParsedItem(draft.keys[item], number, {"context": draft.contexts.get(item, "")})
        for name, at in described.items():
            if value := str(cells[at]).strip():
                (made.fields if name in FIELDS else made.attributes)[name] = value
        for name in texts.get(item, ()):
            if judgments.kind == "cause":
                made.references[name, draft.texts[item, name]] = {}
            else:
                made.responses[names[name]] = draft.texts[item, name]
        yield made
