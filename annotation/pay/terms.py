import re
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from annotation.corpus.filters import Settings
from annotation.errors import validated
from annotation.models import Study

SYMBOLS = {"GBP": "£", "USD": "$"}
LEAST_HOURLY = {"GBP": 600, "USD": 800}  # in cents: Prolific's minimum, on the median time


def _as_typed(amount: Any) -> Any:
    """Such as £2.50 or 2,50."""
    return re.sub(r",(?=\d{1,2}$)", ".", amount.strip(" £$")) if isinstance(amount, str) else amount


Money = Annotated[Decimal, Field(ge=0, le=1000, decimal_places=2), BeforeValidator(_as_typed)]


class Terms(Settings):
    """Unlike a study's design, these can change at any time."""

    currency: Literal["GBP", "USD"] = "GBP"
    reward: Money = Field(Decimal(0), description="For completing the study.")
    bonus: Money = Field(Decimal(0), description="On top, for everyone who completed it.")
    screened_out: Money = Field(Decimal(0), title="For failing the quiz", description="Paid as a bonus.")
    prolific_study: str = Field(
        "", pattern=r"^[0-9a-zA-Z]{0,64}$", title="Prolific's study id", description="For its API."
    )

    def money(self, cents: float) -> str:
        return f"{SYMBOLS[self.currency]}{cents / 100:,.2f}"


def cents(amount: Decimal) -> int:
    return int(amount * 100)


def terms_of(study: Study) -> Terms:
    return Terms.model_validate(study.pay)


def change_terms(study: Study, **changes: object) -> None:
    study.pay = validated(Terms, study.pay | changes).model_dump(mode="json")
    study.save(update_fields=["pay"])
