"""Fills in the templates. A book's words reach a page only through here, and are escaped on the way."""

from __future__ import annotations

import base64
import hashlib
from functools import cache
from importlib.resources import files

import jinja2

from rulelang.amend.sharing import short_label
from rulelang.citations import natural
from rulelang.diagnostics import plural
from rulelang.paths import shortened
from rulelang.report.odds import percent
from rulelang.report.pages.squares import least_width
from rulelang.report.pages.words import has_level_signs
from rulelang.report.text import harmless
from rulelang.spelling import spaced, titled

_SCRIPTS = ("page.js", "odds.js", "maps.js", "search.js")


def in_natural_order(names: list[str]) -> list[tuple[int, str]]:
    """Each with its place in the list."""
    return sorted(enumerate(names), key=lambda pair: natural(pair[1].casefold()))


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: shortened(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {
        x.__name__: x
        for x in (
            spaced,
            titled,
            percent,
            plural,
            short_label,
            least_width,
            has_level_signs,
            in_natural_order,
        )
    }
    return made


def fill(template: str, **values: object) -> str:
    script = "\n".join((files(__package__) / "templates" / x).read_text(encoding="utf-8") for x in _SCRIPTS)
    # The page allows itself this one script and no requests, as a second guard behind the escaping.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return harmless(environment().get_template(template).render(values, script=script, digest=digest))
