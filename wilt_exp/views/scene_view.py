"""The report's view of a scene: the training sites, the map, and the classes' spectra."""

from collections.abc import Iterable, Iterator

from markupsafe import Markup

from wilt_exp.base.elements import Cell, Chart, Element, Table, axes, label
from wilt_exp.base.scenes import Scene
from wilt_exp.views.templating import TEMPLATES

_MOST_MARKED_BANDS = 30


def scene_html(scene: Scene) -> Markup:
    return Markup(TEMPLATES.get_template("scene.html.j2").render(vars(scene)))


def with_scene_details(elements: Iterable[Element]) -> Iterator[Element]:
    """A scene's pictures are followed by its table and its chart."""
    for element in elements:
        yield element
        if isinstance(element, Scene):
            yield _class_table(element)
            yield from [_signatures(element)] if element.bands else []


def _class_table(scene: Scene) -> Table:
    columns = ["class", "sites", "training pixels"]
    rows: list[list[Cell]] = [[own.name, own.sites, own.pixels] for own in scene.classes]
    if (drawn := scene.map) is None:
        return Table("Classes", columns, rows)
    figures = zip(rows, drawn.codes, drawn.areas, drawn.shares, strict=True)
    note = "Areas are counts of classified pixels."
    if not drawn.file:
        note += " The scene is large, so only a sample was classified: predict writes the full map."
    return Table(
        "Classes and areas",
        ["class", "area", "share", "map code", *columns[1:]],
        [[row[0], area, f"{share:.1%}", code, *row[1:]] for row, code, area, share in figures],
        note,
    )


def _signatures(scene: Scene) -> Chart:
    bands = [label(name) for name in scene.bands]
    few = len(bands) <= _MOST_MARKED_BANDS
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers" if few else "lines",
            "name": label(own.name),
            "x": bands,
            "y": own.mean,
            "line": {"color": own.colour},
            "error_y": {"array": own.deviation, "thickness": 1, "width": 3, "visible": few},
        }
        for own in scene.classes
    ]
    layout = axes("band", "pixel value", xaxis={"type": "category", "automargin": True})
    return Chart(
        "Spectral signatures",
        traces,
        layout | {"scattermode": "group", "scattergap": 0.8},
        "The mean of each class's training pixels"
        + (", ± one standard deviation." if few else "."),
        wide=True,
    )
