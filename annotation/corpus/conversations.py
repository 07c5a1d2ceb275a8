"""Which items belong together, and so must stay on one side of a split."""

from collections.abc import Callable

from annotation.corpus.utterances import conversation_of
from annotation.models import Attribute, Dataset

COLUMNS = r"^(conv|conversation|dialogue|dialog)[ _-]?id$"


def conversations(dataset: Dataset) -> Callable[[str], str]:
    """From an item's id to its conversation: by a column that names it, or else by the id itself."""
    named = Attribute.objects.filter(item__dataset=dataset, name__iregex=COLUMNS)
    ids = dict(named.values_list("item__key", "value"))
    return lambda key: ids.get(key) or conversation_of(key)
