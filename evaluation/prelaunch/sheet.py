"""The texts that a study would show."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from annotation.bulk import in_parts
from annotation.corpus.selecting import system_ids
from annotation.models import Dataset, Item, Response
from evaluation.prelaunch.wording import cut_to, in_one_style, without_leftovers

EXAMPLES = 3
SLACK = 1.25  # times an item's shortest response, to which the others are cut


@dataclass(frozen=True)
class Example:
    item: str
    context: str
    responses: list[tuple[str, str]]  # a label, and the text


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    fix: str  # what it would do
    examples: list[Example]
    items: list[int] = field(default_factory=list)  # that the fix leaves out
    systems: list[str] = field(default_factory=list)  # that it rewrites
    advice: str = ""  # for the researcher, not for a report


@dataclass(frozen=True)
class Sheet:
    dataset: Dataset
    items: dict[int, Item]
    texts: dict[str, dict[int, str]]  # by system and item

    @classmethod
    def of(cls, dataset: Dataset, systems: Sequence[str], ids: Sequence[int]) -> Sheet:
        names = {pk: name for name, pk in system_ids(dataset, systems).items()}
        items, texts = dict[int, Item](), defaultdict[int, dict[int, str]](dict)
        for part in in_parts(ids):
            items |= Item.objects.only("key", "context", "split").in_bulk(part)
            for item, system, text in Response.objects.filter(
                item__in=part, system__in=names, number=0
            ).values_list("item", "system", "text"):
                texts[system][item] = text
        return cls(dataset, {pk: items[pk] for pk in ids}, {name: texts[pk] for pk, name in names.items()})

    def rewritten(self, system: str, item: int, kind: str) -> str:
        """A response after the fix of this kind."""
        text = self.texts[system][item]
        if kind == "leftovers":
            return without_leftovers(text, self.items[item].context)
        if kind == "style":
            return in_one_style(text)
        return cut_to(text, SLACK * min(len(own[item]) for own in self.texts.values() if item in own))

    def previews(self, items: Sequence[int], systems: Sequence[str], kind: str) -> list[Example]:
        """Examples in which each response that the fix would change is followed by its new text."""
        examples = self.examples(items, systems)
        for pk, example in zip(items, examples, strict=False):
            for place, (name, text) in reversed(list(enumerate(example.responses, 1))):
                if (fixed := self.rewritten(name, pk, kind)) != text:
                    example.responses.insert(place, (f"{name}, after the fix", fixed))
        return examples

    def examples(self, items: Sequence[int], systems: Sequence[str] = ()) -> list[Example]:
        return [
            Example(
                self.items[pk].key,
                self.items[pk].context,
                [(name, self.texts[name][pk]) for name in systems or self.texts if pk in self.texts[name]],
            )
            for pk in items[:EXAMPLES]
        ]
