"""Reading a report in the browser."""

import pandas as pd


def figure(page, title):
    return page.locator("figure").filter(has=page.get_by_role("heading", name=title, exact=True))


def saved(page, title, kind):
    """Press a figure's button, and return the file's path."""
    with page.expect_download() as download:
        figure(page, title).get_by_label(f"Save as {kind}").click()
    return download.value.path()


def saved_table(page, title):
    return pd.read_csv(saved(page, title, "CSV"))


def drawn(page, title, part="line"):
    """The names of a chart's lines, or of its bands."""
    marks = figure(page, title).locator(f".series:has(.{part})")
    return marks.evaluate_all("marks => marks.map((mark) => mark.dataset.series)")


def point_at(page, path, share):
    """Move the mouse to a point along a drawn path."""
    path.evaluate("path => path.closest('figure').scrollIntoView({block: 'center'})")
    x, y = path.evaluate(
        """(path, share) => {
          const point = path.getPointAtLength(share * path.getTotalLength());
          const { x, y } = point.matrixTransform(path.getScreenCTM());
          return [x, y];
        }""",
        share,
    )
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.mouse.move(x, y)
    return x, y
