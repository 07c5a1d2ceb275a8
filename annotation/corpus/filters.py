"""The one description of "which items", shared by browsing, generation, scoring and studies."""

import hashlib
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from annotation.names import Text

ALL_SPLITS = "all"


class Settings(BaseModel):
    """Typed settings in which a misspelt name is an error."""

    model_config = ConfigDict(extra="forbid")


class ItemFilter(Settings):
    split: Text = ""  # empty leaves the choice to the caller's default
    turns: Literal["", "single", "multi"] = ""
    where: dict[Text, Text] = {}  # column: value
    search: Text = ""


class Selection(Settings):
    sample: Text = ""  # the name of a saved sample
    filter: ItemFilter = ItemFilter()
    items: int | None = Field(None, ge=1, strict=True)  # a seeded sample of this size; all when None
    seed: int = Field(1, ge=0, lt=2**32, strict=True)

    def describe(self) -> str:
        found = self.filter
        parts = [
            self.sample and f"sample {self.sample}",
            found.split and ("all splits" if found.split == ALL_SPLITS else f"split {found.split}"),
            found.turns and f"{found.turns}-turn",
            *(f"{column} = {value}" for column, value in found.where.items()),
            found.search and f"containing “{found.search}”",
            self.items and f"{self.items:,} drawn with seed {self.seed}",
        ]
        return ", ".join(part for part in parts if part) or "all items"

    def held_out(self, splits: Iterable[str]) -> Selection:
        """Narrowed to the test split, if there is one and neither a split nor a sample was chosen."""
        if self.sample or self.filter.split or "test" not in {split.casefold() for split in splits}:
            return self
        return self.model_copy(update={"filter": self.filter.model_copy(update={"split": "test"})})


def draw_rank(seed: int, key: str) -> bytes:
    """Items are drawn in this order. It depends on no row order, and a larger draw contains a smaller."""
    return hashlib.sha256(f"{seed}:{key}".encode()).digest()
