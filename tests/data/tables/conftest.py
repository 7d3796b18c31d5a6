import pytest

from wilt_exp.data.file import File


@pytest.fixture
def load_frame(tmp_path):
    def load(frame, test=None, **keys):
        frame.to_csv(tmp_path / "train.csv", index=False)
        if test is not None:
            test.to_csv(tmp_path / "test.csv", index=False)
            keys["test_path"] = str(tmp_path / "test.csv")
        return File(source="file", path=str(tmp_path / "train.csv"), target="cover", **keys).load()

    return load
