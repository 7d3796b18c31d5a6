"""The report's view of a scene: the training sites, the map, and the classes' spectra."""

from collections.abc import Iterable, Iterator

from jinja2 import Environment
from markupsafe import Markup

from wilt_exp.base.elements import Cell, Chart, Element, Table, axes, label
from wilt_exp.base.scenes import Scene

_MOST_MARKED_BANDS = 30
_PICTURES = Environment(autoescape=True).from_string("""
{% set frame = "display:block;width:100%;max-height:80vh;object-fit:contain;" %}
{% set crisp = "image-rendering:pixelated" if width < 500 else "" %}
<div class="scene" style="display:flex;flex-wrap:wrap;gap:16px">
  <figure style="flex:1 1 300px;margin:0">
    <div style="position:relative">
      <img alt="The image" src="data:image/webp;base64,{{ image.picture }}" style="{{ frame }}">
      <img alt="The training sites" src="data:image/png;base64,{{ sites_picture }}"
        style="{{ frame }}position:absolute;inset:0;{{ crisp }}">
    </div>
    <figcaption>Training sites on {{ image.bands | join(", ") }}</figcaption>
  </figure>
  <figure style="flex:1 1 300px;margin:0">
    <img alt="The classified map" src="data:image/png;base64,{{ map.picture }}"
      style="{{ frame }}{{ crisp }}">
    <figcaption>{{ map.file or "A preview of the map" }}: {{ width }} × {{ height }}
      pixels, {{ crs }}</figcaption>
  </figure>
</div>
<ul class="scene-legend" style="display:flex;flex-wrap:wrap;gap:4px 20px;padding:0;list-style:none">
  {% for class in classes %}
  <li><svg width="14" height="14" style="vertical-align:-2px"><rect width="14" height="14" rx="3"
    fill="{{ class.colour }}"/></svg> {{ class.name }}</li>
  {% endfor %}
</ul>
""")


def scene_html(scene: Scene) -> Markup:
    return Markup(_PICTURES.render(vars(scene)))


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
