"""Word-category rates: the percentage of a response's words in a category, averaged over responses."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Self

from pydantic import Field

from annotation.errors import InputError, listed, quoted
from annotation.files.table import header_key
from annotation.names import REFERENCE, Text, name_key
from evaluation.metrics.base import Available, Column, Measured, Metric, mean_at
from evaluation.metrics.lexicons import Lexicon, Weights, words

if TYPE_CHECKING:
    from evaluation.metrics.scope import Case, Scope

IN_THE_PAPER = ["tone_pos", "prosocial", "cogproc", "adj"]
MAX_SHOWN = 30
Rates = Callable[["Case", str], Sequence[float | None] | None]  # for each of a lexicon's categories


def merged(case: Case, row: str) -> str:
    """Lee et al. rate a post's references as one text."""
    return " ".join(case.texts(row))


class WordCategories(Metric):
    key = "words"
    title = "Word categories"
    summary = "Rates from your own .dic or .dicx dictionary, or from LIWC's output."

    categories: Text = Field(
        "", description="Separated by commas. By default Lee et al.'s four, or else all."
    )

    def settled(self, available: Available) -> Self:
        if not available.lexicon:
            raise InputError("Word categories need a .dic or .dicx file, or LIWC's output (--lexicon FILE).")
        return self

    def chosen(self, lexicon: Lexicon) -> list[str]:
        known = {header_key(name): name for name in lexicon.categories}
        asked = [name.strip() for name in self.categories.split(",") if name.strip()]
        if unknown := [name for name in asked if header_key(name) not in known]:
            raise InputError(
                f"{lexicon.name} has no category {listed(unknown)}. It has {listed(known.values())}."
            )
        asked = asked or (IN_THE_PAPER if set(map(header_key, IN_THE_PAPER)) <= set(known) else list(known))
        if len(asked) > MAX_SHOWN:
            raise InputError(
                f"Name at most {MAX_SHOWN} of the categories of {lexicon.name}: {listed(known.values())}."
            )
        return list(dict.fromkeys(known[header_key(name)] for name in asked))

    def measure(self, scope: Scope) -> Measured:
        lexicon = scope.lexicon
        assert lexicon
        chosen = self.chosen(lexicon)
        places = [lexicon.categories.index(name) for name in chosen]
        rates = _from_liwc(lexicon, scope) if lexicon.rated else _from_dictionary(lexicon)
        rows = scope.rows
        lacking = (
            [(case, row) for row in rows for case in scope.cases if rates(case, row) is None]
            if lexicon.rated
            else []
        )
        if lacking and lacking[0][1] != REFERENCE:
            case, row = lacking[0]
            raise InputError(
                f"{lexicon.name} has no row for the response of {quoted(row)} to item {quoted(case.key)}, "
                "or has it with another text. Run LIWC on the current responses."
            )

        def counts(case: Case, row: str) -> list[float]:
            found = rates(case, row) or []
            return [number for place in places for number in (found[place] or 0, found[place] is not None)]

        notes = [f"{lexicon.name} does not rate every item's references."] * bool(lacking)
        if lexicon.skipped:
            notes.append(f"Terms with symbols or conditions are not counted: {listed(lexicon.skipped)}.")
        columns = [Column(f"words_{name}", name, mean_at(2 * n), better="") for n, name in enumerate(chosen)]
        method = {"categories": ",".join(chosen), "file": lexicon.name, "sha256": lexicon.digest}
        signature = self.signature(**method, counted_by="LIWC" if lexicon.rated else "site", scale="0-100")
        return Measured(columns, scope.counts(counts, scope.systems if lacking else rows), signature, notes)


def _from_dictionary(lexicon: Lexicon) -> Rates:
    """A phrase wins over its words, a whole word over a prefix, and a longer prefix over a shorter."""
    longest: dict[str, int] = {}  # the most words of a phrase, by its first word
    for first, *rest in map(str.split, lexicon.terms):
        longest[first] = max(longest.get(first, 1), len(rest) + 1)

    @cache
    def weights(phrase: str) -> Weights | None:
        ends = range(len(phrase), phrase.rfind(" ") + 1, -1)
        terms = [phrase, *(f"{phrase[:end]}*" for end in ends)]
        return next((lexicon.terms[term] for term in terms if term in lexicon.terms), None)

    def rates(case: Case, row: str) -> Sequence[float]:
        own, start = words(merged(case, row)), 0
        found: Counter[str] = Counter()
        while start < len(own):
            for size in range(min(longest.get(own[start], 1), len(own) - start), 0, -1):
                if (match := weights(" ".join(own[start : start + size]))) is not None:
                    found.update({name: weight * size for name, weight in match.items()})
                    break
            start += size
        return [100 * found.get(name, 0) / max(len(own), 1) for name in lexicon.categories]

    return rates


def _from_liwc(lexicon: Lexicon, scope: Scope) -> Rates:
    """A row is found by its text if the file has the texts, and otherwise by its item and system."""

    def spaced(text: str) -> str:
        return " ".join(text.split())

    texts = {spaced(merged(case, row)) for row in scope.systems for case in scope.cases} - {""}
    matches = [
        sum(spaced(cells[n]) in texts for cells, _ in lexicon.rated) for n in range(len(lexicon.given))
    ]
    has_texts = any(matches) or {"response", "text"} & set(lexicon.given)
    if not has_texts and {"itemid", "system"} <= set(lexicon.given):
        item, system = map(lexicon.given.index, ("itemid", "system"))
        found = {f"{cells[item].strip()}\n{name_key(cells[system])}": rates for cells, rates in lexicon.rated}
    else:
        found = {spaced(cells[matches.index(max(matches))]): rates for cells, rates in lexicon.rated if cells}

    def rates(case: Case, row: str) -> Sequence[float | None] | None:
        if not (text := spaced(merged(case, row))):  # LIWC may leave an empty text out
            return [0.0] * len(lexicon.categories)
        return found.get(text if has_texts else f"{case.key}\n{name_key(row)}")

    return rates
