from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_hex

from wilt_exp.base.charts import band, bar_chart, interval_chart, line, spread_chart
from wilt_exp.base.elements import Chart, axes
from wilt_exp.views.figures import draw, figure_of

NAMES = ["_first", r"$x^2$ \alpha", "<b>ash</b> &amp; elm"]


def plot_of(chart):
    return figure_of(chart).axes[0]


def names_down(plot):
    """From the top."""
    ticks = sorted(plot.get_yticklabels(), key=lambda own: own.get_position()[1])
    return [own.get_text() for own in (ticks if plot.yaxis_inverted() else ticks[::-1])]


def test_a_line_keeps_its_gaps_and_a_log_range_is_in_powers_of_ten():
    trace = line("loss", [0, 10, 20, 30], [1, 100, None, 10], "rgb(255, 0, 0)")
    layout = axes("epoch", "loss", yaxis={"type": "log", "range": [-1, 3]})
    plot = plot_of(Chart("", [trace], layout))
    np.testing.assert_array_equal(plot.lines[0].get_ydata(), [1, 100, np.nan, 10])
    assert to_hex(plot.lines[0].get_color()) == "#ff0000"
    assert (plot.get_yscale(), plot.get_ylim()) == ("log", pytest.approx((0.1, 1000)))
    assert (plot.get_xlabel(), plot.get_ylabel()) == ("epoch", "loss")


def test_a_band_spans_its_ends_and_stays_out_of_the_legend():
    x = np.arange(3.0)
    traces = [band(x, x - 1, x + 2, "red"), line("mean", x, x, "red")]
    plot = plot_of(Chart("", traces, {"showlegend": True}))
    outline = plot.patches[0].get_path()
    assert outline.contains_points([(1, 0.1), (1, 2.9), (1, 3.1)]).tolist() == [True, True, False]
    assert [own.get_text() for own in plot.get_legend().get_texts()] == ["mean"]


def test_bars_intervals_and_boxes_lie_at_their_names():
    bars = plot_of(bar_chart("", {"b": 4, "a": -2}, "gain"))
    assert names_down(bars) == ["b", "a"]
    assert [(own.get_center()[1], own.get_width()) for own in bars.patches] == [(0, 4), (1, -2)]
    intervals = plot_of(interval_chart("", {"a": (2, 1, 4), "b": (3, np.nan, np.nan)}, "gain"))
    assert intervals.collections[0].get_segments()[0].tolist() == [[1, 0], [4, 0]]
    assert intervals.get_xlim()[0] <= 0
    boxes = plot_of(spread_chart("", {"none": np.array([np.nan]), "a": np.arange(5.0)}, "gain"))
    assert names_down(boxes) == ["none", "a"]
    assert {1, 3} in [set(own.get_xdata()) for own in boxes.lines]


def test_parallel_coordinates_scale_each_axis_by_itself():
    dimensions = [
        {"label": "size", "values": [2, 4, 10]},
        {"label": "kind", "values": [1, 0, 1], "tickvals": [0, 1], "ticktext": ["ash", "oak"]},
        {"label": "constant", "values": [7, 7, 7]},
    ]
    plot = plot_of(Chart("", [{"type": "parcoords", "dimensions": dimensions}]))
    heights = [own[:, 1].tolist() for own in plot.collections[0].get_segments()]
    assert heights == [[0, 1, 0.5], [0.25, 0, 0.5], [1, 1, 0.5]]
    assert {own.get_text(): own.get_position() for own in plot.texts}["oak –"] == (1, 1)


def test_names_stay_text_whatever_the_users_own_settings():
    chart = Chart("", [line(name, [0, 1], [0, 1], "red") for name in NAMES])
    with matplotlib.rc_context({"text.usetex": True}):
        drawing = draw(chart, ["svg"])
        assert matplotlib.rcParams["text.usetex"]
    texts = {own.text for own in ElementTree.fromstring(drawing.files["svg"]).iter()}
    assert texts >= set(NAMES)
    assert not drawing.lacks_letters
    assert draw(bar_chart("", {"\U000f0000": 1}, ""), ["pdf"]).lacks_letters


@pytest.mark.parametrize(
    ("trace", "layout"),
    [
        ({"type": "pie", "values": [1, 2]}, {}),
        ({"type": "bar", "x": ["a"], "y": [1]}, {"barmode": "stack"}),
        ({"x": [1], "y": [1], "yaxis": "y2"}, {}),
        ({"x": [1, 2], "y": [1]}, {}),
    ],
)
def test_what_would_differ_from_the_page_is_not_drawn(trace, layout):
    assert draw(Chart("", [trace], layout), ["svg"]) is None
