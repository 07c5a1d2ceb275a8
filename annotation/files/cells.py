"""Any value as a cell of text, within the limit on nesting."""

from itertools import chain
from typing import Any

import orjson

from annotation.files.table import JsonCell
from annotation.files.text import (
    decode,
    with_lf,
)

MAX_DEPTH = 32  # of lists and objects within one value
TOO_DEEP = f"a value is nested more than {MAX_DEPTH} levels deep, which is the limit"


def json_value(cell: str) -> Any:
    """Raises ValueError unless it is JSON within the limit on nesting."""
    try:
        value = orjson.loads(str(cell))
    except orjson.JSONDecodeError as error:
        raise ValueError(TOO_DEEP if too_deep(error) else f"not valid JSON ({error.msg})") from None
    if isinstance(value, list | dict):
        check_depth(value)
    return value


def too_deep(error: orjson.JSONDecodeError) -> bool:
    return "depth" in error.msg or "recursion" in error.msg


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (one.values() if isinstance(one, dict) else one for one in level)
        if not (level := [one for one in chain.from_iterable(inner) if isinstance(one, list | dict)]):
            return
    raise ValueError(TOO_DEEP)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return with_lf(value)
    if value is None or value != value:  # or NaN
        return ""
    if isinstance(value, bytes):
        return with_lf(decode(value))
    if isinstance(value, list | dict):
        check_depth(value)
        return JsonCell(orjson.dumps(value, default=str).decode())
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)
