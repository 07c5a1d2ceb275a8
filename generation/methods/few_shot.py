"""A chat model replies after the most similar training dialogues, with or without Fu et al.'s Algorithm 1."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any, ClassVar, Self

from pydantic import Field

from annotation.corpus.splits import TRAIN
from annotation.models import Dataset
from annotation.names import Text
from generation.causality import prompts
from generation.causality.commonsense import Inferred, Knowledge, Query, infer
from generation.causality.queries import about_reply, about_user
from generation.causality.retrieval import Example, Retrieval, references_in, retrieve
from generation.chat.base import (
    Asking,
    Chat,
    ChatModel,
    Completion,
    Requests,
    as_messages,
    question,
)
from generation.jobs.progress import Progress, Question
from generation.methods.base import Generator, Input, Method, Output
from generation.methods.local import clean_reply

SMALL_CHAT = "HuggingFaceTB/SmolLM2-360M-Instruct"
PAPER_ENCODER = "sentence-transformers/all-mpnet-base-v2"
USUAL_INFERENCE = ["to talk to a friend"] * 5  # stands in when tokens are counted


class FewShot(Retrieval, ChatModel, Method):
    key = "few-shot"
    summary = "A chat model replies after seeing the k most similar training dialogues."
    presets = {"small": {"model": SMALL_CHAT, "guide_labels": True}, "paper": {"encoder": PAPER_ENCODER}}
    gives_losses = False
    labels: ClassVar[tuple[str, ...]] = prompts.LABELS[-1:]

    instruction: Text = Field(prompts.PLAIN_INSTRUCTION, json_schema_extra={"multiline": True})
    max_new_tokens: int = Field(
        64, ge=8, le=65_536, title="Longest reply, in tokens, with any hidden reasoning"
    )
    temperature: float = Field(0, ge=0, le=2, description="0 always takes the likeliest token.")
    guide_labels: bool = Field(False, title="Start a local model's lines with the labels, from the first try")

    def settled(self, dataset: Dataset) -> Self:
        references_in(dataset, TRAIN)
        return self

    def load(self, dataset: Dataset, progress: Progress) -> Prompted:
        return Prompted(self, dataset, progress)

    def queries(self, one: Input, examples: Sequence[Example]) -> list[Query]:
        return []

    def messages(self, one: Input, examples: Sequence[Example], inferred: Inferred) -> list[str]:
        """The most similar example comes last, next to the item."""
        shown = [(self._asked(e, inferred), self._answered(e, inferred)) for e in reversed(examples)]
        return [*(text for pair in shown for text in pair), self._asked(one, inferred)]

    def _asked(self, one: Input | Example, inferred: Inferred) -> str:
        return prompts.transcript(one.turns)

    def _answered(self, example: Example, inferred: Inferred) -> str:
        return f"{prompts.LABELS[-1]} {prompts.one_line(example.reply)}"

    def requests(self, dataset: Dataset, inputs: Sequence[Input], progress: Progress) -> Requests:
        examples, found = retrieve(dataset, inputs, self, progress), Requests()
        for one in inputs:
            inferred = dict.fromkeys(self.queries(one, examples[one.key]), USUAL_INFERENCE)
            found[question(one.key, self.instruction, self.messages(one, examples[one.key], inferred))] = (
                self.max_new_tokens
            )
            found |= self.requests_for(inferred) if isinstance(self, Knowledge) else {}
        return found


class FewShotCausality(Knowledge, FewShot):
    key = "few-shot-causality"
    summary = (
        "As few-shot, but given what each user wants and feels, the model first reasons about its own side."
    )
    labels = prompts.LABELS

    instruction: Text = Field(prompts.CAUSALITY_INSTRUCTION, json_schema_extra={"multiline": True})
    max_new_tokens: int = Field(
        128, ge=8, le=65_536, title="Longest reply, in tokens, with any hidden reasoning"
    )

    def settled(self, dataset: Dataset) -> Self:
        return super().settled(dataset).with_source(dataset.project, self)

    def queries(self, one: Input, examples: Sequence[Example]) -> list[Query]:
        return [
            *about_user(one),
            *(query for e in examples for query in (*about_user(e), *about_reply(e.reply))),
        ]

    def _asked(self, one: Input | Example, inferred: Inferred) -> str:
        known = prompts.user_knowledge(*map(inferred.__getitem__, about_user(one)))
        return f"{prompts.transcript(one.turns)}\n{known}"

    def _answered(self, example: Example, inferred: Inferred) -> str:
        reasons = (prompts.listing(inferred[query]) for query in about_reply(example.reply))
        return f"{prompts.system_knowledge(*reasons)}\n{super()._answered(example, inferred)}"


class Prompted(Generator):
    """All the work is in `prepare`, whose stages each save their answers."""

    def __init__(self, settings: FewShot, dataset: Dataset, progress: Progress) -> None:
        self.settings, self.dataset, self.progress = settings, dataset, progress
        self.chat = Chat(settings, progress)
        self.provenance = {"revision": self.chat.revision}
        self.outputs: dict[str, Output] = {}

    def prepare(self, inputs: Sequence[Input], seed: int) -> None:
        chosen, reasons = self.settings, isinstance(self.settings, Knowledge)
        examples, inferred = retrieve(self.dataset, inputs, chosen, self.progress), Inferred()
        if isinstance(chosen, Knowledge):
            queries = (query for one in inputs for query in chosen.queries(one, examples[one.key]))
            inferred = infer(chosen, self.dataset.project, queries, self.progress)
        waiting = list(inputs)
        asking = Asking("Asking the chat model", chosen.max_new_tokens, chosen.temperature)
        for tried in range(len(prompts.REMINDERS)):
            questions = [self._question(one, examples[one.key], inferred, seed, tried) for one in waiting]
            asking = replace(asking, labels=chosen.labels * bool(chosen.guide_labels or tried))
            again = []
            for one, asked, reply in zip(
                waiting, questions, self.chat.complete(asking, questions), strict=True
            ):
                parts = prompts.parse(reply.text, reasons) if reply.answered else None
                earlier = self.outputs[one.key].details if tried else {}
                shown = {"prompt": as_messages(asked), **_shown(one, examples[one.key], inferred)}
                self.outputs[one.key] = _output(one.key, reply, parts, shown, earlier)
                again += [one] * (not parts and reply.answered)
            waiting, asking = (
                again,
                replace(asking, stage="Asking again for replies that could not be parsed"),
            )

    def _question(
        self, one: Input, examples: list[Example], inferred: Inferred, seed: int, tried: int
    ) -> Question:
        """At temperature 0 the same prompt would get the same reply, so each further try adds a reminder."""
        *shown, last = self.settings.messages(one, examples, inferred)
        last += prompts.REMINDERS[tried] + "\n".join(self.settings.labels) * bool(tried)
        return question(
            f"{seed}:{one.key}" * bool(self.settings.temperature), self.settings.instruction, [*shown, last]
        )

    def generate(self, inputs: Sequence[Input], seed: int) -> Iterator[list[Output]]:
        for start in range(0, len(inputs), 500):
            yield [self.outputs[one.key] for one in inputs[start : start + 500]]


def _shown(one: Input, examples: Sequence[Example], inferred: Inferred) -> dict[str, Any]:
    """For those who inspect an output."""

    def of(owner: str, queries: list[Query]) -> dict[str, list[str]]:
        return {f"{owner} {relation}": inferred[text, relation] for text, relation in queries if inferred}

    listed = [
        asdict(e) | {"inferred": of("user", about_user(e)) | of("sys", about_reply(e.reply))}
        for e in examples
    ]
    own = of("user", about_user(one))
    every = [*own.values(), *(phrases for example in listed for phrases in example["inferred"].values())]
    return {"examples": listed, "inferred": own, "uninformed": not all(every)}


def _output(
    key: str, reply: Completion, parts: prompts.Parts | None, shown: dict[str, Any], earlier: dict[str, Any]
) -> Output:
    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    text = clean_reply(parts.reply, reply.ending == "cut_off") if parts else ""
    details = shown | {ending: reply.ending == ending for ending in ("cut_off", "refused", "too_long")}
    details |= {
        "raw": reply.text,
        "tokens": earlier.get("tokens", 0) + reply.tokens,
        "earlier": [*earlier["earlier"], earlier["raw"]] if earlier else [],
        "retried": bool(earlier),
        "trimmed": bool(parts and parts.trimmed),
        "unparsed": not parts and reply.answered,
        "copied": bool(text)
        and letters(text) in {letters(example["reply"]) for example in shown["examples"]},
    }
    return Output(
        key,
        text,
        details | ({"intent": parts.intent, "reaction": parts.reaction} if parts and parts.intent else {}),
    )
