"""Fills in the desk's templates, which build on those of the pages and are escaped as those are."""

from __future__ import annotations

from functools import cache

import jinja2

from rulelang.paths import short_name
from rulelang.report.balance import in_points
from rulelang.report.pages import templating
from rulelang.report.text import harmless
from rulelang.spelling import capital


@cache
def _environment() -> jinja2.Environment:
    pages = templating.environment()
    assert pages.loader
    made = pages.overlay(loader=jinja2.ChoiceLoader([jinja2.PackageLoader(__package__), pages.loader]))
    made.filters = made.filters | {x.__name__: x for x in (in_points, capital, short_name)}
    return made


def fill(template: str, **values: object) -> str:
    return harmless(_environment().get_template(template).render(values))
