"""What a whole comparison would send to a chat model, found without asking it."""

from collections.abc import Sequence

from annotation.bulk import in_parts
from annotation.models import Dataset, Response
from annotation.names import REFERENCE
from evaluation.comparison.spec import ComparisonSpec
from generation.causality.queries import about_reply, about_users
from generation.causality.t5_training import T5_RECIPES, training_requests
from generation.chat.base import Requests
from generation.jobs.progress import Progress
from generation.methods.base import inputs_of
from generation.methods.few_shot import FewShotCausality
from generation.methods.registry import METHODS
from generation.presets import settings_for


def requests_of(dataset: Dataset, spec: ComparisonSpec, items: Sequence[int], progress: Progress) -> Requests:
    """`spec.settings` must have its source of commonsense."""
    settings, inputs, found = spec.settings, list(inputs_of(dataset, items).values()), Requests()
    for key, k in spec.runs().values():
        kind = METHODS[key]
        if key in T5_RECIPES:  # no model is trained yet, so its recipe says what it will read
            recipe = settings.t5_recipe(key, spec.selection.seed)
            found |= training_requests(dataset, recipe)
            if recipe.reads_user:
                found |= settings.requests_for(about_users(inputs))
            if not recipe.reads_system:
                continue
            kind = FewShotCausality
        method = kind.model_validate(settings_for(kind, settings.model_dump() | {"k": k}))
        found |= method.requests(dataset, inputs, progress)
    if FewShotCausality.key in spec.methods:  # its reasoning is scored against inferences from the references
        references = Response.objects.filter(system__name=REFERENCE).values_list("text", flat=True)
        texts = (text for part in in_parts(items) for text in references.filter(item__in=part))
        found |= settings.requests_for(query for text in texts for query in about_reply(text))
    return found
