from django import template

from annotation.models import Study
from annotation.protocols import get_protocol
from annotation.studies.caveats import caveats_in_words

register = template.Library()
register.filter(caveats_in_words)


@register.filter
def kind_of_study(study: Study) -> str:
    protocol = get_protocol(study.settings["protocol"])
    usual, asked = {one.key for one in protocol.criteria}, {one["key"] for one in study.settings["criteria"]}
    return protocol.plain_title if study.imported or (usual and usual.isdisjoint(asked)) else protocol.title
