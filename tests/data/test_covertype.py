import gzip
import hashlib
import io
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest

from wilt_exp.base.errors import UserError
from wilt_exp.data import covertype
from wilt_exp.data.dataset import TEST, TRAIN, VAL


def load(**settings):
    return covertype.Covertype(source="covertype", **settings).load()


def zipped(text):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("covtype.info", "notes")
        archive.writestr("covtype.data.gz", gzip.compress(text))
    return content.getvalue()


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """The path that stands for UCI's file, on a loopback server; and an empty cache."""
    folder = tmp_path / "served"
    folder.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(covertype, "URL", f"http://127.0.0.1:{server.server_port}/covertype.zip")
    monkeypatch.setattr(covertype, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield folder / "covertype.zip"
    server.shutdown()
    server.server_close()


@pytest.fixture
def text(monkeypatch):
    """A few rows in UCI's layout, which pass for the whole table."""
    sample, content = load(sample=True), io.BytesIO()
    np.savetxt(content, np.column_stack([sample.x, sample.y + 1])[:200], "%d", ",")
    monkeypatch.setattr(covertype, "SHA256", hashlib.sha256(content.getvalue()).hexdigest())
    return content.getvalue()


def test_the_whole_table_and_its_sample_agree_with_the_published_file(shared_data):
    path = shared_data / "covertype" / "covtype.data.gz"
    whole, sample = load(path=str(path)), load(sample=True)
    table = pd.read_csv(path, header=None, engine="pyarrow", dtype="int16").to_numpy()
    assert np.array_equal(whole.x, table[:, :-1])
    counts = dict(zip(whole.classes, np.bincount(whole.y), strict=True))
    assert (counts["Lodgepole Pine"], counts["Cottonwood/Willow"]) == (283_301, 2_747)
    assert np.array_equal(whole.supplied, np.repeat([TRAIN, VAL, TEST], [11_340, 3_780, 565_892]))
    assert np.array_equal(np.column_stack([sample.x, sample.y + 1]), table[sample.source_rows - 1])
    np.testing.assert_allclose(np.bincount(sample.y), np.bincount(whole.y) / 29.0506, atol=1)


def test_downloads_once(served, text):
    served.write_bytes(zipped(text))
    first = load()
    served.unlink()
    assert np.array_equal(first.x, load(sample=True).x[:200])
    assert load().digest == first.digest


def test_a_damaged_cache_is_replaced(served, text, tmp_path):
    served.write_bytes(zipped(text))
    first, cache = load(), tmp_path / "cache" / "covertype.npz"
    cache.write_bytes(cache.read_bytes()[:-50])
    assert load().digest == first.digest


def test_a_failed_download_says_where_to_put_the_file(text, tmp_path):
    place = tmp_path / "cache" / "covertype.zip"
    with pytest.raises(UserError, match="Cannot download") as caught:
        load()
    assert f"put it at {place}" in str(caught.value)
    place.parent.mkdir(exist_ok=True)
    place.write_bytes(zipped(text))
    assert len(load().y) == 200


def test_a_changed_download_is_refused_and_not_kept(served, text, tmp_path):
    served.write_bytes(zipped(text[1:]))
    with pytest.raises(UserError, match="checksum"):
        load()
    assert not list(tmp_path.glob("cache/*"))


@pytest.mark.parametrize(
    ("name", "wrap"), [("c.data", bytes), ("c.data.gz", gzip.compress), ("c.zip", zipped)]
)
def test_reads_each_wrapper_and_refuses_it_cut_short(name, wrap, text, tmp_path):
    path = tmp_path / name
    path.write_bytes(wrap(text))
    assert np.array_equal(load(path=str(path)).y, load(sample=True).y[:200])
    path.write_bytes(wrap(text)[:-30])
    with pytest.raises(UserError, match="damaged or not UCI's"):
        load(path=str(path))


def test_a_missing_file_is_named():
    with pytest.raises(UserError, match=r"no file absent\.gz"):
        load(path="absent.gz")
