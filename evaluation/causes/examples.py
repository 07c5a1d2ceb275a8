"""A detector's training posts, from a study's gold set or from a table of causes.

The detector sees no reply, so a post's causes are those of any of its replies.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from annotation.causes.gold import gold_pairs
from annotation.causes.marks import labels
from annotation.causes.pairs import Pair
from annotation.errors import quoted
from annotation.files.reading import read_table
from annotation.files.table import vocabulary
from annotation.judgments.roles import ALIASES as JUDGMENT_ALIASES
from annotation.models import Study
from evaluation.analysis import cells

Labels = list[bool]

ALIASES = {role: JUDGMENT_ALIASES[role] for role in ("item_id", "rater", "sentence", "cause", "counted")}
ALIASES |= {"text": ["text", "sentence_text", "sentence"], "assisted": ["assisted"]}


@dataclass(frozen=True)
class LabelledPost:
    key: str
    sentences: list[str]
    labelings: list[Labels]  # the gold one, or one per annotator
    duels: list[tuple[Labels, Labels]]  # one annotator's against another's, in both directions


def from_study(study: Study) -> list[LabelledPost]:
    """Without the test split, whose predicted causes must not come from its own gold ones."""
    posts: dict[str, list[Pair]] = defaultdict(list)
    for pair in gold_pairs(study):
        if pair.split.casefold() != "test":
            posts[pair.item_key].append(pair)
    return [_from_pairs(key, pairs) for key, pairs in posts.items()]


def _from_pairs(key: str, pairs: list[Pair]) -> LabelledPost:
    text, sentences = pairs[0].text, pairs[0].sentences
    marks = [{answer.rater: answer.spans for answer in pair.independent} for pair in pairs]
    duels = []
    for x, y in permutations(sorted({rater for given in marks for rater in given}), 2):
        if shared := [given for given in marks if x in given and y in given]:
            of_x, of_y = (labels(sentences, [span for given in shared for span in given[r]]) for r in (x, y))
            duels.append((of_x, of_y))
    gold = labels(sentences, [span for pair in pairs for span in pair.gold or []])
    return LabelledPost(key, [text[start:end] for start, end in sentences], [gold], duels)


def from_file(path: Path, chosen: Mapping[str, str]) -> list[LabelledPost]:
    """A tidy table of causes with each sentence's `text`. Every annotator's labels count as the truth."""
    table = read_table(path, vocabulary(ALIASES, chosen))
    columns = cells.Columns(table, table.roles(ALIASES, chosen))

    def column(role: str) -> list[str]:
        codes, values = columns.parse([role], cells.first_spelling() if role == "rater" else cells.name)
        return [values[code] for code in codes]

    unusable = (columns.optional("counted", cells.flag) == 0) | (
        columns.optional("assisted", cells.flag) == 1
    )
    numbers, causes = columns.numbers("sentence"), columns.numbers("cause", cells.flag)
    texts: dict[str, dict[float, str]] = defaultdict(dict)
    marks: dict[str, dict[str, dict[float, bool]]] = defaultdict(lambda: defaultdict(dict))
    for index, (key, rater, text) in enumerate(zip(*map(column, ("item_id", "rater", "text")), strict=True)):
        row, number = table.rows[index][0], float(numbers[index])
        if not number.is_integer():
            raise table.error(row, "sentence must be the sentence's number within its post")
        if texts[key].setdefault(number, text) != text:
            raise table.error(
                row, f"sentence {number:g} of item {quoted(key)} has another text in an earlier row"
            )
        if not unusable[index] and causes[index] in (0, 1):
            marks[key][rater][number] = marks[key][rater].get(number, False) or bool(causes[index])
    posts = []
    for key, by_rater in marks.items():
        order = sorted(texts[key])
        # As in an export, an annotator's rows for a post are whole; a sentence without a row is unmarked.
        labelings = [[by_rater[rater].get(number, False) for number in order] for rater in sorted(by_rater)]
        posts.append(
            LabelledPost(key, [texts[key][n] for n in order], labelings, list(permutations(labelings, 2)))
        )
    return posts
