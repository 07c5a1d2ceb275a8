"""An instruction and the conversation, given to a causal language model without fine-tuning it."""

from typing import TYPE_CHECKING, Any

from pydantic import Field

from annotation.models import Dataset
from annotation.names import Text
from generation.figurative.tags import TAG_LIKE
from generation.jobs.progress import Progress
from generation.locations import LOCATION_HELP, Location
from generation.lora.recipes import PAPER_MODEL, PAPER_NOTE, SMALL_MODEL
from generation.methods.base import Generator, Input
from generation.methods.local import LocalGenerator, LocalMethod

if TYPE_CHECKING:
    from generation.prompting import Prompt

INSTRUCTION = (
    "You are a caring friend. Reply to what the other person said last in one or two short sentences that "
    "show you understand how they feel."
)


class ZeroShot(LocalMethod):
    key = "zero-shot"
    summary = "A local Hugging Face model replies from an instruction alone."
    presets = {
        "small": {"model": SMALL_MODEL},
        "paper": {"model": PAPER_MODEL, "four_bit": True, "max_new_tokens": 128},
    }
    notes = {"paper": PAPER_NOTE}

    model: Location = Field(min_length=1, description=LOCATION_HELP)
    instruction: Text = Field(INSTRUCTION, json_schema_extra={"multiline": True})
    four_bit: bool = Field(False, title="Load the model in 4 bits (NF4)")

    def load(self, dataset: Dataset, progress: Progress) -> Generator:
        return _Loaded(self, progress)


class _Loaded(LocalGenerator):
    def __init__(self, settings: ZeroShot, progress: Progress) -> None:
        super().__init__(settings, settings.model, settings.four_bit, None, progress)
        self.instruction = settings.instruction
        self.writes_tags = bool(TAG_LIKE.search(settings.instruction))

    def prompt(self, one: Input, reserve: int) -> tuple[Prompt, dict[str, Any]]:
        return self.model.prompt(self.instruction, one.turns, reserve), {}
