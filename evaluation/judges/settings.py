from typing import Any, ClassVar

from pydantic import Field

from generation.chat.base import ChatModel
from generation.methods.few_shot import SMALL_CHAT

KIND = "judge"
EPSILON, MAX_EPSILON = 0.1, 0.5
EPSILON_HELP = (
    "What the alternative-annotator test allows the judge for being cheaper: 0.2 against experts, 0.15 "
    "against skilled raters, 0.1 against a crowd."
)


class Judge(ChatModel):
    presets: ClassVar[dict[str, dict[str, Any]]] = {"small": {"model": SMALL_CHAT}}

    further_items: int = Field(
        200,
        ge=0,
        le=100_000,
        description="Beyond the study's, where there are any. They narrow the prediction-powered means.",
    )
    epsilon: float = Field(EPSILON, ge=0, le=MAX_EPSILON, title="Allowance (ε)", description=EPSILON_HELP)
    thinking_tokens: int = Field(
        0, ge=0, le=65_536, description="For a model that reasons before it answers."
    )
