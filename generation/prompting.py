"""How a causal model's prompts and replies become tokens. Importing this needs the `models` extra."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from jinja2 import TemplateError

from annotation.corpus.turns import Turn
from annotation.errors import InputError
from generation.loading import load_config, load_tokenizer, vocabulary_of
from generation.locations import Located

MAX_CONTEXT = 4096  # tokens; beyond it a batch's attention outgrows an ordinary machine's memory
Exchange = tuple[list[int], list[int]]  # the tokens of a prompt, and of a reply to it


@dataclass(frozen=True)
class Prompt:
    text: str
    tokens: list[int]
    shortened: bool = False


class Prompter:
    """It needs no weights."""

    def __init__(self, source: Located) -> None:
        config = load_config(source).get_text_config()
        self.tokenizer = load_tokenizer(source)
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.vocabulary = vocabulary_of(self.tokenizer)
        self.context: int = min(MAX_CONTEXT, getattr(config, "max_position_embeddings", MAX_CONTEXT))
        added = self.tokenizer.added_tokens_decoder
        self._special = {number: token.content for number, token in added.items() if token.special}

    def whole_prompt(self, instruction: str, turns: Sequence[Turn]) -> Prompt:
        """However long it is."""
        plain = [Turn(speaker=turn["speaker"], text=self._as_plain_text(turn["text"])) for turn in turns]
        text = self._render(instruction, plain)
        return Prompt(text, self._tokens(text, not self.tokenizer.chat_template))

    def prompt(self, instruction: str, turns: Sequence[Turn], reserve: int) -> Prompt:
        """What does not fit beside `reserve` new tokens is cut from the start of the conversation."""
        kept, shortened = [turn.copy() for turn in turns], False
        while kept[-1]["text"]:
            whole = self.whole_prompt(instruction, kept)
            if (excess := len(whole.tokens) + reserve - self.context) <= 0:
                return Prompt(whole.text, whole.tokens, shortened)
            shortened = True
            if len(kept) > 1:
                del kept[0]
            else:
                words = kept[0]["text"]
                kept[0]["text"] = words[max(1, len(words) * excess // len(whole.tokens)) :]
        raise InputError(f"The instruction and {reserve} new tokens fill the model's {self.context} tokens.")

    def reply_tokens(self, reply: str) -> list[int]:
        """As they follow a prompt, without the end token."""
        return self._tokens(self._gap + self._as_plain_text(reply.strip()))

    def scored_tokens(self, reply: str) -> list[int]:
        """For perplexity, a reply gets at most half of the context."""
        return self.reply_tokens(reply)[: self.context // 2]

    @cached_property
    def end_token(self) -> int | None:
        """What closes a reply. A chat template's need not be the tokeniser's end of text."""
        after = ""
        if self.tokenizer.chat_template:
            messages = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "REPLY"}]
            after = self.tokenizer.apply_chat_template(messages, tokenize=False).partition("REPLY")[2]
        closing = (token for token in self._tokens(after) if token in self._special)
        return next(closing, self.tokenizer.eos_token_id)

    @cached_property
    def _gap(self) -> str:
        return " " * (not self._render("Reply.", [Turn(speaker=True, text="Hello")])[-1].isspace())

    def _tokens(self, text: str, with_start: bool = False) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=with_start)["input_ids"])

    def _as_plain_text(self, text: str) -> str:
        """Users' text must not become a control token."""
        for token in self._special.values():
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text

    def _render(self, instruction: str, turns: Sequence[Turn]) -> str:
        if not self.tokenizer.chat_template:
            lines = [f"{'Speaker' if turn['speaker'] else 'Listener'}: {turn['text']}" for turn in turns]
            return "\n".join([instruction, "", *lines, "Listener:"])
        messages = [
            {"role": "user" if turn["speaker"] else "assistant", "content": turn["text"]} for turn in turns
        ]
        if not turns[0]["speaker"]:  # many templates insist that the user speaks first
            messages.insert(0, {"role": "user", "content": "…"})
        try:
            return self._chat([{"role": "system", "content": instruction}, *messages])
        except TemplateError:  # some templates refuse a system message
            messages[0]["content"] = f"{instruction}\n\n{messages[0]['content']}"
            return self._chat(messages)

    def _chat(self, messages: list[dict[str, str]]) -> str:
        return str(self.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))
