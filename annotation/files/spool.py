"""A list for more rows than should be in memory."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

IN_MEMORY = 25_000


class Spool[Thing](Sequence[Thing]):
    """All but its newest things wait in a temporary file, in batches. It is for reading in order."""

    def __init__(self, things: Iterable[Thing] = (), batch: int | None = None) -> None:
        self._batch = batch or IN_MEMORY
        self._newest: list[Thing] = []
        self._starts: list[int] = []  # of the batches in the file
        self._file: IO[bytes] | None = None
        for thing in things:
            self.append(thing)

    def append(self, thing: Thing) -> None:
        if len(self._newest) == self._batch:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._starts.append(self._file.seek(0, os.SEEK_END))
            pickle.dump(self._newest, self._file, pickle.HIGHEST_PROTOCOL)
            self._newest = []
        self._newest.append(thing)

    def _read(self, number: int) -> list[Thing]:
        if self._file is None or number == len(self._starts):
            return self._newest
        self._file.seek(self._starts[number])
        return pickle.load(self._file)  # type: ignore[no-any-return]

    def __len__(self) -> int:
        return self._batch * len(self._starts) + len(self._newest)

    def __iter__(self) -> Iterator[Thing]:
        for number in range(len(self._starts) + 1):
            yield from self._read(number)

    def __getitem__(self, index: Any) -> Any:
        number, place = divmod(range(len(self))[index], self._batch)
        return self._read(number)[place]
