"""The filter syntax, in Python and in the page's JavaScript, on the same cases."""

import random
from importlib import resources

import pytest

from wilt_exp.base.errors import UserError
from wilt_exp.base.filters import Filter

COLUMNS = [
    *("trial", "status", "model.hidden", "val/loss", "train/loss"),
    *("test/recall.Red oak", "l2", "tags", "arm", "log", "created"),
]
ROWS = [
    [0, "finished", 4, 0.12345, 0.1, 0.5, 0.001, ["paper", "v2"], "model=tree", True, "2025-06-30"],
    [1, "failed", [64, 64], None, None, None, 0.0014, [], "a,b", False, "2025-07-01T09:00"],
    [2, "finished", "auto", 0.2, 0.05, 1.0, 1e-05, ["new labels"], ">50K", False, "2026-01-02"],
    [1200, "Pruned", 8, 0.90004, 0.3, 0.25, 0, ["paper"], "o'brien", None, None],
]
EVERY = [0, 1, 2, 1200]
AS_IN_THE_FIRST_RELEASE = {
    "": EVERY,
    "FAIL": [1],
    "fin paper": [0],
    "model.hidden=4 val/loss<0.2": [0],
    "val/loss<=0.2": [0, 2],
    "val/loss>0.2": [1200],
    "val/loss>=.2": [2, 1200],
    "STATUS=pruned": [1200],
    "l2=1e-3": [0],
    "model.hidden=[64,64]": [1],
    "log=true": [0],
    "arm=model=tree": [0],
    "arm=a,b": [1],
    "arm=>50K": [2],
    "arm=o'brien": [1200],
    'tags=["paper"]': [1200],
    "or": [],
}
MATCHES = AS_IN_THE_FIRST_RELEASE | {
    "model.hidden = 4 , 8   val/loss < 0.5": [0],
    "hidden==auto": [2],
    "hidden=4, status=finished": [0],
    "hidden=4,8 and trial>0": [1200],
    "hidden=[64, 64]": [1],
    "hidden=[64]": [],
    "hidden>5": [1, 1200],
    "hidden!=4,auto": [1, 1200],
    "val.loss=0.123": [0],
    "val/loss=0.1235": [0],
    "val/loss=0.12345432": [0],
    "val/loss=0.12": [],
    "val/loss=0.900": [1200],
    "val/loss=0.9": [],
    "val/loss<=0.900": [0, 2, 1200],
    "val/loss>90%": [1200],
    "val/loss=null": [1],
    "val/loss!=0.2": [0, 1, 1200],
    "l2=0.001": [0],
    "l2=0.00001": [2],
    "l2=0": [1200],
    "log=0": [],
    "trial=1,200": [1, 1200],
    "trial>1,000": [1200],
    "test/recall.red oak >= 0.5": [0, 2],
    "tags=paper": [0, 1200],
    "tags!=paper": [1, 2],
    "tags=pap": [],
    "tags=null": [1],
    "tags='new labels',v2": [0, 2],
    '"new labels"': [2],
    "status=f*ed": [0, 1, 2],
    "status='f*ed'": [],
    "created>2025-06-30": [1, 2],
    "created<=2025-07": [0, 1],
    "created=2025-07-01": [1],
}
MISTAKES = {
    "hiden=4": "there is no column hiden.",
    "loss<1": "loss may be val/loss or train/loss.",
    "hidden =": "a value must follow =.",
    "hidden<big": "< needs one number or date, such as 0.9 or 2025-06-30.",
    "hidden>2,4": "> needs one number or date, such as 0.9 or 2025-06-30.",
    "hidden=>4": "the signs are =, !=, <, <=, > and >=.",
    "tags='new": "a quote or bracket is not closed.",
    "<0.2": "a column's name must come before the sign.",
}


def in_python(text):
    try:
        wanted = Filter.parse([text], COLUMNS)
    except UserError as error:
        return str(error).partition(" Did you mean")[0]
    return [row[0] for row in ROWS if wanted.matches(dict(zip(COLUMNS, row, strict=True)))]


@pytest.fixture(scope="module")
def page(browser):
    page = browser.new_page()
    script = resources.files("wilt_exp.views").joinpath("templates/filter.js").read_text("utf-8")
    page.add_script_tag(content=script)
    yield page
    page.close()


def in_javascript(page, texts, outcome="error ?? found"):
    script = f"""([texts, columns, rows]) => texts.map(text => {{
        const {{ matches, error }} = parseFilter(text, columns);
        const found = rows.filter(matches).map(row => row[0]);
        return {outcome};
    }})"""
    return page.evaluate(script, [texts, COLUMNS, ROWS])


@pytest.fixture(params=["python", "javascript"])
def found(request):
    if request.param == "python":
        return in_python
    page = request.getfixturevalue("page")
    return lambda text: in_javascript(page, [text])[0]


def test_filters_find_their_rows(found):
    assert {text: found(text) for text in MATCHES} == MATCHES


def test_a_mistake_is_named(found):
    for text, reason in MISTAKES.items():
        assert found(f"trial>0 {text}") == f'Cannot understand "{text}": {reason}'
    assert "For a choice write KEY=A,B" in found("hidden=4 or hidden=8")


def test_the_page_still_finds_a_cell_that_looks_like_a_condition(page):
    assert in_javascript(page, ["model=tree"], "found") == [[0]]


def test_both_agree_on_whatever_is_typed(page):
    pieces = [*COLUMNS[:8], *"=<>!,[]{}'\"*% \\(", "!=", "4", "64", "0.123", "1e999", "null", "and"]
    draw = random.Random(0)
    starts = [draw.choice(["", "arm=", "hidden!=", "l2<=", "tags="]) for _ in range(3000)]
    texts = [start + "".join(draw.choices(pieces, k=draw.randrange(7))) for start in starts]
    for text, found in zip(texts, in_javascript(page, texts), strict=True):
        assert in_python(text) == found, text
