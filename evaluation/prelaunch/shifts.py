"""Finds a system whose responses belong to neighbouring items, as after a line was lost from its file."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from annotation.models import Dataset
from annotation.names import REFERENCE
from evaluation.prelaunch.sheet import EXAMPLES, Sheet

OFFSETS = (1, -1, 2, -2, 3, -3)
CLEAR = 4.5  # standard errors: high, since every offset and every starting place is tried
RUN = 12  # items in a row, in a sample, so that they share their neighbours
WORD = re.compile(r"[^\W_]{3,}")


@dataclass(frozen=True)
class Shift:
    system: str
    offset: int  # a response fits the item this many places later
    order: list[int]  # the dataset's items, as imported
    start: int  # the place from which it holds
    clearest: list[int]  # places


def find_shifts(dataset: Dataset, systems: Sequence[str], most: int | None = None) -> Iterator[Shift]:
    """By the rare words that a response shares with each item. `most` spreads that many over the dataset."""
    known = dataset.system_ids()
    for system in (name for name in systems if name != REFERENCE):
        order = list(
            dataset.items.filter(responses__system=known[system]).order_by("pk").values_list("pk", flat=True)
        )
        period = RUN * (math.ceil(len(order) / most) if most else 1)
        places = [n for n in range(len(order)) if n % period < RUN]
        near = sorted({n + k for n in places for k in (0, *OFFSETS) if 0 <= n + k < len(order)})
        sheet = Sheet.of(dataset, [system, *[REFERENCE] * (REFERENCE in known)], [order[n] for n in near])
        if found := _shift(sheet, system, order, places):
            yield found


def _shift(sheet: Sheet, system: str, order: list[int], places: list[int]) -> Shift | None:
    def words(*texts: str) -> set[str]:
        return set(WORD.findall(" ".join(texts).casefold()))

    references = sheet.texts.get(REFERENCE, {})
    of_items = {pk: words(item.context, references.get(pk, "")) for pk, item in sheet.items.items()}
    replies = {n: words(sheet.texts[system][order[n]]) for n in places}
    counts = Counter(word for own in of_items.values() for word in own)
    rarity = {word: math.log(len(of_items) / count) ** 2 for word, count in counts.items()}

    def fit(n: int, k: int) -> float:
        own = of_items[order[n + k]]
        return math.sqrt(sum(rarity[word] for word in replies[n] & own) / math.sqrt(len(own) + 1))

    def gain(n: int, k: int) -> float:
        if not 0 <= n + k < len(order):
            return 0.0
        first, second = sorted((sheet.items[order[place]].context for place in (n, n + k)), key=len)
        return 0.0 if second.startswith(first) else fit(n, k) - own_fit[n]  # or one conversation's two turns

    own_fit, found = {n: fit(n, 0) for n in places}, []
    for offset in OFFSETS if places else ():
        gains = [gain(n, offset) for n in places]
        # The stretch up to the end that gains most; of equal ones, the longest.
        total, length = max((round(total, 9), n) for n, total in enumerate(accumulate(reversed(gains)), 1))
        if total > CLEAR * math.hypot(*gains[-length:]):
            ranked = sorted(zip(gains[-length:], places[-length:], strict=True), reverse=True)
            found.append(
                (total, Shift(system, offset, order, places[-length], [n for _, n in ranked[:EXAMPLES]]))
            )
    return max(found, key=lambda one: one[0])[1] if found else None
