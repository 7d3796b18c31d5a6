from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wilt_exp

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format1"


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("private"), np.random.default_rng(0)
    stems, cover = random.integers(3, 20, 200).astype(float), random.uniform(0, 9, 200).round()
    stems[::17], cover[::10] = np.nan, 4.5
    plots = pd.DataFrame({"stems": stems, "cover": cover, "label": np.where(cover > 4, "a", "b")})
    plots.to_csv(folder / "plots<b>.csv", index=False)
    data = {"data": "file", "data.path": str(folder / "plots<b>.csv"), "data.target": "label"}
    return wilt_exp.run(data, "model=maxlike", out=folder / "pilot").path


def exported(path, folder, **which):
    wilt_exp.load_model(path, **which).export("html", folder / "page.html")
    return folder / "page.html"


def test_the_page_names_its_data_and_record_but_no_folder(record, tmp_path):
    (tmp_path / "alone.safetensors").write_bytes((record / "model.safetensors").read_bytes())
    for path, which, source in [
        (record, {}, "the record pilot"),
        (record / "model.safetensors", {}, "the record pilot"),
        (record, {"trial": 0}, "trial 0 of the record pilot"),
        (tmp_path / "alone.safetensors", {}, "the file alone.safetensors"),
    ]:
        page = exported(path, tmp_path, **which).read_text()
        assert f"Trained on <b>plots&lt;b&gt;.csv</b>. Exported from {source}." in page
        assert record.parent.name not in page


def test_only_whole_number_inputs_slide_by_whole_numbers(record, tmp_path, open_page):
    page = open_page(exported(record, tmp_path))
    slid = []
    for place, slider in enumerate(page.locator("[type=range]").all()):
        slid.append([])
        slider.press("Home")
        for _ in range(3):
            slider.press("ArrowRight")
            slid[place].append(float(page.input_value(f"#input-{place}")))
    assert slid[0] == [4, 5, 6]
    assert 0 < slid[1][-1] < 0.1
    page.fill("#input-0", "11")
    page.locator("[type=range]").first.press("ArrowRight")
    assert page.input_value("#input-0") == "12"


def test_a_model_of_format_1_is_named_by_its_record(tmp_path, open_page):
    page = open_page(exported(FORMAT_1 / "raster", tmp_path))
    origin = "Trained on raster:sites.geojson. Exported from the record raster."
    assert page.inner_text("#origin") == origin
    assert page.locator("[type=range]").count() > 0
