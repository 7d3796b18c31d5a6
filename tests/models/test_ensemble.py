import numpy as np
import pytest

from tests.deploy import sample_models as samples
from wilt_exp.models.ensemble import Ensemble
from wilt_exp.models.saved import Model


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("seed", range(5))
def test_sparing_settled_rows_changes_no_class(classes, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(500, 4))
    members = tuple(samples.network(x, None, classes, random) for _ in range(6))
    weights = tuple(random.uniform(0.1, 1, 6) ** 3)
    expected = np.average([member.scores(x) for member in members], axis=0, weights=weights)
    ensemble = Ensemble(members, weights)
    np.testing.assert_allclose(ensemble.scores(x), expected, atol=1e-12)
    np.testing.assert_array_equal(ensemble.classify(x), expected.argmax(axis=1))


def test_a_blend_is_saved_as_plain_data(tmp_path):
    model, x = samples.sample_model(samples.blend, 3, "none"), samples.sample_rows(100, seed=3)
    model.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.scores(x), model.scores(x))
    np.testing.assert_array_equal(loaded.classify(x), model.scores(x).argmax(axis=1))
