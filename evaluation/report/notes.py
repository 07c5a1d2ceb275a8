"""What only the researcher knows about a study."""

from pydantic import Field

from annotation.corpus.filters import Settings
from annotation.models import Study
from annotation.names import Text

NOT_RECORDED = "Not recorded."


class Notes(Settings):
    raters: Text = Field(
        "", max_length=2000, title="Who the raters are", description="Expertise, language, screeners."
    )
    pay: Text = Field("", max_length=2000, description="Beyond a crowd's reward, which is filled in.")
    ethics: Text = Field(
        "", max_length=2000, title="Ethics review", description="Who approved it, and its number."
    )

    def store(self, study: Study) -> None:
        Study.objects.filter(pk=study.pk).update(datasheet=self.model_dump())
