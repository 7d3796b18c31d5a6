import numpy as np
import pytest
from affine import Affine
from scipy import ndimage

from tests.scenes import LEFT, PIXEL, TOP, load, noise, write_image
from wilt_exp.base.errors import UserError


@pytest.fixture
def image(tmp_path):
    return write_image(tmp_path / "image.tif", noise())


def two_patches(background=0, dtype="uint8"):
    labels = np.full((40, 50), background, dtype)
    labels[2:6, 2:6], labels[10:12, 10:13] = 1, 2
    return labels


def shifted(columns, rows):
    return Affine(PIXEL, 0, LEFT + columns * PIXEL, 0, -PIXEL, TOP - rows * PIXEL)


@pytest.mark.parametrize("seed", range(8))
def test_sites_are_the_connected_patches_that_scipy_finds(tmp_path, image, seed):
    shares = np.random.default_rng(seed).dirichlet([3] * 4)
    labels = np.random.default_rng(seed).choice([0, 1, 2, 255], (40, 50), p=shares)
    data = load(image, write_image(tmp_path / "labels.tif", labels.astype("uint8"), nodata=255))
    patches = sum(
        ndimage.label(labels == n, np.ones((3, 3)))[0] * 3 + n * (labels == n) for n in range(3)
    )
    expected = patches[labels != 255]
    assert data.classes == ("0", "1", "2")
    assert np.array_equal(data.y, labels[labels != 255])
    pairs = set(zip(data.groups, expected, strict=True))
    assert len(pairs) == len(set(expected)) == len(set(data.groups))


def test_labels_may_cover_another_part_of_the_same_grid(tmp_path, image):
    labels = write_image(tmp_path / "labels.tif", two_patches(), nodata=0, transform=shifted(7, -3))
    data = load(image, labels)
    assert data.coordinates[0].tolist() == [9, 0]
    assert "Left out, as outside the image: 4 labelled pixels." in data.remarks


def test_an_undeclared_background_is_not_taken_for_a_class(tmp_path, image):
    labels = write_image(tmp_path / "labels.tif", two_patches())
    with pytest.raises(UserError, match=r"data\.unlabelled=0"):
        load(image, labels)
    assert load(image, labels, unlabelled=0).classes == ("1", "2")
    assert load(image, labels, unlabelled=-1).classes == ("0", "1", "2")


def test_the_positive_class_is_the_rarer_unless_named(tmp_path, image):
    labels = write_image(tmp_path / "labels.tif", two_patches(np.nan, "float32"))
    data = load(image, labels, positive="1")
    assert (data.classes, data.y.sum()) == (("2", "1"), 16)
    assert load(image, labels).y.sum() == 6
    with pytest.raises(UserError, match=r"=3 is no class of labels\.tif, which has 1, 2"):
        load(image, labels, positive="3")


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_neither_side_needs_a_crs_if_both_lack_one(tmp_path):
    image = write_image(tmp_path / "photo.tif", noise(), crs=None, transform=None)
    labels = write_image(tmp_path / "labels.tif", two_patches(), crs=None, transform=None, nodata=0)
    assert len(load(image, labels).y) == 22


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (two_patches(), {"transform": shifted(0.5, 0)}, r"not align\.\n.*x 500000.*\n.*x 500005"),
        (two_patches(), {"crs": "EPSG:32618"}, r"not align\.\n.*32617\n.*32618"),
        (two_patches(), {"crs": None}, "labels.tif: no CRS"),
        (two_patches(), {"transform": shifted(100, 0)}, "No training site lies on the image"),
        (two_patches() / 4, {}, "holds 0.25, and classes must be whole numbers"),
        (two_patches() * 0, {}, "Every pixel of labels.tif is nodata"),
        (noise(), {}, "has 3 bands"),
        (np.arange(2000, dtype="int16").reshape(40, 50), {}, "1,999 different values"),
    ],
)
def test_unusable_labels_are_refused(tmp_path, image, values, options, message):
    with pytest.raises(UserError, match=message):
        load(image, write_image(tmp_path / "labels.tif", values, nodata=0, **options))
