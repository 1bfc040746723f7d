"""A comparison's figures, each drawn once for the report and for the files."""

import base64
import io
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from allfolds.cli.folder import DRAWN_POINTS, FIGURE_KINDS, FIGURES, figure_file
from allfolds.io.store import Results
from allfolds.plots.style import axes, figure_of, save, styled
from allfolds.results.units import Unit

PHONE_INCHES = 3.9
#: Each figure as an address that holds its SVG, by name.
Images = dict[str, str]


def draw(results: Results, unit: Unit, folder: Path | None = None) -> list[Images]:
    """The images for each point of a sweep. With a `folder`, they are also written there."""
    drawn: list[Images] = [{} for _ in results]
    for point, (_, nats) in enumerate(results[:DRAWN_POINTS]):
        result = nats.in_unit(unit)
        for name, (plot, applies) in FIGURES.items():
            if not applies(result):
                continue
            figure = figure_of(plot(result))
            drawn[point][name] = _image(figure)
            if folder is not None:
                # Finding the layout is most of the work of saving, and it has been found.
                figure.set_layout_engine(None)
                for kind in FIGURE_KINDS:
                    save(figure, folder / figure_file(name, kind, point, len(results)), kind)
        if "difference" in drawn[point]:
            # Shrunk to a phone's width, the main figure's text could not be read.
            with styled():
                narrow = result.plot(axes(None, height=4.6, width=PHONE_INCHES))
            drawn[point]["narrow"] = _image(figure_of(narrow))
    return drawn


def _image(figure: Figure) -> str:
    svg = io.BytesIO()
    # The browser then sets the text, in any script that a name may use.
    with mpl.rc_context({"svg.fonttype": "none"}):
        save(figure, svg, "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
