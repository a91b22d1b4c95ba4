from django import template

from analysis.judges import judges_of

register = template.Library()
register.filter("judges", judges_of)
