import pytest

from tests.scenes import load, model_of, noise, random_model, three_classes, write_image
from wilt_exp.base.errors import UserError
from wilt_exp.data.raster.bands import describe_images
from wilt_exp.deploy.maps.matching import match_bands


def write_all(folder, spec):
    """`a b` are single bands; `a:3` has three nameless bands and `a:x,y` two named ones."""
    files = []
    for item in spec.split():
        stem, _, bands = item.partition(":")
        names = bands.split(",") if bands and not bands.isdigit() else None
        count = len(names) if names else int(bands or 1)
        files.append(write_image(folder / f"{stem}.tif", noise(count), names=names))
    return files


@pytest.fixture
def match(tmp_path):
    def match(trained, given, mapping=None, **keys):
        data = load(write_all(tmp_path / "old", trained), three_classes(tmp_path), **keys)
        return match_bands(model_of(data), bands_of(tmp_path, given), mapping)

    return match


def bands_of(folder, spec):
    return describe_images(write_all(folder / "new", spec))[1]


@pytest.mark.parametrize(
    ("trained", "given", "expected", "note"),
    [
        ("a:3", "b:3", "band1 band2 band3", None),
        ("red nir", "nir red", "red nir", "matched by name"),
        ("a:red,nir", "b:blue,NIR,red", "red NIR", "matched by name"),
        ("may_B02 may_B03", "june_b3 june_b2", "june_b2 june_b3", "matched by name"),
        ("a:B2,B3", "x_B3 x_B2", "x_B2 x_B3", "matched by name"),
        ("a:red b:nir", "c:nir d:red", "d c", "matched by name"),
        ("a:2 b:2", "b:2 a:2", "a_band1 a_band2 b_band1 b_band2", "matched by name"),
        ("may:2 soil", "june:2 soil", "june_band1 june_band2 soil", "in the order given"),
        ("red nir", "a:2", "band1 band2", "in the order given"),
    ],
)
def test_bands_are_found(match, trained, given, expected, note):
    found = match(trained, given)
    assert [band.name for band in found.bands] == expected.split()
    assert [note in text for text in found.notes] == ([True] if note else [])


@pytest.mark.parametrize(
    ("trained", "given", "message"),
    [
        ("a:3", "b:5", r"from 3 bands, and 5 were given\.\n.*3: band3\n.*5: band5\n.*--bands"),
        ("red nir", "red", "from 2 bands, and 1 were given"),
        ("B1 B2 B3", "B2 B3 B4", "names show"),
        ("x_B1 x_B2 x_B3", "y_B1 y_B2 y_B4", "names show"),
        ("may:2 soil", "soil june:2", "names show"),
        ("may:2 june:2", "june:2 july:2", "names show"),
    ],
)
def test_other_bands_are_refused(match, trained, given, message):
    with pytest.raises(UserError, match=message):
        match(trained, given)


def test_a_model_of_some_bands_takes_the_whole_image(match):
    found = match("a:5", "b:5", features=("4", "2"))
    assert [band.index for band in found.bands] == [4, 2]


def test_a_table_model_needs_names_or_a_mapping(tmp_path):
    model = random_model(["Mean_R", "Mean_NIR"])

    def indexes(spec, mapping=None):
        return [band.index for band in match_bands(model, bands_of(tmp_path, spec), mapping).bands]

    assert indexes("a:mean_nir,mean_r") == [2, 1]
    assert indexes("a:4", "Mean_NIR=4, Mean_R=band3") == indexes("a:4", "3,4") == [3, 4]
    for mapping, message in {
        None: 'learned from a table(.|\n)*--bands "Mean_R=1,Mean_NIR=2"',
        "Mean_R=1": "one band for each of Mean_R, Mean_NIR",
        "Mean_R=1,Mean_NI=2": "Did you mean Mean_NIR",
        "1,3": "--bands names '3'",
    }.items():
        with pytest.raises(UserError, match=message):
            indexes("a:2", mapping)


def test_the_nodata_given_for_training_is_remembered(match):
    found = match("a:2", "b:2", nodata=0)
    assert [band.given_nodata for band in found.bands] == [0, 0]
    assert found.notes == ["As in training, 0 is nodata. --nodata nan turns that off."]
