"""A chat model behind an OpenAI-compatible address. Importing this needs the `models` extra."""

import os
import random
import threading
import zlib
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import asdict
from typing import Any

import openai

from annotation.errors import InputError, counted, quoted
from generation.chat.base import Asking, ChatModel, Completion, Ending, as_messages, estimated_tokens
from generation.jobs.progress import Answers, Progress, Question

OPENAI = "https://api.openai.com/v1"
TRIES = 8
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 120  # seconds
ENDINGS: dict[str, Ending] = {"length": "cut_off", "content_filter": "refused"}


def key_for(address: str) -> str:
    """OpenAI's key goes only to the address that it is for. A local server takes any."""
    own = address == (os.environ.get("OPENAI_BASE_URL") or OPENAI).rstrip("/")
    return (own and os.environ.get("OPENAI_API_KEY")) or os.environ.get("EMPATHY_API_KEY") or "none"


class ApiChat:
    def __init__(self, settings: ChatModel, asking: Asking, progress: Progress) -> None:
        self.settings, self.asking, self.progress = settings, asking, progress
        # The client's own retries would also repeat a request that an empty quota refused.
        self.client = openai.OpenAI(base_url=settings.api, api_key=key_for(settings.api), max_retries=0)
        # Some local servers ignore max_completion_tokens, so it is used only once max_tokens is refused.
        self.options: dict[str, Any] = {"max_tokens": asking.limit, "temperature": asking.temperature}
        self.stopping = threading.Event()
        self.notes: deque[str] = deque()
        self.usage = progress.provenance.setdefault("usage", {"tokens": 0, "requests": 0})

    def answer(self, questions: list[Question]) -> Iterator[Answers]:
        """After a fatal error no request is sent, and the replies already under way are still saved."""
        most = {asked: estimated_tokens(asked) + self.asking.limit for asked in questions}
        self.progress.log(
            f"{self.asking.stage}: {counted(len(most), 'request')}, about {sum(most.values()):,} tokens."
        )
        waiting, sent = deque(questions), dict[Future[Any], Question]()
        failure: BaseException | None = None
        with ThreadPoolExecutor(self.settings.concurrency) as pool:
            while sent or (waiting and not failure):
                while waiting and not failure and len(sent) < self.settings.concurrency:
                    reserved = sum(most[asked] for asked in (*sent.values(), waiting[0]))
                    if self.usage["tokens"] + reserved <= self.settings.token_cap:
                        asked = waiting.popleft()
                        sent[pool.submit(self._request, asked)] = asked
                    elif sent:
                        break
                    else:
                        failure = self._over_cap(len(waiting))
                for future in wait(sent, return_when=FIRST_COMPLETED).done:
                    asked = sent.pop(future)
                    while self.notes:
                        self.progress.log(self.notes.popleft())
                    if future.exception():
                        failure = failure or future.exception()
                        self.stopping.set()
                    elif found := future.result():
                        self.usage["tokens"] += found.tokens
                        self.usage["requests"] += 1
                        yield {asked: asdict(found)}
        if failure:
            raise failure

    def _over_cap(self, left: int) -> InputError:
        return InputError(
            f"Stopped at the cap of {self.settings.token_cap:,} tokens, with {self.usage['tokens']:,} used "
            f"and {left:,} requests to go. Run it again with a higher token_cap; no reply is paid for twice."
        )

    def _request(self, asked: Question) -> Completion | None:
        """None if the run stopped while it waited."""
        problem = ""
        for tried in range(TRIES):
            options = dict(self.options)
            try:
                if found := self._send(asked, options):
                    return found
                problem, pause = f"{self.settings.api} did not answer as a chat API does", None
            except openai.APIConnectionError as error:
                problem, pause = f"{self.settings.api} could not be reached ({error.message})", None
            except openai.APIStatusError as error:
                if ending := self._about_the_prompt(error):
                    return Completion("", ending, 0)
                if self._adapt(error, options):
                    continue
                problem, pause = self._passing(error), error.response.headers.get("retry-after")
            seconds = (
                float(pause) if pause and pause.replace(".", "", 1).isdecimal() else FIRST_PAUSE * 2**tried
            )
            self.notes.append(f"{problem}. Waiting {seconds:g} s.")
            if tried + 1 < TRIES and self.stopping.wait(min(seconds, LONGEST_PAUSE) * random.uniform(1, 1.2)):
                return None
        raise InputError(f"Gave up after {TRIES} tries: {problem}.")

    def _send(self, asked: Question, options: dict[str, Any]) -> Completion | None:
        seed: dict[str, Any] = {"seed": zlib.crc32(asked[0].encode()) >> 1} if self.asking.temperature else {}
        messages: Any = as_messages(asked)
        reply = self.client.chat.completions.create(
            model=self.settings.model, messages=messages, **options | seed
        )
        if not getattr(reply, "choices", None):
            return None
        choice, self.usage["model"] = reply.choices[0], reply.model
        text = (choice.message.refusal or choice.message.content or "").replace("\0", "")
        tokens = (reply.usage and reply.usage.total_tokens) or estimated_tokens((*asked, text))
        return Completion(
            text, "refused" if choice.message.refusal else ENDINGS.get(choice.finish_reason, "whole"), tokens
        )

    def _about_the_prompt(self, error: openai.APIStatusError) -> Ending | None:
        if error.code == "content_filter":
            return "refused"
        too_long = error.code == "context_length_exceeded" or error.type == "exceed_context_size_error"
        return "too_long" if too_long or "maximum context length" in error.message else None

    def _adapt(self, error: openai.APIStatusError, sent: dict[str, Any]) -> bool:
        """Reasoning models refuse max_tokens, and any temperature but their own."""
        if error.status_code != 400 or error.param not in sent or error.param == "max_completion_tokens":
            return False
        if self.options.pop(error.param, None) is not None:
            self.usage["refused"] = sorted({*self.usage.get("refused", []), error.param})
            self.notes.append(f"The model refuses {error.param}, so it is no longer sent.")
        if error.param == "max_tokens":
            self.options["max_completion_tokens"] = self.asking.limit
        return True

    def _passing(self, error: openai.APIStatusError) -> str:
        """Describes an error that waiting may cure, and raises any other."""
        said = error.body.get("message") if isinstance(error.body, dict) else None
        cause = f"{self.settings.api} answered {error.status_code}: {quoted(str(said or error.message), 300)}"
        if "insufficient_quota" in (error.type, error.code):
            raise InputError(
                f"The account's quota is used up. Add credit, then retry; what was paid for is kept. {cause}"
            )
        if error.status_code in (401, 403):
            raise InputError(
                f"The key was refused. Check OPENAI_API_KEY or EMPATHY_API_KEY on the worker. {cause}"
            )
        if error.status_code not in (408, 409, 429) and error.status_code < 500:
            raise InputError(f"Check the address and the model's name. {cause}")
        return cause
