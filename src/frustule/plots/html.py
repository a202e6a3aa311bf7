"""Pages that are one file each: the templates, their style, and figures made inline.

A page's template lives in ``templates/``, extends ``base.html`` and fills its blocks
``title``, ``subtitle`` and ``content``. Everything passed to a template is escaped, so
a user's text stays text.
"""

from __future__ import annotations

import base64
import io
import math
from functools import cache
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render_page(template: str, /, **values: object) -> str:
    """Fill a template from ``templates/`` and return the whole page as HTML text.

    Templates can use three filters: ``figure | svg``, ``picture_bytes | data_url`` and
    ``value | number(decimals)``.
    """
    return _environment().get_template(template).render(values)


def figure_to_svg(figure: Figure) -> Markup:
    """Turn a matplotlib figure into an ``<svg>`` element, the same on every run."""
    import matplotlib

    buffer = io.StringIO()
    # Text stays text, so it can be searched; a fixed salt gives fixed element ids.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "frustule"}):
        figure.savefig(
            buffer,
            format="svg",
            bbox_inches="tight",
            metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]),
        )
    document = buffer.getvalue()
    return Markup(document[document.index("<svg") :])


def data_url(content: bytes, media_type: str = "image/png") -> str:
    """Embed a file's bytes in an address, for an ``src`` or ``href`` attribute.

    >>> data_url(b"ab", "text/plain")
    'data:text/plain;base64,YWI='
    """
    return f"data:{media_type};base64,{base64.b64encode(content).decode('ascii')}"


def format_number(value: float | None, decimals: int = 0, missing: str = "–") -> str:
    """Show a number with its thousands grouped, or `missing` where there is none.

    >>> format_number(12345.678, 1), format_number(float("nan"), missing="undefined")
    ('12,345.7', 'undefined')
    """
    if value is None or math.isnan(value):
        return missing
    return f"{value:,.{decimals}f}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("frustule.plots"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(svg=figure_to_svg, data_url=data_url, number=format_number)
    return environment
