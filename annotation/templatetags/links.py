from django import template

from annotation.links import absolute, platform_link

register = template.Library()
register.filter(absolute)
register.filter(platform_link)
register.filter("money", lambda cents, terms: terms.money(cents))
