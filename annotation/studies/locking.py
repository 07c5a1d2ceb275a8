"""Making changes to one study take turns."""

from annotation.models import Study


def lock_study(pk: int) -> Study:
    """The study as it stands now, held until the transaction ends."""
    return Study.objects.select_for_update(no_key=True).get(pk=pk)
