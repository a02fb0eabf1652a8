"""Self-contained HTML pages, in which users' text stays text."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pmbelm._version import __version__
from pmbelm.io.atomic import atomic_writer
from pmbelm.io.results import rounded
from pmbelm.plots.style import WIDTH


@dataclass(frozen=True)
class Picture:
    """A figure and its description."""

    svg: bytes
    caption: str

    @property
    def source(self) -> str:
        """The ``src`` of an ``img``, in which no script can run."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


def picture(draw: Callable[..., Axes], caption: str, height: float = 4.8) -> Picture:
    """Call ``draw(ax=...)`` on a figure that pyplot never hears of, and embed the result."""
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    draw(ax=figure.add_subplot())
    svg = io.BytesIO()
    # Text stays text, so that the browser's fonts draw the scripts that matplotlib's lack.
    settings: Any = {"svg.hashsalt": "pmbelm", "svg.fonttype": "none"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return Picture(svg.getvalue(), caption)


def write_page(path: str | PathLike[str], template: str, **context: Any) -> None:
    """Fill a template, escaping every value, and write it atomically."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pmbelm.plots"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = cell_text
    environment.tests["real"] = lambda value: isinstance(value, Real)
    page = environment.get_template(template).render(version=__version__, **context)
    with atomic_writer(path) as file:
        file.write(page.encode())


def cell_text(value: Any) -> str:
    """Write a table's cell: three digits for a real number, and nothing for a missing one."""
    if isinstance(value, Integral) or not isinstance(value, Real):
        return "" if value is None else str(value)
    return "" if pd.isna(value) else rounded(float(value))
