import pytest

from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import Sources
from wilt_exp.experiments.design import design


def levels(first, later, count=9):
    return "\n".join([first, *(later(n) for n in range(1, count))])


def tenfold(reference):
    return lambda n: f'k{n}: "{reference.format(n - 1) * 10}"'


@pytest.fixture
def overlay(tmp_path):
    def designed(text):
        (tmp_path / "experiment").mkdir()
        (tmp_path / "experiment" / "mine.yaml").write_text(f"# @package _global_\n{text}\n")
        return design(["experiment=mine"], Sources(tmp_path), multirun=False)

    return designed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (levels("k0: &k0 [1]", lambda n: f"k{n}: &k{n} [{f'*k{n - 1},' * 10}]"), "aliases in"),
        (levels("k0: a", tenfold("${{k{}}}")), "interpolations"),
        (levels("k0: a", tenfold("${{.k{}}}")), "interpolations"),
        (levels("k0: a", tenfold("${{oc.select:k{},x}}")), "interpolations"),
        (levels("k0: [1]", lambda n: f"k{n}: {[f'${{k{n - 1}}}'] * 10}"), "interpolations"),
        (levels("k0: a", lambda n: f"k{n}: ${{k{n - 1}}}", 2000), "interpolations|RecursionError"),
        ("k: " + "[" * 300 + "]" * 300, "nested"),
        ("a: ${b}\nb: ${a}", "Recursive"),
    ],
    ids=range(8),
)
def test_a_config_that_expands_without_end_is_refused(overlay, text, message):
    with pytest.raises(UserError, match=message):
        overlay(text)


def test_ordinary_aliases_and_interpolations_work(overlay):
    designed = overlay("size: &size 5\nmodel: {hidden: *size}\nseed: ${size}")
    assert (designed.arms[0].settings.model.hidden, designed.arms[0].settings.seed) == (5, 5)


@pytest.mark.parametrize(("opening", "closing"), ["[]", ("{a:", "}"), ("sort(", ")"), ("${", "}")])
def test_a_deeply_nested_override_is_refused(opening, closing):
    with pytest.raises(UserError, match="nested more than 20"):
        design([f"+k={opening * 300}1{closing * 300}"], Sources(), multirun=True)
