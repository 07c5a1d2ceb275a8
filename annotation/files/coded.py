"""Rows whose cells repeat, as those of judgments do, in a few bytes a cell."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from annotation.bulk import batched
from annotation.files.table import Row


class Coded(Sequence[Row]):
    """Each column is its distinct cells, in order of appearance, and for each row the index of one."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.numbers, self.codes = array("q"), list["array[int]"]()
        known: list[defaultdict[Any, int]] = []
        for batch in batched(rows):
            numbers, cells = zip(*batch, strict=True)
            self.numbers.extend(numbers)
            for index, column in enumerate(zip(*cells, strict=True)):
                if index == len(known):
                    known.append(defaultdict(count().__next__))
                    self.codes.append(array("i"))
                self.codes[index].extend(map(known[index].__getitem__, column))
        self.cells = list(map(list, known))

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Row]:
        columns = (map(cells.__getitem__, codes) for cells, codes in zip(self.cells, self.codes, strict=True))
        return zip(self.numbers, zip(*columns, strict=True), strict=True)

    def __getitem__(self, index: Any) -> Any:
        return self.numbers[index], [
            cells[codes[index]] for cells, codes in zip(self.cells, self.codes, strict=True)
        ]


def coded(rows: Sequence[Row]) -> Coded:
    return rows if isinstance(rows, Coded) else Coded(rows)
