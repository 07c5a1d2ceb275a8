from pydantic import Field

from annotation.corpus.filters import Settings


class TrainingSettings(Settings):
    epochs: int = Field(3, ge=0, le=100, description="The one that does best on validation data is kept.")
    learning_rate: float = Field(
        2e-5, gt=0, le=1, description="The peak, between a warm-up and a linear decay."
    )
    batch_size: int = Field(32, ge=1, le=1024)
    seed: int = Field(1, ge=0, lt=2**32, description="Decides the split, the order and the starting weights.")
