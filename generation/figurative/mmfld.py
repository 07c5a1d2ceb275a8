"""A detector in the format of MMFLD (Lai et al. 2023). Importing this needs the `models` extra."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import torch

from generation.jobs.progress import Answers, Progress, Question
from generation.locations import Located
from generation.seq2seq import Seq2Seq
from generation.tensors import common_start

# As the checkpoint was trained. Lee et al. print it without the two full stops.
PROMPT = "Which figure of speech does this text contain? (A) Literal. (B) {figure}. | Text: {text}"
LITERAL = "Literal"
LONGEST = 200  # tokens
BATCH = 64


def prompt(figure: str, sentence: str) -> str:
    return PROMPT.format(figure=figure.title(), text=sentence)


class Mmfld(Seq2Seq):
    """A question is a figure and a sentence."""

    def __init__(self, source: Located, progress: Progress) -> None:
        super().__init__(source, LONGEST)
        self.progress = progress

    def loss(self, rows: Sequence[tuple[str, str, bool]]) -> Any:
        """Of questions with their right answers."""
        answers = [figure.title() if present else LITERAL for figure, _, present in rows]
        return self.answer_loss([prompt(figure, text) for figure, text, _ in rows], answers)[0]

    def answer(self, questions: list[Question]) -> Iterator[Answers]:
        """The probability of the figure's name, against that of `Literal`."""
        in_order = sorted(questions, key=lambda asked: (asked[0], -len(asked[1])))
        for _, own in groupby(in_order, key=lambda asked: asked[0]):
            yield from (found for _, found in self.progress.batches(list(own), BATCH, self._judge))

    def _judge(self, batch: Sequence[Question]) -> Answers:
        """The first token at which the two answers differ decides, as it would in greedy decoding."""
        answers = self.tokenizer([LITERAL, batch[0][0].title()])["input_ids"]
        same = common_start(answers)
        start = [[self.model.generation_config.decoder_start_token_id, *same]] * len(batch)
        with torch.inference_mode():
            logits = self.model.eval()(
                **self.encode([prompt(*asked) for asked in batch]),
                decoder_input_ids=torch.tensor(start, device=self.model.device),
                use_cache=False,
            ).logits
        chances = logits[:, -1, [answer[len(same)] for answer in answers]].float().softmax(-1)[:, 1]
        return dict(zip(batch, chances.tolist(), strict=True))
