"""What commonsense is asked about each side of a conversation."""

from collections.abc import Iterable

from generation.causality.commonsense import INTENT, REACT, WANT, Query
from generation.causality.retrieval import Example
from generation.methods.base import Input


def about_user(one: Input | Example) -> list[Query]:
    return [(one.turns[-1]["text"], WANT), (one.turns[-1]["text"], REACT)]


def about_users(inputs: Iterable[Input]) -> list[Query]:
    return [query for one in inputs for query in about_user(one)]


def about_reply(reply: str) -> list[Query]:
    return [(reply, INTENT), (reply, REACT)]
