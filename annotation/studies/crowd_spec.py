"""The parts of a spec that are about strangers: how they enter and leave, their steps, and their checks."""

import math
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from annotation.corpus.filters import Settings
from annotation.names import Name, Text

PROLIFIC_ID = "PROLIFIC_PID"
# By outcome, the field that holds its code.
CODES = {
    "completed": "completion_code",
    "failed_check": "failed_check_code",
    "screened_out": "screened_out_code",
    "no_consent": "no_consent_code",
}
CONTENT_WARNING = (
    "You will read real messages from people who are having a hard time. Some may describe grief, abuse, "
    "self-harm or thoughts of suicide."
)

Code = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Address = Annotated[str, Field(max_length=2000, pattern=r"^(https?://[^\s\x00]+)?$")]
Prose = Annotated[Text, Field(max_length=50_000)]
Rate = Annotated[float, Field(ge=0, le=0.5)]


def rounded_up(count: float) -> int:
    """A share of a number, in which 0.1 times 30 is 3."""
    return math.ceil(round(count, 6))


class Crowd(Settings):
    platform: Literal["prolific", "other", "anonymous"] = "prolific"
    id_parameter: str = Field(
        PROLIFIC_ID,
        pattern=r"^[\w.\-]+$",  # with a count in it, the compiled pattern takes 6 MB
        max_length=60,
        title="Id parameter",
        description="The part of the link that holds a person's id.",
    )
    tasks_per_rater: int = Field(20, ge=1, le=1000, description="Checks come on top.")
    lease_minutes: int = Field(
        60, ge=1, le=7 * 24 * 60, description="Of silence, after which a person's open seats return."
    )
    keep_out: list[Name] = Field([], max_length=200)  # earlier studies, whose people cannot enter

    completion_code: Code = ""
    failed_check_code: Code = ""
    screened_out_code: Code = ""
    no_consent_code: Code = ""
    completed_url: Address = ""
    failed_check_url: Address = ""
    screened_out_url: Address = ""
    no_consent_url: Address = ""

    @model_validator(mode="after")
    def _check_codes(self) -> Self:
        codes = [code for name in CODES.values() if (code := getattr(self, name).strip())]
        if self.platform == "prolific" and not self.completion_code.strip():
            raise ValueError("Prolific needs a completion_code")
        if len(set(codes)) < len(codes):
            raise ValueError("each way of leaving needs a code of its own")
        return self

    def lease_end(self) -> datetime:
        return datetime.now(UTC) + timedelta(minutes=self.lease_minutes)


class Question(Settings):
    text: Annotated[Text, Field(min_length=1, max_length=1000)]
    choices: list[Name] = Field([], max_length=20)  # without any, the answer is free text

    @model_validator(mode="before")
    @classmethod
    def _from_text_alone(cls, data: Any) -> Any:
        return {"text": data} if isinstance(data, str) else data


class Steps(Settings):
    consent: Prose = Field(
        "",
        title="Consent form",
        description="With a text, nobody sees a task before agreeing to it.",
        json_schema_extra={"multiline": True},
    )
    content_warning: Prose = Field(
        CONTENT_WARNING, description="Shown above the consent form.", json_schema_extra={"multiline": True}
    )
    guidelines: bool = Field(False, title="Show the guidelines on a page of their own first")
    quiz_pass: float = Field(0.75, gt=0, le=1, title="Share of the quiz to get right")
    skipping: bool = Field(True, title="Let raters skip a distressing item, or report a broken one")
    survey: list[Question] = Field([], max_length=10)

    @field_validator("survey")
    @classmethod
    def _distinct(cls, questions: list[Question]) -> list[Question]:
        if len({question.text for question in questions}) < len(questions):
            raise ValueError("a question is asked twice")
        return questions


class Checks(Settings):
    """Each rate is a share of a rater's real tasks, rounded up."""

    attention: Rate = Field(0, title="Attention checks", description="0.1 adds one for every ten tasks.")
    gold: Rate = Field(
        0, title="Known-answer checks", description="From your known items, each at most once."
    )
    repeats: Rate = Field(0, description="An earlier task, in another order.")
    allowed_failures: int = Field(
        1, ge=0, le=100, description="Of attention checks. Prolific allows rejection after two."
    )


class KnownItem(Settings):
    """An item whose right answer is known. It never enters the results."""

    use: Literal["practice", "quiz", "gold"]
    context: Annotated[Text, Field(min_length=1, max_length=50_000)]
    responses: list[Prose] = Field(min_length=1, max_length=6)
    best: int | None = Field(None, ge=1)  # A/B and rating: the response that wins, counted from 1
    criterion: Text = ""  # that it wins on; the first by default
    causes: list[Prose] = []  # cause: quotations from the context
    explanation: Prose = ""
