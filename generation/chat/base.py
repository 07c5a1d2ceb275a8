from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from annotation.corpus.filters import Settings
from generation.jobs.progress import Answerer, Progress, Question
from generation.locations import Location

BYTES_PER_TOKEN = 3.5  # English runs at about 4, so estimates err on the high side
TOKENS_PER_MESSAGE = 5
Requests = dict[Question, int]  # each with the most tokens that its reply may have
Ending = Literal["whole", "cut_off", "refused", "too_long"]  # the last is of the prompt


def _address(api: str) -> str:
    if api and ((url := urlsplit(api)).scheme not in ("http", "https") or not url.hostname or url.query):
        raise ValueError("an address looks like http://127.0.0.1:8000/v1")
    return api.rstrip("/")


Address = Annotated[Location, AfterValidator(_address)]


class ChatLimits(Settings):
    concurrency: int = Field(
        8, ge=1, le=256, description="Requests at once, or a local chat model's batch size."
    )
    token_cap: int = Field(
        2_000_000, ge=1, description="A job stops before it sends and receives more over an API."
    )


class ChatModel(ChatLimits):
    model: Location = Field(
        min_length=1,
        title="Chat model",
        description="A Hugging Face model id or, with an address, its name there.",
    )
    api: Address = Field(
        "",
        title="API address",
        description="Such as https://api.openai.com/v1. Only site administrators can name one. Empty runs "
        "the model on the worker.",
    )


@dataclass(frozen=True)
class Asking:
    """What the requests of one stage have in common."""

    stage: str
    limit: int  # tokens in a reply
    temperature: float = 0
    labels: Sequence[str] = ()  # a local model is made to start a line with each
    choices: Sequence[Sequence[str]] = ()  # and to end it with one of these


@dataclass(frozen=True)
class Completion:
    text: str
    ending: Ending
    tokens: int  # sent and received

    @property
    def answered(self) -> bool:
        return self.ending in ("whole", "cut_off")


def question(seed: str, instruction: str, messages: Sequence[str]) -> Question:
    """`messages` alternate, from the user's first to the user's last."""
    return seed, instruction, *messages


def as_messages(asked: Question) -> list[dict[str, str]]:
    turns = ({"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(asked[2:]))
    return [{"role": "system", "content": asked[1]}, *turns]


def estimated_tokens(asked: Question) -> int:
    """A hosted model's tokeniser is not known."""
    return sum(TOKENS_PER_MESSAGE + ceil(len(text.encode()) / BYTES_PER_TOKEN) for text in asked[1:])


def token_count(requests: Requests) -> dict[str, int]:
    return {
        "requests": len(requests),
        "sent": sum(map(estimated_tokens, requests)),
        "received_at_most": sum(requests.values()),
    }


class Chat:
    """Every reply is saved as it arrives, under its prompt and settings."""

    def __init__(self, settings: ChatModel, progress: Progress) -> None:
        self.settings, self.progress = settings, progress
        self.source = None if settings.api else progress.locate(settings.model)
        self.revision = self.source.revision if self.source else settings.api

    def complete(self, asking: Asking, questions: Sequence[Question]) -> list[Completion]:
        labels = () if self.settings.api else (*asking.labels, *asking.choices)
        signature = (
            f"chat|{self.settings.model}|{self.revision}|{asking.limit}|{asking.temperature:g}|{labels}"
        )

        def load() -> Answerer:
            if self.source:
                from generation.chat.local import LocalChat

                return LocalChat(self.source, self.settings, asking, self.progress).answer
            from generation.chat.api import ApiChat

            return ApiChat(self.settings, asking, self.progress).answer

        # A prompt that was too long cost nothing, and may fit once the server's context is larger.
        found = self.progress.ask(
            asking.stage, signature, questions, load, lambda one: one["ending"] != "too_long"
        )
        return [Completion(**found[asked]) for asked in questions]
