from dataclasses import dataclass, field


@dataclass(frozen=True)
class Example:
    text: str
    context: str = ""  # what the text replies to
    label: str = ""
    group: str = ""  # its conversation or post, which stays on one side of a split
    rationales: list[tuple[int, int]] | None = field(default=None, compare=False)  # spans of the text
