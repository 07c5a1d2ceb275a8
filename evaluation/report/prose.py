from collections.abc import Iterable


def joined(words: Iterable[str]) -> str:
    *others, last = list(words) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def sentences(*parts: object) -> str:
    return " ".join(str(part) for part in parts if part)
