"""What someone wants, feels or intends: from COMET, from a model trained here, or from a chat model."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, Self

from pydantic import Field

from annotation.errors import InputError
from annotation.models import Project
from generation.chat.base import Address, Asking, Chat, ChatLimits, ChatModel, Requests, question
from generation.jobs.progress import Answerer, Progress, Question
from generation.locations import Location
from generation.trained import checkpoint_or_trained, choose_model, models_of

TASK = "commonsense"
WANT, REACT, INTENT = "xWant", "xReact", "xIntent"
RESULTS = 5
CHAT_TOKENS = 40
Query = tuple[str, str]  # a text, and a relation
Inferred = dict[Query, list[str]]

ASKED = {
    WANT: ("what the speaker probably wants next", "to rest; to tell a friend; to try again tomorrow"),
    REACT: ("how the speaker probably feels", "tired; disappointed; worried"),
    INTENT: ("why the speaker probably said it", "to explain; to get sympathy; to share the news"),
}
SAMPLE = "I studied all night and still failed the test."
THINKING = re.compile(r"<(think|thinking|reasoning)>.*?(</\1>|\Z)|\A.*</think>", re.DOTALL | re.IGNORECASE)


class Knowledge(ChatLimits):
    commonsense: Literal["auto", "checkpoint", "trained", "chat"] = Field(
        "auto",
        title="Commonsense from",
        description="auto: a named checkpoint, else the project's trained model, else the chat model.",
    )
    commonsense_model: Location = Field("", description="The COMET-BART checkpoint, or another chat model.")
    commonsense_api: Address = Field("", title="Commonsense API address", description="Of that chat model.")
    commonsense_number: int | None = Field(None, description="Of the trained model; by default the newest.")
    gen_marker: bool = Field(
        True, title="The checkpoint's input ends in [GEN] (not for COMET's _aaai checkpoint)"
    )

    def with_source(self, project: Project, chat: ChatModel | None) -> Self:
        source: str = self.commonsense
        if source in ("auto", "chat") and self.commonsense_api and not self.commonsense_model:
            raise InputError("With commonsense_api, give commonsense_model too: its name at that address.")
        if source == "auto":
            trained = self.commonsense_number or models_of(project).filter(task=TASK).exists()
            named = "chat" if self.commonsense_api else "checkpoint"
            source = named if self.commonsense_model else "trained" if trained or not chat else "chat"
        changes: dict[str, object] = {"commonsense": source}
        if source == "trained":
            changes["commonsense_number"] = choose_model(project, TASK, self.commonsense_number).pk
        elif source == "chat" and chat and not self.commonsense_model:
            changes |= {"commonsense_model": chat.model, "commonsense_api": chat.api}
        elif not self.commonsense_model:
            raise InputError(f"Commonsense from a {source} model needs its name in commonsense_model.")
        return self.model_copy(update=changes)

    def requests_for(self, queries: Iterable[Query]) -> Requests:
        return dict.fromkeys(map(_as_question, queries), CHAT_TOKENS) if self.commonsense == "chat" else {}

    def describe(self) -> str:
        return f"{self.commonsense} {self.commonsense_number or self.commonsense_model}"


def cleaned(phrases: Iterable[str]) -> list[str]:
    """Without repeats, and without the "none" that ATOMIC's writers put where nothing applied."""
    found: dict[str, str] = {}
    for phrase in phrases:
        phrase = " ".join(re.sub(r"^\s*(\d+[.)]|[-*•])\s*", "", phrase).split()).strip(' .;,*"')
        if phrase.casefold() not in ("", "none"):
            found.setdefault(phrase.casefold(), phrase)
    return list(found.values())[:RESULTS]


def infer(knowledge: Knowledge, project: Project, queries: Iterable[Query], progress: Progress) -> Inferred:
    """No text is inferred twice for a dataset. `knowledge` must have its source."""
    queries, stage = list(dict.fromkeys(queries)), "Inferring commonsense"
    if knowledge.commonsense == "chat":
        return _from_chat(knowledge, queries, Asking(stage, CHAT_TOKENS), progress)
    trained = knowledge.commonsense == "trained"
    checkpoint, marker = knowledge.commonsense_model * (not trained), knowledge.gen_marker or trained
    _, revision, fetch = checkpoint_or_trained(
        project, TASK, checkpoint, knowledge.commonsense_number, progress
    )

    def load() -> Answerer:
        from generation.causality.comet import Comet

        return Comet(fetch(), marker, progress).answer

    found = progress.ask(stage, f"comet|{revision}|{marker}", queries, load)
    return {query: cleaned(found[query]) for query in queries}


def _as_question(query: Query) -> Question:
    wanted, answer = ASKED[query[1]]
    instruction = f"List {wanted}, as up to {RESULTS} short phrases with semicolons between them."
    return question("", instruction, [SAMPLE, answer, query[0]])


def _from_chat(
    knowledge: Knowledge, queries: Sequence[Query], asking: Asking, progress: Progress
) -> Inferred:
    limits = knowledge.model_dump(include=set(ChatLimits.model_fields))
    chat = Chat(
        ChatModel(model=knowledge.commonsense_model, api=knowledge.commonsense_api, **limits), progress
    )
    questions = list(map(_as_question, queries))
    found = {}
    for query, reply in zip(queries, chat.complete(asking, questions), strict=True):
        phrases = re.split(r"[;\n]", THINKING.sub("", reply.text)) if reply.ending != "refused" else []
        found[query] = cleaned(phrases[:-1] if reply.ending == "cut_off" else phrases)
    return found
