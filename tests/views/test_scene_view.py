import json

import numpy as np
import rasterio

import wilt_exp
from tests.scenes import load, noise, pixel_box, write_image, write_sites
from wilt_exp.base.elements import label
from wilt_exp.views.page import parts
from wilt_exp.views.scene_view import with_scene_details
from wilt_exp.views.tree_view import tree_html

CLASSES = ("<img src=x onerror=alert(1)>", "forêt", "water")


def write_scene(folder):
    values = noise() // 4
    values[0] += np.arange(50, dtype="uint8") // 15 * 60
    sites = [
        (name, pixel_box(15 * n, 6 * m, 15 * n + 10, 6 * m + 4))
        for n, name in enumerate(CLASSES)
        for m in range(6)
    ]
    return write_image(folder / "a.tif", values), write_sites(folder / "sites.gpkg", sites)


def test_signatures_are_the_class_means(tmp_path):
    data = load(*write_scene(tmp_path))
    _, table, chart = with_scene_details([data.scene])
    assert table.rows == [[name, 6, 240] for name in CLASSES]
    for place, trace in enumerate(chart.traces):
        assert np.allclose(trace["y"], data.x[data.y == place].mean(axis=0))


def test_the_report_lays_the_sites_over_the_image_beside_the_map(tmp_path, open_page):
    image, sites = write_scene(tmp_path)
    overrides = f"data.images='{image}'", f"data.labels='{sites}'"
    record = wilt_exp.run("data=raster", *overrides, "model=maxlike", out=tmp_path / "r")
    page = open_page(record.path / "report.html")

    pictures = page.locator(".scene img").all()
    assert [picture.evaluate("image => image.naturalWidth") for picture in pictures] == [50] * 3
    photo, overlay, drawn = (picture.bounding_box() for picture in pictures)
    assert photo == overlay
    assert drawn["x"] > photo["x"] + photo["width"]
    legend = page.locator(".scene-legend li").all_inner_texts()
    assert tuple(text.strip() for text in legend) == CLASSES
    assert "not design-based estimates" in page.inner_text("body")


def test_a_class_has_one_colour_in_the_map_the_charts_and_the_tree(tmp_path):
    image, sites = write_scene(tmp_path)
    overrides = f"data.images='{image}'", f"data.labels='{sites}'"
    record = wilt_exp.run("data=raster", *overrides, "model=tree", out=tmp_path / "r")
    with rasterio.open(record.path / "map.tif") as drawn:
        mapped = [f"#{bytes(drawn.colormap(1)[code][:3]).hex()}" for code in (1, 2, 3)]
    elements = [element for part in parts(record) for element in part.elements]
    traces = [trace for own in elements if own.kind == "Chart" for trace in own.traces]
    for name, colour in zip(CLASSES, mapped, strict=True):
        lines = [trace["line"]["color"] for trace in traces if trace.get("name") == label(name)]
        assert lines == [colour] * 6
    (tree,) = (own for own in elements if own.kind == "TreeDiagram")
    assert json.dumps(mapped, separators=(",", ":")) in tree_html(tree)
