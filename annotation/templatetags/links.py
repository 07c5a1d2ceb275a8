from django import template

from annotation.links import absolute, crowd_link
from annotation.models import Study

register = template.Library()
register.filter("absolute", absolute)


@register.filter
def prolific_link(study: Study) -> str:
    """With the placeholder that Prolific fills in for each participant."""
    return crowd_link(study) + "?PROLIFIC_PID={{%PROLIFIC_PID%}}"
