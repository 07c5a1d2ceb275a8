"""The usual names of the three parts of a corpus."""

import re

TRAIN, VALIDATION, TEST = "train", "validation", "test"
SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["valid", "validation", "val", "dev"], VALIDATION),
    "test": TEST,
}


def split_in_name(file_name: str) -> str:
    """Empty unless the name has exactly one."""
    found = {SPLIT_NAMES[word] for word in re.findall("[a-z]+", file_name.casefold()) if word in SPLIT_NAMES}
    return found.pop() if len(found) == 1 else ""


def spellings(split: str) -> str:
    """A regular expression for a split's names."""
    return "^(" + "|".join(name for name, meaning in SPLIT_NAMES.items() if meaning == split) + ")$"
